package config

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// WithoutSecrets returns the office.yaml in force with a variable in place of each secret
// that is written out in it, and those variables' names.
func (c *Config) WithoutSecrets() (office []byte, variables []string, err error) {
	top, err := parseYAML(c.office)
	if err != nil {
		return nil, nil, err
	}
	var w withholding
	if w.walk(top, nil); len(w.variables) == 0 {
		return []byte(c.office), nil, nil
	}
	text, err := dumpYAML(top)
	for _, secret := range w.secrets {
		if len(secret) >= shortestSecret { // a comment or a prompt may repeat it
			text = strings.ReplaceAll(text, secret, "SECRET")
		}
	}
	return []byte(text), w.variables, err
}

type withholding struct{ variables, secrets []string }

func (w *withholding) walk(node *yaml.Node, path []string) {
	switch node = cmp.Or(node.Alias, node); node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			key, child := plainKey(pair[0].Value), pair[1]
			w.visit(child, append(slices.Clip(path), key), isSecretKey(path, key))
		}
	case yaml.SequenceNode:
		flag := "" // as in [--token, abc] or [--token=abc]
		for i, item := range node.Content {
			if name, _, assigns := strings.Cut(item.Value, "="); assigns && len(path) > 0 && path[len(path)-1] == "args" && flag == "" {
				flag = name
			}
			w.visit(item, append(slices.Clip(path), strconv.Itoa(i+1)), soundsSecret(flag))
			if flag = ""; strings.HasPrefix(item.Value, "-") && !strings.Contains(item.Value, "=") && soundsSecret(item.Value) {
				flag = item.Value
			}
		}
	}
}

func (w *withholding) visit(node *yaml.Node, path []string, secret bool) {
	if node = cmp.Or(node.Alias, node); node.Kind != yaml.ScalarNode {
		w.walk(node, path)
		return
	}
	written := secret && !strings.Contains(node.Value, "${") || holdsCredentials(node.Value)
	if !written || isNull(node) || node.Value == "" {
		return
	}
	variable := strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(strings.Join(path, "_")))
	for slices.Contains(w.variables, variable) {
		variable += "_"
	}
	w.variables, w.secrets = append(w.variables, variable), append(w.secrets, node.Value)
	node.Value, node.Tag, node.Style = "${"+variable+"}", "!!str", yaml.DoubleQuotedStyle
}

func isSecretKey(parents []string, key string) bool {
	if len(parents) == 0 {
		return false
	}
	if parents[0] == "webhooks" && key == "url" {
		return true
	}
	switch parents[len(parents)-1] {
	case "tools", "limits", "backups": // a tool may be called get_token
		return false
	case "bots":
		return true
	case "watchdog":
		return key == "ping"
	default:
		return soundsSecret(key)
	}
}

// holdsCredentials recognises an address with a password or a key written out in it.
func holdsCredentials(text string) bool {
	const variable = "from-a-variable"
	address, err := url.Parse(reference().ReplaceAllString(text, variable))
	if err != nil || address.Host == "" {
		return false
	}
	password, _ := address.User.Password()
	credentials := []string{password}
	for name, values := range address.Query() {
		if soundsSecret(name) {
			credentials = append(credentials, values...)
		}
	}
	return slices.ContainsFunc(credentials, func(c string) bool { return c != "" && c != variable })
}
