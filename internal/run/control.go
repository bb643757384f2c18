package run

import (
	"context"
	"slices"

	"office/internal/board"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/store"
)

const cancelledByOwner = "The owner cancelled it."

// Cancel stops a run, its card, and the unfinished work that it handed out. A call
// that is already under way finishes, and is recorded.
func (e *Engine) Cancel(ctx context.Context, tx *store.Tx, id int64) (Run, error) {
	run, err := Get(ctx, tx, id)
	switch {
	case err != nil:
		return run, err
	case run.Status.Ended():
		return run, store.Errorf(store.ErrConflict, "run %d has already ended: it is %s", id, run.Status)
	case run.Card != 0:
		if _, err := e.CancelCard(ctx, tx, run.Card); err != nil {
			return run, err
		}
		return Get(ctx, tx, id)
	}
	if err := e.halt(ctx, tx, &run); err != nil {
		return run, err
	}
	handedOut, err := board.OfGoal(ctx, tx, run.Goal)
	if err != nil {
		return run, err
	}
	return run, e.cancelUnfinished(ctx, tx, handedOut)
}

// CancelCard cancels a card, its run, its actions that wait, and the unfinished cards under it.
func (e *Engine) CancelCard(ctx context.Context, tx *store.Tx, id int64) (board.Card, error) {
	card, err := board.Get(ctx, tx, id)
	if err != nil {
		return card, err
	}
	if card.Status == board.Doing {
		run, err := Get(ctx, tx, card.Run)
		if err != nil {
			return card, err
		}
		if err := e.halt(ctx, tx, &run); err != nil {
			return card, err
		}
	}
	if err := card.Cancel(ctx, tx, cancelledByOwner); err != nil {
		return card, err
	}
	runs, err := List(ctx, tx, Filter{Card: id}, store.Page{Limit: store.MaxLimit})
	for i := 0; err == nil && i < len(runs); i++ { // one that has ended may have left an action scheduled
		err = gate.Withdraw(ctx, tx, runs[i].ID)
	}
	if err != nil {
		return card, err
	}
	return card, e.cancelUnder(ctx, tx, id)
}

func (e *Engine) cancelUnder(ctx context.Context, tx *store.Tx, parent int64) error {
	children, err := board.Children(ctx, tx, parent)
	if err != nil {
		return err
	}
	return e.cancelUnfinished(ctx, tx, children)
}

// cancelUnfinished leaves results to be reviewed, and the owner's own cards.
func (e *Engine) cancelUnfinished(ctx context.Context, tx *store.Tx, cards []board.Card) error {
	for _, stale := range cards {
		card, err := board.Get(ctx, tx, stale.ID)
		switch {
		case err != nil, card.Status == board.Cancelled, card.Assignee == config.Owner:
		case card.Status.Delivered(): // it may have handed out work without waiting for it
			err = e.cancelUnder(ctx, tx, card.ID)
		default:
			_, err = e.CancelCard(ctx, tx, card.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) halt(ctx context.Context, tx *store.Tx, run *Run) error {
	run.seize(0)
	run.become(tx, Cancelled, "", "")
	if w, ok := e.working.Load(run.ID); ok {
		tx.OnCommit(w.(*worker).abandon)
	}
	if err := run.overwrite(ctx, tx); err != nil {
		return err
	}
	if err := board.Mark(ctx, tx, run.Card, run.Outside); err != nil {
		return err
	}
	if err := board.WithdrawQuestions(ctx, tx, run.ID); err != nil {
		return err
	}
	return gate.Withdraw(ctx, tx, run.ID)
}

// Retry resumes a failed or cancelled run from its last step, so nothing that it
// did is done again. The guards count afresh.
func (e *Engine) Retry(ctx context.Context, tx *store.Tx, id int64) (Run, error) {
	run, err := Get(ctx, tx, id)
	if err != nil {
		return run, err
	}
	if run.Status != Failed && run.Status != Cancelled {
		return run, store.Errorf(store.ErrConflict, "run %d is %s; only a failed or cancelled run can be retried", id, run.Status)
	}
	if run.Pruned {
		return run, store.Errorf(store.ErrConflict, "run %d cannot be retried, as its transcript was pruned (retention); ask for the work afresh", id)
	}
	if run.Card != 0 {
		card, err := board.Get(ctx, tx, run.Card)
		if err != nil {
			return run, err
		}
		if !resumes(run, card) {
			return run, store.Errorf(store.ErrConflict, "%s has moved on since run %d; retry the card", card, id)
		}
		if err := card.Start(ctx, tx, run.ID, run.Goal); err != nil {
			return run, err
		}
	}
	if err := tx.Get(ctx, &run.RetriedFrom, `SELECT COUNT(*) FROM steps WHERE run_id = $1`, id); err != nil {
		return run, err
	}
	run.Error, run.Retries = "", 0
	return run, run.requeue(ctx, tx)
}

// RetryCard gets a blocked or cancelled card going again: its run if that can be
// resumed and has had all that the owner says on the card, or else a new one.
func (e *Engine) RetryCard(ctx context.Context, tx *store.Tx, id int64) (board.Card, error) {
	card, err := board.Get(ctx, tx, id)
	if err != nil {
		return card, err
	}
	var run Run
	if card.Run != 0 {
		if run, err = Get(ctx, tx, card.Run); err != nil {
			return card, err
		}
	}
	behind, err := e.behind(ctx, tx, run, card)
	if err != nil {
		return card, err
	}
	if behind || run.Pruned || !resumes(run, card) {
		err := card.Reopen(ctx, tx)
		return card, err
	}
	if _, err := e.Retry(ctx, tx, run.ID); err != nil {
		return card, err
	}
	return board.Get(ctx, tx, id)
}

// behind reports whether the owner has changed a card, or commented on it, since its run began.
func (e *Engine) behind(ctx context.Context, q store.Querier, run Run, card board.Card) (bool, error) {
	t, err := load(ctx, q, run)
	if err != nil || len(t.Opening) == 0 {
		return false, err
	}
	comments, err := board.Comments(ctx, q, card.ID)
	unread := func(words string) bool {
		words = store.Text(e.parts.Config().Redact(words))
		return words != "" && !slices.ContainsFunc(t.Opening, func(part Part) bool { return part.Text == words })
	}
	return unread(cardBrief(card)) || unread(remarks(comments)), err
}

// resumes reports whether a card is stuck because this run stopped.
func resumes(run Run, card board.Card) bool {
	return (run.Status == Failed || run.Status == Cancelled) &&
		card.Run == run.ID && card.Assignee == run.Agent && card.CanReopen()
}

// Resume ends a pause, and starts all that it held back.
func (e *Engine) Resume(ctx context.Context, tx *store.Tx) error {
	if err := gate.Resume(ctx, tx); err != nil {
		return err
	}
	if err := startCatchingUp(ctx, tx); err != nil {
		return err
	}
	if err := wake(ctx, tx, `status = 'waiting' AND waiting_for = 'resume' ORDER BY priority, id`); err != nil {
		return err
	}
	cards, err := board.CountReady(ctx, tx)
	for ; err == nil && cards > 0; cards-- {
		err = tx.Enqueue(ctx, store.Advance{})
	}
	return err
}
