package web

import (
	"maps"
	"slices"
	"strings"

	"office/internal/config"
	"office/internal/desk"
	"office/internal/store"
	"office/internal/text"
)

func (s *server) connectRoutes() {
	s.route("/settings/connect", s.presets, actions{"import": s.importServers})
	do := actions{"try": s.tryConnection, "save": s.saveConnection}
	s.route("/settings/connect/other", s.connection, do)
	s.route("/settings/connect/{preset}", s.connection, do)
	s.route("/settings/connections/{name}", s.connection, do)
}

type presetsPage struct {
	Presets  []config.Preset
	Imported []desk.Import
}

func presetsView(imported []desk.Import) view {
	return view{template: "presets", Title: "Add a connection", Section: "settings", Data: presetsPage{config.Presets(), imported}}
}

func (s *server) presets(*request) (view, error) { return presetsView(nil), nil }

func (s *server) importServers(r *request) (next, error) {
	uploads, err := r.uploads()
	if err != nil {
		return next{}, err
	}
	imported, err := s.desk.ImportConnections(r.ctx, uploads[0].Data)
	return next{show: new(presetsView(imported))}, err
}

// connectionPage is a preset, a connection that the office has or, with neither, any other server.
type connectionPage struct {
	Preset   *config.Preset
	Existing *desk.Connection
	Offer    desk.Offer // its tools, once they are known
	Saved    *desk.Connected
	Team     []desk.Teammate
	Classes  []config.Class
}

func (p connectionPage) view() view {
	title := "Connect another server"
	if p.Preset != nil {
		title = "Connect " + p.Preset.Title
	} else if p.Existing != nil {
		title = p.Existing.Name
	}
	return view{template: "connection", Title: title, Section: "settings", Data: p}
}

func (s *server) connectionAt(r *request) (connectionPage, error) {
	p := connectionPage{Team: desk.Team(s.desk.Config()), Classes: []config.Class{
		config.Read, config.Draft, config.Reversible, config.Public, config.Paid, config.Contractual,
		config.Unclassed, config.Legal, config.Tax, config.Delete,
	}}
	if name := r.PathValue("preset"); name != "" {
		preset, err := config.PresetNamed(name)
		if err != nil {
			return p, store.Errorf(store.ErrNotFound, "%v", err)
		}
		p.Preset = &preset
	}
	if name := r.PathValue("name"); name != "" {
		all := s.desk.Connections()
		i := slices.IndexFunc(all, func(c desk.Connection) bool { return c.Name == name })
		if i < 0 {
			return p, store.Errorf(store.ErrNotFound, "there is no connection %q", name)
		}
		p.Existing, p.Offer.BuiltIn = &all[i], all[i].BuiltIn
		for _, tool := range slices.Sorted(maps.Keys(all[i].Tools)) {
			p.Offer.Tools = append(p.Offer.Tools, desk.OfferedTool{Name: tool, Class: all[i].Tools[tool]})
		}
	}
	if posted := r.PostForm["tool"]; len(posted) > 0 { // a refused form keeps the tools that it listed
		p.Offer.Tools = nil
		for _, tool := range posted {
			p.Offer.Tools = append(p.Offer.Tools, desk.OfferedTool{Name: tool})
		}
	}
	return p, nil
}

func (s *server) connection(r *request) (view, error) {
	p, err := s.connectionAt(r)
	return p.view(), err
}

func (p connectionPage) plan(r *request) desk.Plan {
	plan := desk.Plan{Name: r.line("name"), Agents: r.PostForm["agent"], SignIn: r.field("sign-in") != ""}
	switch {
	case p.Existing != nil:
		plan.Name = p.Existing.Name
	case p.Preset != nil:
		plan.Preset, plan.Answers = p.Preset.Name, map[string]string{}
		for _, question := range p.Preset.Asks {
			plan.Answers[question.Name] = r.line("ask-" + question.Name)
		}
	default:
		plan.Server = serverFrom(r)
	}
	return plan
}

// serverFrom reads an address or a command, with its arguments and settings one to a line.
func serverFrom(r *request) *config.Server {
	address, settings := r.line("address"), map[string]string{}
	for _, line := range filledLines(r.field("settings")) {
		at := strings.IndexAny(line+"=", "=:")
		settings[strings.TrimSpace(line[:at])] = strings.TrimSpace(line[min(at+1, len(line)):])
	}
	if !strings.Contains(address, "://") {
		return &config.Server{Command: address, Args: filledLines(r.field("arguments")), Env: settings}
	}
	server := &config.Server{URL: address, Headers: settings}
	if r.field("oauth") != "" {
		server.OAuth = &config.OAuthClient{}
	}
	return server
}

func filledLines(s string) (lines []string) {
	for line := range strings.Lines(s) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// tryConnection shows the same form again with what the server offers. Nothing is kept
// until it is saved, so the form carries the answers.
func (s *server) tryConnection(r *request) (next, error) {
	p, err := s.connectionAt(r)
	if err != nil {
		return next{}, err
	}
	if p.Offer, err = s.desk.TryConnection(r.ctx, p.plan(r)); err != nil || p.Offer.SignIn != "" {
		return next{show: new(p.view())}, err
	}
	return next{show: new(p.view()), say: "It works, and offers " + text.Count(len(p.Offer.Tools), "tool") + "."}, nil
}

func (s *server) saveConnection(r *request) (next, error) {
	p, err := s.connectionAt(r)
	if err != nil {
		return next{}, err
	}
	plan := p.plan(r)
	plan.Classes = map[string]config.Class{}
	for _, tool := range r.PostForm["tool"] {
		if class := r.field("class-" + tool); class != "" {
			plan.Classes[tool] = config.Class(class)
		}
	}
	saved, err := s.desk.SaveConnection(r.ctx, plan)
	p.Saved = &saved
	return next{show: new(p.view())}, err
}
