package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"office/internal/config"
	"office/internal/notice"
	"office/internal/store"
)

const (
	// streak is how many unedited approvals running make the office propose a rule.
	streak = 10

	// lookBack bounds the past approvals that a proposed rule is tried on.
	lookBack = 200
)

// Suggestion is a rule that would spare the owner approvals that they always give.
// The office only proposes it.
type Suggestion struct {
	Agent string         `json:"agent"`
	Tool  string         `json:"tool"`
	When  string         `json:"when"`
	Then  config.Verdict `json:"then"`

	Passed []Action `json:"would_have_run" doc:"Past approvals that the rule would have let through, whatever you decided."`
}

// countStreak counts an owner's decision towards a suggestion.
func (g *Gate) countStreak(ctx context.Context, tx *store.Tx, a *Action) error {
	if a.Status != Approved {
		return tx.Exec(ctx, `UPDATE streaks SET approvals = 0 WHERE agent = $1 AND tool = $2`, a.Agent, a.Tool)
	}
	if !a.Class.Loosens() || a.Verdict != a.Class.Verdict() || a.Outside != "" { // no rule would have spared the owner this one
		return nil
	}
	var reached bool
	err := tx.Get(ctx, &reached, `INSERT INTO streaks (agent, tool, approvals) VALUES ($1, $2, 1)
		ON CONFLICT (agent, tool) DO UPDATE SET approvals = streaks.approvals + 1
		RETURNING approvals = $3 AND NOT dismissed`, a.Agent, a.Tool, streak)
	if err != nil || !reached {
		return err
	}
	return notice.Tell(ctx, tx, notice.Notice{Kind: notice.Suggestion, Text: fmt.Sprintf(
		"You have approved %s's %s %d times running without an edit. `office rules` shows a rule that would let such calls through.",
		a.Agent, a.Label(), streak)})
}

// Suggestions returns the rules that the owner has neither adopted nor dismissed.
func (g *Gate) Suggestions(ctx context.Context) ([]Suggestion, error) {
	due, err := store.All[Suggestion](ctx, g.db, `SELECT agent, tool FROM streaks WHERE approvals >= $1 AND NOT dismissed ORDER BY agent, tool`, streak)
	if err != nil {
		return nil, err
	}
	cfg := g.config()
	due = slices.DeleteFunc(due, func(s Suggestion) bool { return !cfg.Allows(s.Agent, s.Tool) || !cfg.ClassOf(s.Tool).Loosens() })
	for i := range due {
		if err := due[i].fill(ctx, g.db); err != nil {
			return nil, err
		}
	}
	return due, nil
}

func (s *Suggestion) fill(ctx context.Context, q store.Querier) error {
	past, err := List(ctx, q, Filter{Approvals: true, Agent: s.Agent, Tool: s.Tool}, store.Page{Limit: lookBack})
	if err != nil {
		return err
	}
	approved := slices.DeleteFunc(slices.Clone(past), func(a Action) bool { return a.Status != Approved || a.DecidedBy != config.Owner })
	s.When, s.Then, s.Passed = covering(approved[:min(len(approved), streak)]), config.Run, []Action{}
	test, err := config.CompileCondition(s.When)
	if err != nil {
		return err
	}
	for _, a := range past {
		if passes, err := test(json.RawMessage(a.Arguments)); err == nil && passes && a.Outside == "" && !a.Open() {
			s.Passed = append(s.Passed, a)
		}
	}
	return nil
}

// covering returns a narrow condition that all these calls meet: no other argument,
// and no other recipient.
func covering(actions []Action) string {
	keys, recipients := map[string]bool{}, map[string]map[string]bool{}
	for _, a := range actions {
		var arguments map[string]json.RawMessage
		_ = json.Unmarshal([]byte(a.Arguments), &arguments) // the gate has checked that it is an object
		for key, value := range arguments {
			keys[strconv.Quote(key)] = true
			if fields, _ := flatten(`{"":` + store.JSON(value) + `}`); slices.ContainsFunc(fields, Field.holdsRecipients) {
				if recipients[key] == nil {
					recipients[key] = map[string]bool{}
				}
				recipients[key][string(value)] = true
			}
		}
	}
	list := func(set map[string]bool) string { return "[" + strings.Join(slices.Sorted(maps.Keys(set)), ", ") + "]" }
	tests := []string{"args.all(key, key in " + list(keys) + ")"}
	for _, key := range slices.Sorted(maps.Keys(recipients)) {
		tests = append(tests, fmt.Sprintf("args[%q] in %s", key, list(recipients[key])))
	}
	return strings.Join(tests, " && ")
}

// Dismiss ends a suggestion. One that was adopted may come again, for other calls.
func Dismiss(ctx context.Context, tx *store.Tx, agent, tool string, adopted bool) error {
	found, err := tx.Changes(ctx, `UPDATE streaks SET approvals = 0, dismissed = $3 WHERE agent = $1 AND tool = $2`, agent, tool, !adopted)
	if err == nil && !found {
		return store.Errorf(store.ErrNotFound, "no rule is proposed for %s's %s", agent, tool)
	}
	return err
}
