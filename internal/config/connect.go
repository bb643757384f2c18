package config

import (
	"maps"
	"slices"
	"strings"
)

// Server is how a connection is reached, as office.yaml has it.
type Server struct {
	Command string            `json:"command,omitempty" yaml:"command,omitempty"`
	Args    []string          `json:"args,omitempty"    yaml:"args,omitempty,flow"`
	Env     map[string]string `json:"env,omitempty"     yaml:"env,omitempty"`
	URL     string            `json:"url,omitempty"     yaml:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty" yaml:"headers,omitempty"`
	OAuth   *OAuthClient      `json:"oauth,omitempty"   yaml:"oauth,omitempty"`
}

// OAuthClient is [OAuth] as office.yaml has it.
type OAuthClient struct {
	ClientID     string   `json:"client_id,omitempty"     yaml:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty" yaml:"client_secret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"        yaml:"scopes,omitempty"`
}

// mapped returns a copy with each setting changed. An argument's label is the flag before it.
func (s Server) mapped(change func(label, text string) string) Server {
	each := func(settings map[string]string) map[string]string {
		settings = maps.Clone(settings)
		for _, name := range keys(settings) {
			settings[name] = change(name, settings[name])
		}
		return settings
	}
	changed := Server{Command: s.Command, URL: change("url", s.URL), Env: each(s.Env), Headers: each(s.Headers)}
	for i, arg := range s.Args {
		label := "arg"
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") && !strings.HasPrefix(arg, "-") {
			label = s.Args[i-1]
		}
		changed.Args = append(changed.Args, change(label, arg))
	}
	if o := s.OAuth; o != nil {
		changed.OAuth = &OAuthClient{change("client_id", o.ClientID), change("client_secret", o.ClientSecret), o.Scopes}
	}
	return changed
}

// AddServer adds a connection. What looks like a secret in its settings goes to .env.
func (e *Edit) AddServer(name string, server Server, classes map[string]Class) (err error) {
	server = server.mapped(func(label, text string) string {
		label, lead, secret := splitSecret(label, text)
		if secret == "" || err != nil {
			return text
		}
		secret, err = e.keepSecret(VariableFor(name, label), secret)
		return lead + secret
	})
	if err != nil {
		return err
	}
	return e.addConnection(name, server, classes)
}

func (e *Edit) addConnection(name string, server Server, classes map[string]Class) error {
	return e.set(struct {
		Server `yaml:",inline"`
		Tools  map[string]Class `yaml:"tools,omitempty"`
	}{server, classes}, "connections", name)
}

// SetClass gives one of a connection's tools a class.
func (e *Edit) SetClass(connection, tool string, class Class) error {
	return e.set(class, "connections", connection, "tools", tool)
}

var (
	labelled = pattern(`^([\w-]+)(=|: +)`) // --key=…, KEY=… or Header: …
	scheme   = pattern(`^(?i)(bearer|basic|token) +`)
	keyedURL = pattern(`^[\w+:-]+://([^/]*:[^/]*@|.*\?.*=)`)
	longWord = pattern(`[A-Za-z0-9]{20,}`)
)

// splitSecret finds the part of a setting that is a secret, if any, and the best label for it.
func splitSecret(label, text string) (_, lead, secret string) {
	if m := labelled().FindStringSubmatch(text); m != nil && (label == "arg" || label[0] == '-') && !soundsSecret(label) {
		label, lead = m[1], m[0]
	}
	lead += scheme().FindString(text[len(lead):])
	secret = text[len(lead):]
	random := slices.ContainsFunc(longWord().FindAllString(secret, -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	if strings.Contains(secret, "${") || !random && !soundsSecret(label) && !keyedURL().MatchString(secret) {
		return label, text, ""
	}
	return label, lead, secret
}

// VariableFor names the variable for one of a connection's secrets, such as GITHUB_TOKEN.
func VariableFor(connection, label string) string {
	plain := func(text string) string {
		return strings.Join(strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') }), "_")
	}
	name := plain(connection) + "_" + strings.TrimPrefix(plain(label), plain(connection)+"_")
	if !variableName().MatchString(name) {
		return "_" + name
	}
	return name
}
