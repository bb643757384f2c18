package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"office/internal/board"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/notice"
	"office/internal/store"
	"office/internal/text"
)

// worker is one job's hold on one run. After any error its memory may be ahead of
// the database, so it is thrown away and the job starts over.
type worker struct {
	*Engine
	Parts
	Transcript

	place   *place     // in the model's line
	client  llm.Client // the last one used
	squeeze int        // times that the model has said that the prompt is too long

	schemaFailed bool       // the server refused to hold the model to a schema
	setback      *llm.Error // why the run has turned to its fallback

	wanted  context.Context // ends when the owner cancels the run
	abandon context.CancelFunc
}

// errLost says that the run was cancelled, or given to another job.
var errLost = errors.New("the run has changed hands")

func (w *worker) holdsRun() bool { return w.Run.Job != 0 }

func (w *worker) work(ctx context.Context) error {
	if !w.holdsRun() {
		return nil
	}
	w.wanted, w.abandon = context.WithCancel(ctx)
	defer w.abandon()
	w.working.Store(w.Run.ID, w)
	defer w.working.CompareAndDelete(w.Run.ID, w)

	for w.holdsRun() {
		err := w.turn(ctx)
		if err == nil && !w.answered() && w.holdsRun() {
			err = w.act(ctx)
		}
		switch {
		case errors.Is(err, errLost): // if it was retried meanwhile, it may have parked on a call of ours
			return w.DB.Write(ctx, func(tx *store.Tx) error { return tx.Enqueue(ctx, store.Advance{Run: w.Run.ID}) })
		case err != nil:
			return err
		}
	}
	return nil
}

func (w *worker) letGo() {
	w.place.leave()
	w.use(nil)
}

// use makes a client the run's, and frees what the one before kept for it.
func (w *worker) use(client llm.Client) {
	if releaser, ok := w.client.(llm.Releaser); ok && client != w.client {
		releaser.Release(w.Run.ID)
	}
	w.client = client
}

// write commits a change together with the run's row, if the run is still ours.
func (w *worker) write(ctx context.Context, change func(*store.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	err := w.DB.Write(ctx, func(tx *store.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return w.Run.save(ctx, tx)
	})
	if err != nil {
		if now, unknown := Get(ctx, w.DB, w.Run.ID); unknown == nil && now.Lease != w.Run.Lease {
			return errLost
		}
	}
	return err
}

// act makes the calls that the turn claimed, all at once, and parks if others still wait.
func (w *worker) act(ctx context.Context) (err error) {
	var calls errgroup.Group
	actions := w.lastActions()
	for i := range actions {
		switch a := &actions[i]; {
		case !a.Claimed():
		case i < len(actions)-1:
			calls.Go(func() error { return w.Gate.Execute(ctx, a) })
		default: // so that the usual turn, of one call, needs no goroutine
			err = w.Gate.Execute(ctx, a)
		}
	}
	if err = cmp.Or(err, calls.Wait()); err != nil {
		return err
	}
	if w.answered() {
		w.takeMark()
		return nil
	}
	return w.write(ctx, func(tx *store.Tx) error { return w.collect(ctx, tx) })
}

// collect takes the answers that have come, and parks the run if one has not.
func (w *worker) collect(ctx context.Context, tx *store.Tx) error {
	if err := w.Gate.Collect(ctx, tx, w.lastActions()); err != nil {
		return err
	}
	w.parkIfWaiting(tx)
	return nil
}

func (w *worker) parkIfWaiting(tx *store.Tx) {
	w.takeMark()
	waiting := slices.DeleteFunc(slices.Clone(w.lastActions()), func(a gate.Action) bool { return a.Answered })
	switch {
	case len(waiting) == 0:
	case slices.ContainsFunc(waiting, func(a gate.Action) bool { return a.Open() }):
		w.Run.become(tx, Waiting, ForApproval, "It waits for your approval.")
	case slices.ContainsFunc(waiting, func(a gate.Action) bool { return a.Tool == "ask_owner" }):
		w.Run.become(tx, Waiting, ForAnswer, "It waits for your answer.")
	case gate.HandsOn(waiting[0].Tool):
		w.Run.become(tx, Waiting, ForCards, "It waits for the work that it handed out.")
	default:
		w.Run.become(tx, Waiting, ForAction, fmt.Sprintf("It waits for %s.", waiting[0].Label()))
	}
}

// takeMark marks the run with any outside text in the answers that it is about to read.
func (w *worker) takeMark() {
	for _, action := range w.lastActions() {
		w.Run.Outside = cmp.Or(w.Run.Outside, action.Brings)
	}
}

// fail ends the run, with an earlier result if it has one.
func (w *worker) fail(ctx context.Context, tx *store.Tx, reason string) error {
	if delivered, err := w.salvage(ctx, tx, w.Config().Redact(reason)); delivered {
		return err
	}
	return w.failOutright(ctx, tx, reason)
}

// failOutright ends the run, and says why to whoever waits for it.
func (w *worker) failOutright(ctx context.Context, tx *store.Tx, reason string) error {
	w.Run.Error = w.Config().Redact(reason)
	w.Run.become(tx, Failed, "", "")
	if w.Run.Card == 0 {
		news := fmt.Sprintf("%s could not finish “%s” (run %d). %s", w.Run.Agent, text.Line(w.Run.Input, 60), w.Run.ID, w.Run.Error)
		return notice.Tell(ctx, tx, notice.Notice{Kind: notice.RunFailed, Subject: w.Run.ID, Agent: w.Run.Agent, Text: news})
	}
	if err := board.Mark(ctx, tx, w.Run.Card, w.Run.Outside); err != nil {
		return err
	}
	card, err := board.Get(ctx, tx, w.Run.Card)
	if err != nil {
		return err
	}
	if err := board.Log(ctx, tx, card.ID, w.Run.Agent, fmt.Sprintf("Run %d failed. %s", w.Run.ID, w.Run.Error)); err != nil {
		return err
	}
	return card.Block(ctx, tx, w.Run.Error)
}

func (w *worker) giveUp(ctx context.Context, reason string) error {
	return w.write(ctx, func(tx *store.Tx) error { return w.fail(ctx, tx, reason) })
}
