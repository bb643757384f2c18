package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/store"
)

// objection is why a reply cannot be used.
type objection struct {
	correction string // for the model, if it may try again
	reason     string // for the owner, if it may not
}

// maxCorrections is how many replies running are sent back before the run fails.
const maxCorrections = 2

// record commits a reply with all that follows from it: its calls, or the run's end.
func (w *worker) record(ctx context.Context, reservation budget.Reservation, step Step, reply llm.Reply) error {
	objection, err := w.object(ctx, reservation.Model, &reply)
	if err != nil {
		return err
	}
	step.Text = store.Text(reply.Text)
	if objection == nil {
		step.Raw = store.JSON(reply.Raw)
	} else {
		step.Correction = cmp.Or(objection.correction, "That turn could not be used. Try it again.")
	}
	books := func(tx *store.Tx) (err error) {
		if step.Cost, err = w.Ledger.Settle(ctx, tx, reservation, step.Usage); err != nil {
			return err
		}
		return w.Run.charge(ctx, tx, step.Cost-reservation.Amount)
	}
	return w.pay(ctx, books, func(tx *store.Tx) error {
		w.Run.Retries = 0
		if err := w.append(ctx, tx, step); err != nil {
			return err
		}
		switch {
		case objection == nil && len(reply.Calls) > 0:
			return w.submit(ctx, tx, reply.Calls)
		case objection == nil && w.needsCheck():
			return nil
		case objection == nil:
			return w.conclude(ctx, tx, step.Text, checked{})
		case objection.correction == "":
			return w.fail(ctx, tx, objection.reason)
		case w.corrections()%(maxCorrections+1) == 0: // a fallback gets as many tries
			return w.modelFailed(ctx, tx, &llm.Error{Message: objection.reason})
		default:
			return w.saveOpening(ctx, tx) // a tool may have been mended
		}
	})
}

func (w *worker) object(ctx context.Context, model config.Model, reply *llm.Reply) (*objection, error) {
	if broken := w.recognise(model, reply); broken != nil {
		return broken, nil
	}
	switch {
	case reply.Stop == llm.Declined:
		return &objection{reason: "The model declined the task."}, nil
	case reply.Stop == llm.CutOff:
		return &objection{
			correction: "Your reply was cut off, and none of it was used. Give it again, whole and shorter.",
			reason:     "The model's replies were cut off before their end. Raise its max_output, or ask for less at once.",
		}, nil
	case len(reply.Calls) > 0:
		return w.mend(ctx, reply.Calls), nil
	case strings.TrimSpace(reply.Text) == "":
		return &objection{
			correction: "Your reply was empty. Use a tool, or give your result.",
			reason:     "The model's replies were empty.",
		}, nil
	}
	return w.checkResearch(ctx)
}

// submit hands a turn's calls to the gate. If none is ours to make, the run parks
// in the same write.
func (w *worker) submit(ctx context.Context, tx *store.Tx, calls []llm.Call) (err error) {
	step := &w.Steps[len(w.Steps)-1]
	step.Actions, err = w.Gate.Submit(ctx, tx, gate.Turn{
		Caller: w.Run.caller(), Step: step.Number, Job: w.Run.Job, Calls: calls, Offered: w.Tools, Given: w.given,
	})
	switch {
	case err != nil || slices.ContainsFunc(step.Actions, func(a gate.Action) bool { return a.Claimed() }):
		return err
	case slices.ContainsFunc(step.Actions, func(a gate.Action) bool { return !a.Answered && !a.Open() }):
		return w.collect(ctx, tx) // what it awaits may be there already
	}
	w.parkIfWaiting(tx)
	return nil
}

// given returns the run's opening and its goal's, as evidence of where a value came from.
func (w *worker) given(ctx context.Context, q store.Querier) ([]gate.Evidence, error) {
	parts := slices.Clone(w.Opening)
	if w.Run.Goal != w.Run.ID {
		var goal store.Slice[Part]
		if err := q.Get(ctx, &goal, `SELECT parts FROM openings WHERE run_id = $1`, w.Run.Goal); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		parts = append(parts, goal...)
	}
	evidence := make([]gate.Evidence, len(parts))
	for i, part := range parts {
		evidence[i] = gate.Evidence{Source: part.Source, Text: part.Text}
	}
	return evidence, nil
}
