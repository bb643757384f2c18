package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/desk"
	"office/internal/pace"
	"office/internal/surface/api"
	"office/internal/text"
)

// guide completes a plan, step by step. It asks for what the flags left open, if it may ask.
type guide struct {
	*session
	asks  bool
	plan  desk.Plan
	offer desk.Offer
}

// identify finds out whether a bare name is a connection or a preset.
func (g *guide) identify() error {
	if g.plan.Preset != "" || g.plan.Server != nil {
		return nil
	}
	list, err := get[api.List[desk.Connection]](g.session, "/connections", nil)
	switch at := slices.IndexFunc(list.Items, func(c desk.Connection) bool { return c.Name == g.plan.Name }); {
	case err != nil:
	case at < 0 || len(g.plan.Answers) > 0:
		g.plan.Name = strings.ToLower(g.plan.Name)
		g.plan.Preset = g.plan.Name
	case list.Items[at].SignedIn && g.asks && !g.plan.SignIn:
		g.plan.SignIn, err = g.confirm("Sign in again?")
	}
	return err
}

func (g *guide) answer() error {
	if g.plan.Preset == "" {
		return nil
	}
	preset, err := config.PresetNamed(g.plan.Preset)
	if err != nil {
		return fmt.Errorf("%w\nFor any other server, add --command or --url", err)
	}
	g.note("%s", strings.TrimSpace(preset.Title+": "+preset.About+"\n"+preset.Before))
	for _, q := range preset.Asks {
		answer, given := g.plan.Answers[q.Name]
		if !given {
			if answer, err = g.ask(q); err != nil {
				return err
			}
		}
		if q.Kind == "folder" && answer != "" && answer[0] != '~' {
			if answer, err = filepath.Abs(answer); err != nil {
				return err
			}
		}
		g.plan.Answers[q.Name] = answer
	}
	return nil
}

func (g *guide) ask(q config.Question) (string, error) {
	variable := config.VariableFor(g.plan.Name, q.Name)
	switch {
	case g.asks && q.Secret:
		return g.promptSecret(q.Text + ":")
	case g.asks:
		return g.prompt(q.Text+":", "")
	case q.Secret && os.Getenv(variable) != "":
		g.note("Taking %s from the environment.", variable)
		return os.Getenv(variable), nil
	case q.Optional:
		return "", nil
	case q.Secret:
		return "", fmt.Errorf("%s: set the variable %s, or add --set %s=…", q.Text, variable, q.Name)
	}
	return "", fmt.Errorf("%s: add --set %s=…", q.Text, q.Name)
}

// try tests the plan, and waits for the owner to sign in if they must.
func (g *guide) try() (err error) {
	const signInPoll = 300 * time.Millisecond
	g.note("Testing %s…", g.plan.Name)
	for shown := ""; ; shown, g.plan.SignIn = g.offer.SignIn, false {
		g.offer, err = send[desk.Offer](g.session, posting("/connections/try", g.plan))
		switch {
		case err != nil || g.offer.SignIn == "":
			return err
		case shown == "":
			g.note("Sign in at this page, in a browser on the office's machine:\n\n    %s\n", g.offer.SignIn)
		case shown != g.offer.SignIn:
			return fmt.Errorf("%s does not accept the sign-in that you made; check the account and its scopes", g.plan.Name)
		}
		if !pace.Sleep(g.ctx, signInPoll) {
			return g.ctx.Err()
		}
	}
}

const classMenu = `Its class decides what happens when an agent calls a tool:

    read, draft                          it runs
    reversible                           it is announced, and runs unless you stop it
    public, paid, contractual, ask       it waits for your yes
    legal, tax, delete                   it never runs, and you get a card
    skip                                 it stays as it is, and without a class no agent gets it`

// class has the owner class the tools that have no class. A preset has chosen its own.
func (g *guide) class() error {
	open := slices.DeleteFunc(slices.Clone(g.offer.Tools), func(t desk.OfferedTool) bool { return t.Class != "" && t.Class != config.Unclassed })
	if !g.asks || g.plan.Preset != "" || len(open) == 0 || len(g.plan.Classes) > 0 {
		return nil
	}
	if yes, err := g.confirm(fmt.Sprintf("It answers, and has %s without a class. Class them now?", text.Count(len(open), "tool"))); !yes {
		return err
	}
	g.note("%s", classMenu)
	for _, tool := range open {
		g.note("\n%s\n%s", tool.Name, indent("The server says: "+cmp.Or(tool.Description, "nothing")))
		class, err := g.choose("Its class?", "skip", "read", "draft", "reversible", "public", "paid", "contractual", "ask", "legal", "tax", "delete", "skip")
		if err != nil {
			return err
		}
		if class != "skip" {
			g.plan.Classes[tool.Name] = config.Class(strings.Replace(class, "ask", string(config.Unclassed), 1))
		}
	}
	return nil
}

func (g *guide) pickAgents() error {
	taker := strings.ToLower(g.plan.Answers["AGENT"]) // of new mail, who needs the tools to answer it
	if len(g.plan.Agents) > 0 {
		return nil
	}
	if !g.asks {
		g.plan.Agents = strings.Fields(taker)
		return nil
	}
	team, err := get[api.List[desk.Teammate]](g.session, "/agents", nil)
	if err != nil {
		return err
	}
	g.note("")
	for _, mate := range team.Items {
		g.note("  %s (tier %d): %s", mate.Name, mate.Tier, text.Line(mate.Description, 70))
	}
	for {
		names, err := g.prompt("Which agents get its tools? Separate names with commas.", taker)
		g.plan.Agents = strings.Fields(strings.ToLower(strings.ReplaceAll(names, ",", " ")))
		unknown := slices.IndexFunc(g.plan.Agents, func(name string) bool {
			return !slices.ContainsFunc(team.Items, func(mate desk.Teammate) bool { return mate.Name == name })
		})
		if err != nil || unknown < 0 {
			return err
		}
		g.note("There is no agent %q.", g.plan.Agents[unknown])
	}
}

func (g *guide) report(saved desk.Connected) {
	g.say("%s answers, and is saved.", saved.Name)
	table(g.session, saved.Tools, "It offers no tools.", "TOOL\tCLASS", func(t desk.OfferedTool) []any { return []any{t.Name, cmp.Or(t.Class, "none")} })
	for _, grant := range saved.Grants {
		g.say("%s has %s.", grant.Agent, cmp.Or(strings.Join(grant.Tools, ", "), "none of them"))
		if len(grant.LeftOut) > 0 {
			g.say("%s has tier %d, which leaves out %s. To allow that, raise the tier in its file and run \"office connect %s --agent %[1]s\".",
				grant.Agent, grant.Tier, strings.Join(grant.LeftOut, ", "), saved.Name)
		}
	}
	if len(saved.Grants) == 0 {
		g.note("To give an agent its tools: office connect %s --agent NAME, with --class TOOL=CLASS for one that has no class.", saved.Name)
	}
}
