package desk

import (
	"context"
	"errors"
	"time"

	"office/internal/config"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
)

// Ask gives a message to an agent. It is on disk when Ask returns.
func (d *Desk) Ask(ctx context.Context, message run.Message) (run.Run, error) {
	if err := d.Reload(ctx); err != nil { // the owner may have edited a role a moment ago
		return run.Run{}, err
	}
	message.Business = config.BusinessKey(message.Business)
	started, err := write(ctx, d, func(tx *store.Tx) (run.Run, error) { return d.parts.Engine.Submit(ctx, tx, message) })
	if errors.Is(err, store.ErrTooMany) {
		hour := d.Now().Truncate(time.Hour).String()
		err = errors.Join(err, notice.AlertOnce(ctx, d.parts.DB, "rate:"+message.Trigger, hour, "Requests are being turned away: "+err.Error()+"."))
	}
	return started, err
}

// Runs returns runs, newest first.
func (d *Desk) Runs(ctx context.Context, filter run.Filter, page store.Page) ([]run.Run, error) {
	return run.List(ctx, d.parts.DB, filter, page)
}

// Run returns a run.
func (d *Desk) Run(ctx context.Context, id int64) (run.Run, error) {
	return run.Get(ctx, d.parts.DB, id)
}

// CancelRun stops a run and the unfinished work that it handed out.
func (d *Desk) CancelRun(ctx context.Context, id int64) (run.Run, error) {
	return write(ctx, d, func(tx *store.Tx) (run.Run, error) { return d.parts.Engine.Cancel(ctx, tx, id) })
}

// RetryRun resumes a failed or cancelled run from its last step.
func (d *Desk) RetryRun(ctx context.Context, id int64) (run.Run, error) {
	return write(ctx, d, func(tx *store.Tx) (run.Run, error) { return d.parts.Engine.Retry(ctx, tx, id) })
}

// Entry is one event in a run. It has the field that its Kind names.
type Entry struct {
	Kind   string       `json:"kind" enum:"prompt,tools,turn,action"`
	Prompt *run.Part    `json:"prompt,omitempty"`
	Tools  []llm.Tool   `json:"tools,omitempty"`
	Turn   *run.Step    `json:"turn,omitempty"`
	Action *gate.Action `json:"action,omitempty"`
	Answer string       `json:"answer,omitempty" doc:"What the model was told of the action."`
}

// Transcript returns a run step by step.
func (d *Desk) Transcript(ctx context.Context, id int64) ([]Entry, error) {
	t, err := run.Read(ctx, d.parts.DB, id)
	entries := []Entry{}
	for _, part := range t.Opening {
		entries = append(entries, Entry{Kind: "prompt", Prompt: &part})
	}
	if len(t.Tools) > 0 {
		entries = append(entries, Entry{Kind: "tools", Tools: t.Tools})
	}
	for _, step := range t.Steps {
		entries = append(entries, Entry{Kind: "turn", Turn: &step})
		for _, action := range step.Actions {
			entries = append(entries, Entry{Kind: "action", Action: &action, Answer: action.Answer})
		}
	}
	return entries, err
}
