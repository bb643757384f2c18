package desk

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/store"
	"office/internal/text"
)

// Connector reaches outside systems under a configuration that need not be in force.
type Connector interface {
	// TryServer lists a connection's tools. If the owner must sign in first, or again is
	// set, it returns the page for that instead, and the same page until they have.
	TryServer(ctx context.Context, cfg *config.Config, name string, again bool) (tools []llm.Tool, signIn string, err error)
	// SignedIn reports whether the office keeps a sign-in for a connection.
	SignedIn(config.Connection) bool
	// TrySection tests a built-in preset's section of office.yaml.
	TrySection(ctx context.Context, cfg *config.Config, section string) error
	// TryDatabase logs in to a Postgres database.
	TryDatabase(ctx context.Context, url config.Secret) error
	// Failures says, by name, why the last use of each failed. It reaches nothing.
	Failures() map[string]error
}

// Plan is a connection to try or to save: a preset, any other server or, with neither,
// the one of that name that the office has.
type Plan struct {
	Name    string            `json:"name,omitempty" doc:"Default: the preset's."`
	Preset  string            `json:"preset,omitempty"`
	Answers map[string]string `json:"answers,omitempty" doc:"To what the preset asks, by name."`
	Server  *config.Server    `json:"server,omitempty"  doc:"Its secrets are moved to .env."`

	SignIn bool `json:"sign_in,omitempty" doc:"Sign in even if the last sign-in still works."`

	Classes map[string]config.Class `json:"classes,omitempty" doc:"By the server's own name for each tool."`
	Agents  []string                `json:"agents,omitempty"  doc:"Who gets the tools that have a class."`
}

// Offer is what a connection offers.
type Offer struct {
	Name    string        `json:"name"`
	BuiltIn bool          `json:"built_in,omitempty"`
	SignIn  string        `json:"sign_in_url,omitempty" doc:"Open it in a browser on the office's machine, then try again. There are no tools until then."`
	Tools   []OfferedTool `json:"tools"`
}

// OfferedTool is one tool of a connection.
type OfferedTool struct {
	Name        string       `json:"name"`
	Description string       `json:"description,omitempty" doc:"The server's own words."`
	Class       config.Class `json:"class,omitempty"       doc:"Without one, no agent is given it."`
}

// Connected is a saved connection.
type Connected struct {
	Offer
	Grants []Grant `json:"grants"`
}

// Grant is what one agent was given.
type Grant struct {
	Agent   string      `json:"agent"`
	Tier    config.Tier `json:"tier"`
	Tools   []string    `json:"tools"`
	LeftOut []string    `json:"left_out,omitempty" doc:"Tools above the agent's tier, which is never raised."`
}

// TryConnection starts or calls a plan's server, lists its tools, and changes no setting.
func (d *Desk) TryConnection(ctx context.Context, plan Plan) (Offer, error) {
	_, cfg, err := d.draw(&plan)
	if err != nil {
		return Offer{}, err
	}
	offer := Offer{Name: plan.Name, Tools: []OfferedTool{}}
	preset, builtIn := plan.section(cfg)
	if builtIn {
		offer.BuiltIn = true
		for _, class := range slices.Sorted(maps.Keys(preset.Classes)) {
			for _, tool := range preset.Classes[class] {
				offer.Tools = append(offer.Tools, OfferedTool{Name: tool, Class: cfg.ClassOf(tool)})
			}
		}
		return offer, refused(cfg, d.parts.Connector.TrySection(ctx, cfg, plan.Name))
	}
	if plan.Preset != "" && preset.Database != "" {
		if err := d.parts.Connector.TryDatabase(ctx, cfg.Connections[plan.Name].Env[preset.Database]); err != nil {
			return offer, refused(cfg, err)
		}
	}
	var tools []llm.Tool
	if tools, offer.SignIn, err = d.parts.Connector.TryServer(ctx, cfg, plan.Name, plan.SignIn); err != nil || offer.SignIn != "" {
		return offer, refused(cfg, err)
	}
	for _, tool := range tools {
		offer.Tools = append(offer.Tools, OfferedTool{tool.Name, text.Line(cfg.Redact(tool.Description), 300), cfg.Connections[plan.Name].Tools[tool.Name]})
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Classes)) {
		if !slices.ContainsFunc(tools, func(tool llm.Tool) bool { return tool.Name == name }) {
			return offer, store.Errorf(store.ErrInvalid, "%s offers no tool %q", plan.Name, name)
		}
	}
	return offer, nil
}

