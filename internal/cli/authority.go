package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"office/internal/config"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/surface/api"
	"office/internal/text"
)

type checkCommand struct{}

func (checkCommand) Run(s *session) error {
	cfg, err := config.Load(s.dir, os.Getenv)
	if err != nil {
		return err
	}
	team := desk.Team(cfg)
	if s.json {
		return printJSON(api.List[desk.Teammate]{Items: team})
	}
	var rows [][]any
	for _, mate := range team {
		who := fmt.Sprintf("%s (tier %d)", mate.Name, mate.Tier)
		for _, p := range mate.Tools {
			notes := each(p.Rules, func(r desk.Rule) string { return fmt.Sprintf("%s when %s", r.Then, r.When) })
			if p.Marked != p.Verdict {
				notes = append(notes, fmt.Sprintf("%s after outside text", p.Marked))
			}
			if p.Tool == "delegate" || p.Tool == "create_cards" {
				notes = append(notes, "to "+cmp.Or(strings.Join(mate.DelegatesTo, ", "), "nobody"))
			}
			rows = append(rows, []any{who, p.Tool, p.Class, p.Verdict, strings.Join(notes, "; ")})
		}
		if len(mate.Tools) == 0 {
			rows = append(rows, []any{who, "-", "-", "-", ""})
		}
	}
	table(s, rows, "", "AGENT\tTOOL\tCLASS\tVERDICT\t", func(row []any) []any { return row })
	s.say("\n%s is sound: %s, %s.", cfg.Dir, text.Count(len(cfg.Agents), "agent"), text.Count(len(cfg.Connections), "connection"))
	return nil
}

type rulesCommand struct {
	List    listRules   `cmd:"" default:"1" help:"List your rules, and those proposed."`
	Adopt   adoptRule   `cmd:"" help:"Write a proposed rule into office.yaml."`
	Dismiss dismissRule `cmd:"" help:"Stop a rule being proposed."`
}

type listRules struct{}

func (listRules) Run(s *session) error { return show(s, reading("/rules", nil), s.rules) }

func (s *session) rules(rules desk.Rules) {
	table(s, rules.Items, "You have no rules.", "WHERE\tAGENT\tTOOL\tTHEN\tWHEN", func(r desk.Rule) []any {
		return []any{r.Place, cmp.Or(r.Agent, "any"), r.Tool, r.Then, r.When}
	})
	for _, p := range rules.Proposed {
		s.say("\nProposed: let %s's %s %s without asking, unless the run has read outside text, when\n    %s", p.Agent, p.Tool, p.Then, p.When)
		s.block("It would have let through "+text.Count(len(p.Passed), "past action"), each(p.Passed, func(a gate.Action) string {
			return fmt.Sprintf("%d  %s  %s", a.ID, a.Status, text.Line(text.Reveal(string(a.Arguments)), 100))
		})...)
		s.say("\nNext: office rules adopt %s %s, or office rules dismiss %[1]s %[2]s", p.Agent, p.Tool)
	}
}

type adoptRule struct {
	Agent string `arg:""`
	Tool  string `arg:""`
}

func (c adoptRule) Run(s *session) error {
	rules, err := get[desk.Rules](s, "/rules", nil)
	if err != nil {
		return err
	}
	proposal := desk.Proposal{Agent: c.Agent, Tool: c.Tool}
	for _, p := range rules.Proposed {
		if p.Agent == c.Agent && p.Tool == c.Tool {
			proposal.When = p.When
		}
	}
	if s.interactive && proposal.When != "" { // it may have widened since it was listed
		if yes, err := s.confirm(fmt.Sprintf("Let such calls run without asking, when\n    %s\nAdopt it?", text.Reveal(proposal.When))); !yes {
			return err
		}
	}
	return show(s, posting("/rules/adopt", proposal), s.rules)
}

type dismissRule adoptRule

func (c dismissRule) Run(s *session) error {
	return show(s, posting("/rules/dismiss", desk.Proposal{Agent: c.Agent, Tool: c.Tool}), s.rules)
}
