package desk

import (
	"context"

	"office/internal/eval"
	"office/internal/rehearse"
	"office/internal/store"
)

// ModelTrial is the latest evaluation or rehearsal that this node ran in the background.
// One that has ended has a report or a problem.
type ModelTrial struct {
	Running    bool
	Progress   string
	Evaluation *eval.Report
	Rehearsal  *rehearse.Report
	Problem    string
}

// trials is one trial at a time.
type trials struct {
	background
	busy   bool // from the request on; latest changes only once the trial has begun
	latest ModelTrial
}

// ModelTrial returns how the latest trial stands.
func (d *Desk) ModelTrial() ModelTrial {
	d.trials.mu.Lock()
	defer d.trials.mu.Unlock()
	return d.trials.latest
}

// StartEvaluation is [Desk.Evaluate], but returns once the work has begun. [Desk.ModelTrial] has the rest.
func (d *Desk) StartEvaluation(ctx context.Context, request eval.Request) error {
	return d.startTrial(ctx, func(ctx context.Context, progress func(string)) (ModelTrial, error) {
		report, err := d.evaluate(ctx, request, progress)
		return ModelTrial{Evaluation: &report}, err
	})
}

// StartRehearsal is [Desk.Rehearse], but returns once the work has begun. [Desk.ModelTrial] has the rest.
func (d *Desk) StartRehearsal(ctx context.Context, request rehearse.Request) error {
	return d.startTrial(ctx, func(ctx context.Context, progress func(string)) (ModelTrial, error) {
		report, err := d.rehearse(ctx, request, progress)
		return ModelTrial{Rehearsal: &report}, err
	})
}

// startTrial waits for the first word of progress, which comes before any model call. An
// error before that is a refusal: it goes to the caller, and the last result stays.
func (d *Desk) startTrial(ctx context.Context, try func(context.Context, func(string)) (ModelTrial, error)) error {
	all, answer := &d.trials, make(chan error, 1)
	all.mu.Lock()
	if all.busy {
		all.mu.Unlock()
		return store.Errorf(store.ErrConflict, "a model is being tried already: wait for that to end")
	}
	all.busy = true
	all.start(ctx, func(ctx context.Context) {
		begun := false
		ended, err := try(ctx, func(line string) {
			all.mu.Lock()
			defer all.mu.Unlock()
			all.latest = ModelTrial{Running: true, Progress: line}
			d.trialProgress(line)
			if !begun {
				begun = true
				answer <- nil
			}
		})
		all.mu.Lock()
		defer all.mu.Unlock()
		all.busy = false
		if !begun {
			answer <- err
			return
		}
		if all.latest = ended; err != nil {
			all.latest = ModelTrial{Problem: d.Config().Redact(err.Error())}
		}
		d.parts.DB.Publish(store.Event{Kind: store.TrialEvent, Status: "ended"})
	})
	all.mu.Unlock()
	return <-answer
}
