package config

import (
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

func readConnections(c *Config, office *fields) {
	c.Connections = map[string]Connection{}
	for _, v := range office.get("connections").entries() {
		// A tool's name is split at the first __ after its prefix.
		if v.checkName("a connection", v.key) && strings.Contains(v.key+"_", "__") {
			v.problem("Use - instead.", "the name of connection %q cannot hold __ or end in _", v.key)
		}
		c.Connections[v.key] = v.connection()
	}
}

func (v value) connection() Connection {
	c := Connection{Name: v.key, Tools: map[string]Class{}}
	v.fields(func(f *fields) {
		c.Command = f.get("command").text("")
		for _, arg := range f.get("args").items() {
			c.Args = append(c.Args, arg.confidential())
		}
		c.Env = f.get("env").settings()
		if c.URL = f.get("url").url(); c.URL != "" {
			f.get("url").confidential()
		}
		c.Headers = f.get("headers").settings()
		c.OAuth = f.get("oauth").oauth()
		c.Timeout = f.get("timeout").duration(2*time.Minute, time.Millisecond)
		c.Trusted = f.get("trusted").flag()
		for _, tool := range f.get("tools").entries() {
			if strings.Contains(tool.key, "*") {
				tool.problem("Class each tool by its name.", "%q is a pattern, not a tool", tool.key)
			}
			c.Tools[tool.key] = oneOf(tool.required("read"), "class",
				Read, Draft, Reversible, Public, Paid, Contractual, Unclassed, Legal, Tax, Delete)
		}
		checkTransport(f)
	})
	return c
}

func checkTransport(f *fields) {
	if f.get("command").given() == f.get("url").given() {
		f.problem("Give `command:` for a program to start, or `url:` for a server to call.",
			"connection %q needs exactly one of command and url", f.key)
		return
	}
	transport, foreign := "command", []string{"headers", "oauth"}
	if f.get("url").given() {
		transport, foreign = "url", []string{"args", "env"}
	}
	f.get(transport).required("…")
	for _, key := range foreign {
		if v := f.get(key); v.given() {
			v.problem("Remove it.", "%q has no effect on a connection with a %s", key, transport)
		}
	}
}

// settings reads environment variables or headers. Many are not secrets, so one that is
// written out in the file is redacted only if its name says that it is.
func (v value) settings() map[string]Secret {
	if !v.given() {
		return nil
	}
	settings := map[string]Secret{}
	for _, entry := range v.entries() {
		text := entry.confidential()
		settings[entry.key] = Secret(text)
		if soundsSecret(entry.key) {
			v.config.hide(strings.TrimPrefix(text, "Bearer "))
		}
	}
	return settings
}

func (v value) oauth() *OAuth {
	if !v.is(yaml.MappingNode) && !v.flag() {
		return nil
	}
	var o OAuth
	if v.is(yaml.MappingNode) {
		v.fields(func(f *fields) {
			o.ClientID = f.get("client_id").text("")
			o.ClientSecret = f.get("client_secret").secret()
			for _, scope := range f.get("scopes").words() {
				o.Scopes = append(o.Scopes, strings.Fields(scope.text(""))...)
			}
		})
	}
	return &o
}

// tools returns the tools that a name stands for: itself or, for mcp__NAME__*, all that
// the connection classes.
func (v value) tools() []string {
	name, _, ok := v.scalar()
	if !ok {
		return nil
	}
	connection, tool, ok := SplitTool(name)
	if !ok {
		if name = oneOf(v, "tool", keys(builtins)...); name == "" {
			return nil
		}
		return []string{name}
	}
	c, ok := v.config.Connections[connection]
	switch {
	case !ok:
		v.problem(suggest(connection, keys(v.config.Connections)), "unknown connection %q in %q", connection, v.node.Value)
		return nil
	case tool == "*":
		names := keys(c.Tools)
		for i, tool := range names {
			names[i] = ConnectionTool(connection, tool)
		}
		return names
	case tool == "" || strings.ContainsAny(tool, "*, "):
		v.problem("Name one tool, or write "+ConnectionTool(connection, "*")+".", "%q is not a tool", v.node.Value)
		return nil
	}
	return []string{name}
}

func keys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
