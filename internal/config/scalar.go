package config

import (
	"errors"
	"math"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// scalar returns a single value, and what each variable in it held. Only office.yaml has
// variables: agents and skills go into prompts, and often come from other people.
func (v value) scalar() (text string, variables []string, ok bool) {
	switch {
	case !v.given():
		return "", nil, false
	case !v.is(yaml.ScalarNode):
		v.problem("If it is text, put it in quotes.", "%q must be a single value", v.key)
		return "", nil, false
	case v.file != OfficeFile:
		return v.node.Value, nil, true
	}
	return v.expand()
}

func (v value) text(otherwise string) string {
	if text, _, _ := v.scalar(); strings.TrimSpace(text) != "" {
		return strings.TrimSpace(text)
	}
	return otherwise
}

// confidential returns text, exactly as written, whose variables are secrets.
func (v value) confidential() string {
	text, variables, _ := v.scalar()
	v.config.hide(variables...)
	return text
}

// secret returns text that is itself a secret.
func (v value) secret() Secret {
	text := v.confidential()
	v.config.hide(text)
	return Secret(text)
}

// parsed returns the value as parse reads it. The problem, if it cannot, says what is wanted.
func parsed[T any](v value, otherwise T, wanted string, parse func(string) (T, bool)) T {
	text, _, ok := v.scalar()
	if !ok {
		return otherwise
	}
	result, ok := parse(strings.TrimSpace(text))
	if !ok {
		v.problem("Write "+wanted+".", "%q cannot be %q", v.key, v.node.Value)
		return otherwise
	}
	return result
}

// oneOf returns the choice that the value names in any case, or "".
func oneOf[T ~string](v value, what string, choices ...T) T {
	text, _, ok := v.scalar()
	if !ok {
		return ""
	}
	known := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(text), string(choice)) {
			return choice
		}
		known[i] = string(choice)
	}
	v.problem(suggest(text, known), "unknown %s %q", what, v.node.Value)
	return ""
}

func (v value) flag() bool {
	return parsed(v, false, "true or false", func(text string) (bool, bool) {
		flag, ok := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}[strings.ToLower(text)]
		return flag, ok
	})
}

func (v value) count(otherwise int) int {
	return parsed(v, otherwise, "a whole number above zero, without commas", func(text string) (int, bool) {
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		return n, err == nil && n > 0
	})
}

func (v value) dollars(otherwise float64) float64 {
	return parsed(v, otherwise, "an amount in US dollars, such as 5 or 0.25", ParseDollars)
}

func (v value) duration(otherwise, least time.Duration) time.Duration {
	wanted := "a length of time of at least " + least.String() + ", such as 30s, 10m, 2h or 14d"
	return parsed(v, otherwise, wanted, func(text string) (time.Duration, bool) {
		d, err := parseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		return d, err == nil && d >= least
	})
}

// parseDuration adds days to Go's units.
func parseDuration(text string) (time.Duration, error) {
	days, rest, found := strings.Cut(text, "d")
	if !found {
		return time.ParseDuration(text)
	}
	n, err := strconv.ParseUint(days, 10, 16)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strconv.FormatUint(n*24, 10) + "h" + rest)
}

// url returns an http or https address. A problem does not repeat it, as it may hold a key.
func (v value) url() string {
	text, _, ok := v.scalar()
	if !ok {
		return ""
	}
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		v.problem("Begin it with http:// or https://.", "%q is not a web address", v.key)
		return ""
	}
	password, _ := u.User.Password()
	v.config.hide(password)
	return text
}

// baseURL is url for an address to which paths are added.
func (v value) baseURL() string { return strings.TrimRight(v.url(), "/") }

func (v value) hostPort(otherwise, example string) string {
	return parsed(v, otherwise, "a host and a port, such as "+example, func(text string) (string, bool) {
		_, port, err := net.SplitHostPort(text)
		_, portErr := strconv.ParseUint(port, 10, 16)
		return text, errors.Join(err, portErr) == nil
	})
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

const maxNameLength = 64

// checkName reports whether a name is safe as a folder and as part of a URL.
func (v value) checkName(what, name string) bool {
	ok := name != "" && len(name) <= maxNameLength && name[0] != '-' && !strings.ContainsFunc(name, notInName)
	if !ok {
		v.problem("Use up to 64 letters, digits, - and _.", "%q cannot be the name of %s", name, what)
	}
	return ok
}

func notInName(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '-' && r != '_'
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// ParseDollars reads an amount as people type it, such as 5 or $0.25.
func ParseDollars(typed string) (amount float64, ok bool) {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(typed), "$"), 64)
	return amount, err == nil && amount >= 0 && !math.IsInf(amount, 0)
}
