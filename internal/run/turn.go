package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/store"
)

const (
	firstRetry = time.Second
	lastRetry  = time.Minute

	// maxSqueezes is how often a prompt is shortened on the model's word.
	maxSqueezes = 4
)

// turn asks the model once and records its reply, or parks or fails the run.
func (w *worker) turn(ctx context.Context) error {
	// Waiting ends early if the run is cancelled or the office stops.
	patience, end := context.WithCancel(w.wanted)
	defer end()
	defer context.AfterFunc(w.stopping, end)()

	if w.awaitsCheck() {
		return w.check(ctx, patience)
	}
	if reason := w.overrun(w.Config()); reason != "" {
		return w.giveUp(ctx, reason)
	}
	model, err := w.prepare(patience)
	if w.stopping.Err() != nil || patience.Err() != nil {
		return w.write(ctx, func(tx *store.Tx) error { return w.Run.requeue(ctx, tx) })
	}
	if err != nil {
		return err
	}
	request, size, fits := w.request(model, w.squeeze)
	if !fits {
		tooLong := &llm.Error{Message: fmt.Sprintf("The task does not fit in the context of model %q, which is %d tokens. "+
			"Shorten it, give the agent fewer tools, or raise the model's context.", model.Name, model.Context)}
		return w.write(ctx, func(tx *store.Tx) error { return w.modelFailed(ctx, tx, tooLong) })
	}
	reservation, err := w.admit(ctx, model, size)
	if err != nil || !w.holdsRun() {
		return err
	}
	if reservation.Amount > 0 {
		patience = w.wanted // a call that costs money is worth finishing
	}
	step := Step{Model: model.Model, StartedAt: w.DB.Now()}
	w.use(w.Models(model))
	reply, err := w.client.Complete(patience, request)
	w.place.leave()
	if err != nil {
		return w.stumble(ctx, reservation, err)
	}
	step.EndedAt, step.Usage = w.DB.Now(), usageOf(reply, size)
	return w.record(ctx, reservation, step, reply)
}

// prepare returns the run's model once it is the run's turn to call it.
func (w *worker) prepare(ctx context.Context) (config.Model, error) {
	if len(w.Steps) == 0 {
		// A server that is slow to start must not keep other runs from the model.
		slow := time.AfterFunc(time.Second, w.place.leave)
		w.Tools = w.offer(ctx)
		if !slow.Stop() {
			w.place.leave() // the timer's own call may still be to come
		}
	}
	model := w.model()
	if !w.place.in(model) {
		w.place.leave()
		w.place = w.lines.join(model, w.Run.Priority, w.Run.ID)
	}
	if err := w.place.wait(ctx); err != nil || len(w.Steps) > 0 {
		return model, err
	}
	return model, w.open(ctx, model)
}

// joinLine is called inside a write, so that cards get in line in the order they start.
func (w *worker) joinLine(tx *store.Tx) {
	w.place = w.lines.join(w.model(), w.Run.Priority, w.Run.ID)
	if w.place.first() {
		w.Run.become(tx, Running, "", "")
	} else {
		w.Run.become(tx, Queued, "", "")
	}
}

// admit holds the money for a call, or parks the run.
func (w *worker) admit(ctx context.Context, model config.Model, size int) (r budget.Reservation, err error) {
	call := budget.Call{Goal: w.Run.Goal, Agent: w.Run.Agent, Business: w.Run.Business, Model: model}
	if w.Run.Status == Running && budget.WorstCase(model, size) == 0 {
		if paused, err := gate.Paused(ctx, w.DB.Recent()); err != nil || !paused {
			return w.Ledger.Unreserved(call), err
		}
	}
	err = w.write(ctx, func(tx *store.Tx) error {
		if paused, err := gate.Paused(ctx, tx); paused {
			w.Run.pause(tx)
			return err
		}
		r, err = w.Ledger.Reserve(ctx, tx, call, size)
		if short, ok := errors.AsType[*budget.ShortError](err); ok && w.outage() {
			w.awaitModel(tx, w.setback)
			return nil
		} else if ok {
			w.Run.Needs = short.Needs
			w.Run.become(tx, Waiting, ForBudget, short.Error())
			return nil
		}
		if err != nil {
			return err
		}
		w.Run.become(tx, Running, "", "")
		return w.Run.charge(ctx, tx, r.Amount)
	})
	return r, err
}

// pay commits a change together with the books. The books are kept even if the change is not.
func (w *worker) pay(ctx context.Context, books, change func(*store.Tx) error) error {
	err := w.write(ctx, func(tx *store.Tx) error {
		if err := books(tx); err != nil {
			return err
		}
		return change(tx)
	})
	if err != nil && !errors.Is(err, store.ErrUnavailable) {
		return errors.Join(err, w.DB.Write(context.WithoutCancel(ctx), books))
	}
	return err
}

// stumble deals with a model call that gave no reply.
func (w *worker) stumble(ctx context.Context, reservation budget.Reservation, cause error) error {
	failure, answered := errors.AsType[*llm.Error](cause)
	books := func(tx *store.Tx) error { return w.release(ctx, tx, &w.Run, reservation, cause) }
	return w.pay(ctx, books, func(tx *store.Tx) error {
		switch {
		case !answered: // we hung up
			return w.Run.requeue(ctx, tx)
		case failure.Fault == llm.TooLong && w.squeeze < maxSqueezes:
			w.squeeze++
			return nil
		case w.callOtherwise(reservation.Model, failure):
			return nil
		}
		return w.modelFailed(ctx, tx, failure)
	})
}

// maxTokens is more than any model reads or writes in one call.
const maxTokens = 100_000_000

// usageOf estimates the tokens of a reply whose server counted none, or gave counts that
// cannot be, so that the call is never taken as free, nor as a refund.
func usageOf(reply llm.Reply, promptBytes int) llm.Usage {
	u := reply.Usage
	counts := []int{u.Input, u.Output, u.CacheRead, u.CacheWrite}
	if u.Total() > 0 && slices.Min(counts) >= 0 && slices.Max(counts) <= maxTokens {
		return u
	}
	written := len(reply.Text)
	for _, call := range reply.Calls {
		written += len(call.Name) + len(call.Arguments)
	}
	return llm.Usage{Input: promptBytes/bytesPerToken + 1, Output: written/bytesPerToken + 1}
}
