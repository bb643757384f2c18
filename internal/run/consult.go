package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/store"
	"office/internal/text"
)

// ErrPaused is why no model is called outside a run while the office is paused.
var ErrPaused = errors.New("the office is paused")

// Consultation is one question to a model, with no tools and no transcript.
type Consultation struct {
	budget.Call // who pays, and which model
	System      string
	Text        string          // cut to fit
	Schema      json.RawMessage // for the answer, if the server will enforce one

	run *Run // that it is part of, if any
}

// Consult asks a model, or failing that its fallback, in its line and within the budget.
// It never parks: any error means that the caller must do without the answer.
func (e *Engine) Consult(ctx context.Context, c Consultation) (string, error) {
	answer, err := e.consult(ctx, c)
	if _, failed := errors.AsType[*llm.Error](err); failed && c.Model.Fallback != "" {
		c.Model = e.parts.Config().Models[c.Model.Fallback]
		return e.consult(ctx, c)
	}
	return answer, err
}

func (e *Engine) consult(ctx context.Context, c Consultation) (string, error) {
	cfg := e.parts.Config()
	question := text.Cut(cfg.Redact(c.Text), promptRoom(c.Model, 0)-len(c.System))
	reply, err := e.call(ctx, c.Call, c.run, llm.Request{
		System: cfg.Redact(c.System), Messages: []llm.Message{{Role: llm.User, Text: question}}, Schema: c.Schema,
	})
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Fault == llm.Permanent && c.Schema != nil {
		c.Schema = nil // not every server takes one
		return e.consult(ctx, c)
	}
	if err == nil && reply.Stop != llm.Finished {
		err = fmt.Errorf("the model's reply was %s", reply.Stop)
	}
	return reply.Text, err
}

// Call makes one model call that is no run's turn, in the model's line and within the
// budget. Besides the model's own errors, it returns [ErrPaused] or a [*budget.ShortError].
// The reply's usage is what was booked.
func (e *Engine) Call(ctx context.Context, call budget.Call, request llm.Request) (llm.Reply, error) {
	request.Run = 0
	return e.call(ctx, call, nil, request)
}

// call counts the cost as a run's, if it is given one.
func (e *Engine) call(ctx context.Context, call budget.Call, run *Run, request llm.Request) (llm.Reply, error) {
	run = cmp.Or(run, &Run{Priority: board.Normal})
	place := e.lines.join(call.Model, run.Priority, run.ID)
	defer place.leave()
	if err := place.wait(ctx); err != nil {
		return llm.Reply{}, err
	}
	db, ledger, size := e.parts.DB, e.parts.Ledger, Size(request)

	reservation, err := ledger.Hold(ctx, call, size, func(tx *store.Tx, r budget.Reservation) error {
		if paused, err := gate.Paused(ctx, tx); paused {
			return cmp.Or(err, ErrPaused)
		}
		return run.charge(ctx, tx, r.Amount)
	})
	if err != nil {
		return llm.Reply{}, err
	}
	reply, failure := e.parts.Models(call.Model).Complete(ctx, request)
	if failure == nil {
		reply.Usage = usageOf(reply, size)
		run.Tokens += reply.Usage.Total()
	}
	ctx = context.WithoutCancel(ctx)
	err = db.Write(ctx, func(tx *store.Tx) error {
		if failure != nil {
			return e.release(ctx, tx, run, reservation, failure)
		}
		cost, err := ledger.Settle(ctx, tx, reservation, reply.Usage)
		return cmp.Or(err, run.charge(ctx, tx, cost-reservation.Amount))
	})
	return reply, errors.Join(failure, err)
}

// release gives back the reservation of a failed call, if that certainly cost nothing.
func (e *Engine) release(ctx context.Context, tx *store.Tx, run *Run, reservation budget.Reservation, cause error) error {
	if failure, answered := errors.AsType[*llm.Error](cause); !answered || failure.MaybeBilled {
		return nil
	}
	return errors.Join(e.parts.Ledger.Release(ctx, tx, reservation), run.charge(ctx, tx, -reservation.Amount))
}
