package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"office/internal/config"
	"office/internal/store"
	"office/internal/tool"
)

const (
	// freshClaim is how long a claim is trusted without a second look. It is well
	// under the silence after which other nodes give a frozen one up.
	freshClaim = time.Second

	// An outcome that cannot be recorded for this long becomes unknown.
	recordTries = 20
	recordPause = 250 * time.Millisecond
)

// localTool returns the action's tool if it changes only our own rows, or else nil.
func (g *Gate) localTool(ctx context.Context, a *Action) (*tool.Tool, error) {
	if _, _, remote := config.SplitTool(a.Tool); remote {
		return nil, nil
	}
	t, err := g.tools.Tool(ctx, a.Agent, a.Tool)
	if err != nil || t.Commit == nil {
		return nil, err
	}
	return &t, nil
}

// start commits a local tool's call with the transaction, and claims any other.
func (g *Gate) start(ctx context.Context, tx *store.Tx, a *Action, job int64, local *tool.Tool) error {
	a.Stage, a.Job = claimed, job
	if local == nil {
		a.claimedAt = time.Now()
		return a.saveLater(ctx, tx)
	}
	if err := a.save(ctx, tx); err != nil {
		return err
	}
	var result tool.Result
	errFailed := errors.New("the call failed")
	err := tx.Try(ctx, func() (err error) {
		if result, err = local.Commit(ctx, tx, g.callOf(a)); err == nil && result.Failed {
			return errFailed
		}
		return err
	})
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return err
	case err != nil && !errors.Is(err, errFailed): // trying the step again would not help
		result = tool.Result{Text: "It failed: " + err.Error(), Failed: true}
	case result.Waiting:
		a.Stage = awaiting
		return a.save(ctx, tx)
	}
	return g.finish(ctx, tx, a, result, outcomeOf(result))
}

func (g *Gate) callOf(a *Action) tool.Call {
	call := tool.Call{
		Caller: tool.Caller{Run: a.Run, Goal: a.Goal, Card: a.Card, Agent: a.Agent, Business: a.Business, Outside: a.Outside},
		Action: a.ID, Args: json.RawMessage(a.Payload), Room: g.room(a.Agent),
	}
	if a.DecidedBy == config.Owner && config.WritesBrain(a.Tool) {
		call.Outside = "" // the owner has read it, and vouches for it
	}
	return call
}

// Carry makes the call of an action that was cleared after its turn, if it still may be made.
func (g *Gate) Carry(ctx context.Context, job, id int64) error {
	a, err := Get(ctx, g.db, id)
	if err != nil || a.Stage != ready {
		return err
	}
	// The server starts before the claim, so that a crash meanwhile leaves nothing unknown.
	_, _ = g.tools.Tool(ctx, a.Agent, a.Tool) // the call reports a failure
	err = g.db.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.MustOwnJob(ctx); err != nil {
			return err
		}
		if a, err = Get(ctx, tx, id); err != nil || a.Stage != ready {
			return err
		}
		if paused, err := Paused(ctx, tx); paused {
			return err
		}
		return g.claim(ctx, tx, &a, job)
	})
	if err != nil || !a.Claimed() {
		return err
	}
	return g.Execute(ctx, &a)
}

// claim judges an action again, as days may have passed, and starts it if it passes.
func (g *Gate) claim(ctx context.Context, tx *store.Tx, a *Action, job int64) error {
	cfg := g.config()
	if barred, err := g.bar(ctx, tx, cfg, a); barred || err != nil {
		return err
	}
	if ruling := judge(cfg, a); ruling.Verdict.Stricter(a.cleared()) {
		return g.divert(ctx, tx, a, ruling)
	}
	if a.DecidedBy == byWindow && a.missedWindow(tx.Now()) {
		return g.reschedule(ctx, tx, a)
	}
	local, err := g.localTool(ctx, a)
	if err != nil {
		return err
	}
	return g.start(ctx, tx, a, job, local)
}

// bar closes an action that no approval can run any more.
func (g *Gate) bar(ctx context.Context, tx *store.Tx, cfg *config.Config, a *Action) (barred bool, err error) {
	why, err := trespass(ctx, tx, a.Payload)
	if err != nil {
		return false, err
	}
	if !cfg.Allows(a.Agent, a.Tool) {
		why = a.Agent + " no longer has this tool"
	}
	if why != "" {
		return true, g.finish(ctx, tx, a, tool.Result{Text: "Not run: " + why + ".", Failed: true}, Failed)
	}
	a.Class = cfg.ClassOf(a.Tool)
	if ruling := judge(cfg, a); ruling.Verdict == config.Never {
		return true, g.divert(ctx, tx, a, ruling)
	}
	return false, nil
}

