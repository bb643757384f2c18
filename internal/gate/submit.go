package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/store"
	"office/internal/tool"
)

// maxCalls in one turn bounds what a confused model can put before the owner at once.
const maxCalls = 50

// Turn is the calls of one model turn.
type Turn struct {
	tool.Caller
	Step    int
	Job     int64 // the job that works the run, and will make the calls that are claimed
	Calls   []llm.Call
	Offered []llm.Tool // the tools that the run began with

	// Given returns the text that the run was given to begin with.
	Given func(context.Context, store.Querier) ([]Evidence, error)
}

// Submit records a turn's calls and decides each on its own. The caller must commit,
// and then [Gate.Execute] the actions that are [Action.Claimed].
func (g *Gate) Submit(ctx context.Context, tx *store.Tx, turn Turn) ([]Action, error) {
	paused, err := Paused(ctx, tx)
	if err != nil {
		return nil, err
	}
	s := submission{Gate: g, Turn: turn, tx: tx, cfg: g.config(), paused: paused}
	actions := make([]Action, len(turn.Calls))
	for i, call := range turn.Calls {
		payload := store.JSON(cmp.Or(strings.TrimSpace(store.Text(call.Arguments)), "{}"))
		actions[i] = Action{
			Run: turn.Run, Goal: turn.Goal, Card: turn.Card, Agent: turn.Agent, Business: turn.Business, Outside: turn.Outside,
			Step: turn.Step, CallID: call.ID, Tool: call.Name, Class: s.cfg.ClassOf(call.Name),
			Arguments: payload, Payload: payload, Fingerprint: fingerprint(call.Name, payload), CreatedAt: tx.Now(),
		}
		if err := s.decide(ctx, &actions[i], i); err != nil {
			return nil, err
		}
	}
	return actions, nil
}

type submission struct {
	*Gate
	Turn
	tx     *store.Tx
	cfg    *config.Config
	paused bool
}

func (s submission) decide(ctx context.Context, a *Action, position int) error {
	schema, refusal := s.screen(a, position)
	if refusal == "" {
		why, err := trespass(ctx, s.tx, a.Payload)
		if err != nil {
			return err
		}
		if why != "" {
			refusal = "Not run: " + why + "."
		}
	}
	if refusal != "" {
		a.Why = refusal
		a.drop(Refused, refusal)
		return a.save(ctx, s.tx)
	}
	local, err := s.localTool(ctx, a)
	if err != nil {
		return err
	}
	if a.Class != config.Read {
		if repeated, err := s.recall(ctx, a, local); repeated || err != nil {
			return err
		}
	}
	ruling, err := s.rule(ctx, a)
	if err != nil {
		return err
	}
	a.Verdict, a.Why, a.DecidedBy = ruling.Verdict, ruling.Why, ruling.By
	a.Status, a.Stage = Allowed, ready
	if ruling.Verdict != config.Run || s.paused || a.Outward() { // it may come before the owner
		evidence, err := s.evidence(ctx)
		if err != nil {
			return err
		}
		if a.Origins, err = trace(ctx, s.tx, a.Payload, evidence); err != nil {
			return err
		}
		a.Schema = schema
	}
	switch {
	case ruling.Verdict != config.Run:
		return s.divert(ctx, s.tx, a, ruling)
	case s.paused:
		return a.save(ctx, s.tx)
	default:
		return s.start(ctx, s.tx, a, s.Job, local)
	}
}

// screen returns the tool's schema, or tells the model why the call cannot be considered.
func (s submission) screen(a *Action, position int) (schema store.JSON, refusal string) {
	if position >= maxCalls {
		return "", fmt.Sprintf("Not run: make at most %d calls in one turn.", maxCalls)
	}
	usable := slices.DeleteFunc(slices.Clone(s.Offered), func(t llm.Tool) bool { return !s.cfg.Allows(a.Agent, t.Name) })
	i := slices.IndexFunc(usable, func(t llm.Tool) bool { return t.Name == a.Tool })
	if i < 0 {
		names := make([]string, len(usable))
		for i, t := range usable {
			names[i] = t.Name
		}
		return "", fmt.Sprintf("You have no tool named %q. Your tools are: %s.", a.Tool, cmp.Or(strings.Join(names, ", "), "none"))
	}
	schema = store.JSON(usable[i].Schema)
	if err := s.schemas.check(schema, a.Payload); err != nil {
		return "", fmt.Sprintf("Not run. The arguments are wrong: %v\nFix them and call again.", err)
	}
	return schema, ""
}

// rule is judge, and the one test that needs the transcript.
func (s submission) rule(ctx context.Context, a *Action) (Ruling, error) {
	ruling := judge(s.cfg, a)
	if a.Outside == "" || a.Tool != "web_fetch" || !config.Ask.Stricter(ruling.Verdict) {
		return ruling, nil
	}
	evidence, err := s.evidence(ctx)
	var args struct{ URL string }
	if json.Unmarshal([]byte(a.Payload), &args) != nil || !slices.ContainsFunc(evidence, func(e Evidence) bool { return e.gives(args.URL) }) {
		ruling = askAfter(a.Outside, "nobody gave it this address word for word")
	}
	return ruling, err
}

// recall looks for a call in the past. It may have been made before a restore, which is
// a doubt, or earlier in this run, which makes the two one action.
func (s submission) recall(ctx context.Context, a *Action, local *tool.Tool) (repeated bool, err error) {
	if a.Outward() {
		err = s.tx.Later(ctx, &a.Doubt, `SELECT since FROM doubts WHERE goal_id = $1`, a.Goal)
	}
	if err == nil && local == nil {
		err = s.tx.Later(ctx, &a.SameAs, `SELECT id FROM actions
			WHERE run_id = $1 AND fingerprint = $2 AND status NOT IN ('refused', 'repeated') AND reason <> $3 LIMIT 1`, a.Run, a.Fingerprint, withdrawn)
	}
	if err = cmp.Or(err, s.tx.Await(ctx)); err != nil || a.SameAs == 0 {
		return false, err
	}
	a.Status, a.Stage, a.Why = Repeated, awaiting, fmt.Sprintf("The same call as action %d.", a.SameAs)
	if err := a.followTwin(ctx, s.tx); err != nil {
		return false, err
	}
	return true, a.save(ctx, s.tx)
}

func (a *Action) followTwin(ctx context.Context, tx *store.Tx) error {
	twin, err := Get(ctx, tx, a.SameAs)
	if err == nil && twin.Answered {
		a.Stage = closed
		a.answer(tool.Result{
			Text:    "You made this call before, and it is not made twice. Its answer:\n" + twin.Answer,
			Failed:  twin.Failed,
			Outside: twin.Brings,
		})
	}
	return err
}

// Collect brings actions that are not yet answered up to date, in place.
func (g *Gate) Collect(ctx context.Context, tx *store.Tx, actions []Action) error {
	for i := range actions {
		a := &actions[i]
		if a.Answered {
			continue
		}
		var err error
		if *a, err = Get(ctx, tx, a.ID); err == nil && a.Stage == awaiting {
			err = g.await(ctx, tx, a)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) await(ctx context.Context, tx *store.Tx, a *Action) error {
	if a.SameAs != 0 {
		if err := a.followTwin(ctx, tx); err != nil || !a.Answered {
			return err
		}
		return a.save(ctx, tx)
	}
	t, err := g.tools.Tool(ctx, a.Agent, a.Tool)
	if err != nil {
		return err
	}
	result, err := t.Await(ctx, tx, g.callOf(a))
	if err != nil || result.Waiting {
		return err
	}
	return g.finish(ctx, tx, a, result, outcomeOf(result))
}