// SaveConnection tries a plan and, only if it works and the folder would load with it,
// writes it and gives its agents the tools that their tiers allow.
func (d *Desk) SaveConnection(ctx context.Context, plan Plan) (Connected, error) {
	plan.SignIn = false
	offer, err := d.TryConnection(ctx, plan)
	if err != nil {
		return Connected{}, err
	}
	if offer.SignIn != "" {
		return Connected{}, store.Errorf(store.ErrConflict, "sign in to %s first, at %s", offer.Name, offer.SignIn)
	}
	d.editing.Lock()
	defer d.editing.Unlock()
	edit, cfg, err := d.draw(&plan) // the files may have changed meanwhile
	if err != nil {
		return Connected{}, err
	}
	saved := Connected{Offer: offer, Grants: []Grant{}}
	for _, name := range plan.Agents {
		agent := cfg.Agents[name]
		grant := offer.grant(cfg, agent)
		saved.Grants = append(saved.Grants, grant)
		if len(grant.Tools) == 0 {
			continue
		}
		if err := edit.Change(agent.File, func(file []byte) ([]byte, error) { return config.AddTools(file, grant.Tools...) }); err != nil {
			return Connected{}, store.Errorf(store.ErrInvalid, "%s: %v", agent.File, err)
		}
	}
	if err := edit.Apply(); err != nil {
		return Connected{}, err
	}
	return saved, d.Reload(ctx)
}

func (o Offer) grant(cfg *config.Config, agent config.Agent) Grant {
	grant := Grant{Agent: agent.Name, Tier: agent.Tier, Tools: []string{}}
	for _, tool := range o.Tools {
		name := tool.Name
		if !o.BuiltIn {
			name = config.ConnectionTool(o.Name, name)
		}
		switch {
		case tool.Class == "":
		case agent.Tier < cfg.TierFor(name):
			grant.LeftOut = append(grant.LeftOut, name)
		default:
			grant.Tools = append(grant.Tools, name)
		}
	}
	if len(grant.Tools) > 0 {
		grant.Tools = append(grant.Tools, "document_read") // to read on in a large result
	}
	return grant
}

// draw names a plan, and returns its edit and the configuration that it would make.
func (d *Desk) draw(plan *Plan) (*config.Edit, *config.Config, error) {
	edit := d.newEdit()
	cfg, err := edit.Load()
	if err != nil {
		return nil, nil, err
	}
	if err := plan.write(edit, cfg); err != nil {
		return nil, nil, refused(cfg, err)
	}
	cfg, err = loadEdited(edit)
	return edit, cfg, err
}

func (p *Plan) write(edit *config.Edit, cfg *config.Config) (err error) {
	var preset config.Preset
	if p.Preset != "" {
		if preset, err = config.PresetNamed(p.Preset); err != nil {
			return err
		}
		if p.Preset, p.Name = preset.Name, cmp.Or(p.Name, preset.Name); preset.Section {
			p.Name = preset.Name
		}
	}
	for _, agent := range p.Agents {
		if _, ok := cfg.Agents[agent]; !ok {
			return store.Errorf(store.ErrInvalid, "there is no agent %q; there are: %s", agent, sortedNames(cfg.Agents))
		}
	}
	_, exists := cfg.Connections[p.Name]
	_, builtIn := p.section(cfg)
	switch adds := p.Preset != "" || p.Server != nil; {
	case p.Preset != "" && p.Server != nil:
		return errors.New("give a preset or a server, not both")
	case builtIn && len(p.Classes) > 0:
		return errors.New("the classes of built-in tools are fixed")
	case adds && exists && !builtIn:
		return store.Errorf(store.ErrConflict, "there is already a connection %q; choose another name, or change it in office.yaml and .env", p.Name)
	case !adds && !exists && !builtIn:
		return store.Errorf(store.ErrNotFound, "there is no connection %q", p.Name)
	case p.Preset != "":
		err = edit.AddPreset(p.Name, preset, p.Answers)
	case p.Server != nil:
		err = edit.AddServer(p.Name, *p.Server, nil)
	}
	for _, tool := range slices.Sorted(maps.Keys(p.Classes)) {
		err = cmp.Or(err, edit.SetClass(p.Name, tool, p.Classes[tool]))
	}
	return err
}

// section returns the preset that a plan names, and whether the plan is about a built-in one.
func (p *Plan) section(cfg *config.Config) (config.Preset, bool) {
	preset, _ := config.PresetNamed(cmp.Or(p.Preset, p.Name)) // the zero preset is no section
	_, shadowed := cfg.Connections[p.Name]
	return preset, preset.Section && p.Server == nil && (p.Preset != "" || !shadowed && sectionAddress(cfg, p.Name) != "")
}

// refused makes an error the asker's fault, unless it already says whose it is.
func refused(cfg *config.Config, err error) error {
	if err == nil || errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrNotFound) {
		return err
	}
	return store.Errorf(store.ErrInvalid, "%s", cfg.Redact(err.Error()))
}