// Execute makes a claimed action's call, and records what came of it.
func (g *Gate) Execute(ctx context.Context, a *Action) error {
	result, outcome, err := g.call(ctx, a)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	for range recordTries {
		if err = g.record(ctx, a, result, outcome); err == nil {
			break
		}
		time.Sleep(recordPause)
	}
	return err
}

var errReclaimed = errors.New("the claim was taken back")

// record commits a call's outcome, and brings the action up to date.
func (g *Gate) record(ctx context.Context, a *Action, result tool.Result, outcome Outcome) error {
	recorded := *a
	recorded.claimedAt = time.Time{}
	err := g.db.Write(ctx, func(tx *store.Tx) error {
		err := tx.Require(ctx, errReclaimed, `SELECT stage = 'claimed' AND job_id = $2 FROM actions WHERE id = $1`, a.ID, a.Job)
		if err != nil {
			return err
		}
		return g.finish(ctx, tx, &recorded, result, outcome)
	})
	if errors.Is(err, errReclaimed) { // we were given up for dead, but the truth still replaces "unknown"
		err = g.db.Write(ctx, func(tx *store.Tx) (err error) {
			if recorded, err = Get(ctx, tx, a.ID); err != nil || recorded.Job != a.Job || recorded.Outcome != Unknown || outcome == Unknown {
				return err
			}
			return g.finish(ctx, tx, &recorded, result, outcome)
		})
	}
	if err == nil {
		*a = recorded
	}
	return err
}

// call returns an error only if the call should be left to [Gate.Recover].
func (g *Gate) call(ctx context.Context, a *Action) (tool.Result, Outcome, error) {
	t, err := g.tools.Tool(ctx, a.Agent, a.Tool)
	if err != nil {
		return g.failure(ctx, a, fmt.Errorf("%w: %w", tool.ErrNoEffect, err))
	}
	if time.Since(a.claimedAt) > freshClaim {
		current, err := Get(ctx, g.db, a.ID)
		if err != nil || current.Stage != claimed || current.Job != a.Job {
			return g.failure(ctx, a, fmt.Errorf("%w: the office could not confirm that the call was still its to make", tool.ErrNoEffect))
		}
	}
	result, err := t.Run(ctx, g.callOf(a))
	if err != nil {
		return g.failure(ctx, a, err)
	}
	return result, outcomeOf(result), nil
}

func (g *Gate) failure(ctx context.Context, a *Action, cause error) (tool.Result, Outcome, error) {
	result := tool.Result{Text: "It failed: " + cause.Error(), Failed: true, Outside: g.InErrors(a.Tool)}
	switch {
	case a.Class == config.Read:
		return result, Failed, ctx.Err()
	case errors.Is(cause, tool.ErrNoEffect):
		return result, Failed, nil
	}
	result.Text = unknownAnswer(cause.Error())
	return result, Unknown, nil
}

func unknownAnswer(cause string) string {
	return fmt.Sprintf("The outcome is unknown (%s). It may or may not have happened. The owner will check; do not call it again.", cause)
}

func outcomeOf(result tool.Result) Outcome {
	if result.Failed {
		return Failed
	}
	return Done
}

// Recover deals with the claims of a job whose earlier attempt ended without recording them.
func (g *Gate) Recover(ctx context.Context, tx *store.Tx, job int64) error {
	return each(ctx, tx, func(a *Action) error { return g.interrupt(ctx, tx, a) }, `stage = 'claimed' AND job_id = $1`, job)
}

func (g *Gate) interrupt(ctx context.Context, tx *store.Tx, a *Action) error {
	if a.Class != config.Read {
		result := tool.Result{Text: unknownAnswer("the office stopped during the call"), Failed: true}
		return cmp.Or(g.finish(ctx, tx, a, result, Unknown), a.wakeRun(ctx, tx)) // the run may no longer be this job's
	}
	a.Stage = ready
	if err := a.save(ctx, tx); err != nil {
		return err
	}
	return a.enqueue(ctx, tx)
}
