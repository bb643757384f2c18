package desk

import (
	"context"
	"maps"
	"slices"

	"office/internal/config"
	"office/internal/gate"
	"office/internal/store"
)

// Teammate is an agent, with what it may do.
type Teammate struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Chief       bool         `json:"chief,omitempty"`
	Model       string       `json:"model"`
	Tier        config.Tier  `json:"tier"`
	DelegatesTo []string     `json:"delegates_to"`
	Tools       []Permission `json:"tools"`
}

// Permission is what the gate does with one agent's calls of one tool.
type Permission struct {
	Tool    string         `json:"tool"`
	Class   config.Class   `json:"class"`
	Verdict config.Verdict `json:"verdict" doc:"When no rule matches."`
	Marked  config.Verdict `json:"after_outside_text"`
	Rules   []Rule         `json:"rules,omitempty"`
}

// Rule is one of the owner's rules.
type Rule struct {
	Agent string         `json:"agent,omitempty"`
	Tool  string         `json:"tool"`
	When  string         `json:"when"`
	Then  config.Verdict `json:"then"`
	Place string         `json:"place"`
}

// Team returns who can do what, the chief first. It needs no open office.
func Team(cfg *config.Config) []Teammate {
	var team []Teammate
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		agent := cfg.Agents[name]
		mate := Teammate{
			Name: name, Description: agent.Description, Chief: name == cfg.Chief, Model: cfg.Models[agent.Model].Model,
			Tier: agent.Tier, DelegatesTo: append([]string{}, agent.DelegatesTo...), Tools: []Permission{},
		}
		for _, tool := range agent.Tools {
			mate.Tools = append(mate.Tools, Permission{
				Tool: tool, Class: cfg.ClassOf(tool), Rules: describeRules(gate.RulesFor(cfg, name, tool)),
				Verdict: gate.Standing(cfg, name, tool, "").Verdict, Marked: gate.Standing(cfg, name, tool, "any").Verdict,
			})
		}
		at := len(team)
		if mate.Chief {
			at = 0
		}
		team = slices.Insert(team, at, mate)
	}
	return team
}

// AgentNames returns the names of all agents, in order.
func (d *Desk) AgentNames() []string { return slices.Sorted(maps.Keys(d.Config().Agents)) }

func describeRules(rules []config.Rule) []Rule {
	described := make([]Rule, len(rules))
	for i, r := range rules {
		described[i] = Rule{Agent: r.Agent, Tool: r.Tool, When: r.When, Then: r.Then, Place: r.Place}
	}
	return described
}

// Rules is the owner's rules, and those that the office proposes.
type Rules struct {
	Items    []Rule            `json:"items"`
	Proposed []gate.Suggestion `json:"proposed"`
}

// Rules returns the rules in force, and those proposed.
func (d *Desk) Rules(ctx context.Context) (Rules, error) {
	proposed, err := d.parts.Gate.Suggestions(ctx)
	return Rules{Items: describeRules(d.Config().Authority.Rules), Proposed: proposed}, err
}

// Proposal names a proposed rule. It carries the condition, so that the owner adopts
// what they were shown and nothing else.
type Proposal struct {
	Agent string `json:"agent" yaml:"agent"`
	Tool  string `json:"tool"  yaml:"tool"`
	When  string `json:"when"  yaml:"when"`
}

// AdoptRule writes a proposed rule into office.yaml.
func (d *Desk) AdoptRule(ctx context.Context, p Proposal) error {
	proposed, err := d.parts.Gate.Suggestions(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(proposed, func(s gate.Suggestion) bool { return Proposal{s.Agent, s.Tool, s.When} == p }) {
		return store.Errorf(store.ErrConflict, "that rule is not, or is no longer, proposed")
	}
	rule := struct {
		Proposal `yaml:",inline"`
		Then     config.Verdict `yaml:"then"`
	}{p, config.Run}
	err = d.EditFile(ctx, config.OfficeFile, func(office []byte) ([]byte, error) {
		return config.AppendItem(office, []string{"authority", "rules"}, rule)
	})
	if err != nil {
		return err
	}
	return d.parts.DB.Write(ctx, func(tx *store.Tx) error { return gate.Dismiss(ctx, tx, p.Agent, p.Tool, true) })
}

// DismissRule stops the office proposing a rule for that agent's tool.
func (d *Desk) DismissRule(ctx context.Context, p Proposal) error {
	return d.parts.DB.Write(ctx, func(tx *store.Tx) error { return gate.Dismiss(ctx, tx, p.Agent, p.Tool, false) })
}
