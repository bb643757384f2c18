package run

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/store"
	"office/internal/text"
	"office/internal/tool"
)

// Transcript is all that a run was given and all that it did. It only grows.
type Transcript struct {
	Run     Run
	Opening []Part // empty until the first step
	Tools   []llm.Tool
	Steps   []Step
}

// Part is a piece of the prompt that a run began with.
type Part struct {
	Role   llm.Role    `json:"role" enum:"system,user,assistant"`
	Source tool.Source `json:"source"`
	Text   string      `json:"text"`
}

const system llm.Role = "system"

// Step is one turn of the model, with its calls.
type Step struct {
	Run       int64      `db:"run_id"     json:"-"`
	Number    int        `db:"step"       json:"step"`
	Model     string     `db:"model"      json:"model"`
	StartedAt store.Time `db:"started_at" json:"started_at"`
	EndedAt   store.Time `db:"ended_at"   json:"ended_at"`
	llm.Usage `json:"tokens"`
	Cost      budget.Money `db:"cost" json:"cost_usd"`
	Text      string       `db:"text" json:"text"`

	// Correction is what the model was told when its turn could not be used.
	Correction string `db:"correction" json:"correction,omitempty"`

	// Verdicts are the checker's, on a step that gave a result.
	Verdicts store.Slice[board.Verdict] `db:"verdicts" json:"verdicts,omitempty"`

	Raw     store.JSON    `db:"raw" json:"-"`
	Actions []gate.Action `db:"-"   json:"-"`
}

// Read returns a run's transcript.
func Read(ctx context.Context, q store.Querier, id int64) (Transcript, error) {
	run, err := Get(ctx, q, id)
	if err != nil {
		return Transcript{}, err
	}
	return load(ctx, q, run)
}

func load(ctx context.Context, q store.Querier, run Run) (Transcript, error) {
	t := Transcript{Run: run}
	var opening struct {
		Parts store.Slice[Part]
		Tools store.Slice[llm.Tool]
	}
	err := q.Get(ctx, &opening, `SELECT parts, tools FROM openings JOIN toolsets ON hash = toolset WHERE run_id = $1`, run.ID)
	if errors.Is(err, store.ErrNotFound) {
		return t, nil
	}
	if err != nil {
		return t, err
	}
	t.Opening, t.Tools = opening.Parts, opening.Tools
	if err := q.Select(ctx, &t.Steps, `SELECT * FROM steps WHERE run_id = $1 ORDER BY step`, run.ID); err != nil {
		return t, err
	}
	actions, err := gate.OfRun(ctx, q, run.ID)
	for _, action := range actions {
		if action.Step <= len(t.Steps) { // outside a write, the run may have moved on meanwhile
			step := &t.Steps[action.Step-1]
			step.Actions = append(step.Actions, action)
		}
	}
	return t, err
}

func (t *Transcript) saveOpening(ctx context.Context, tx *store.Tx) error {
	tools, err := json.Marshal(t.Tools)
	if err != nil {
		return err
	}
	hash := text.Digest(string(tools))
	if err := tx.Queue(ctx, `INSERT INTO toolsets (hash, tools) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash, string(tools)); err != nil {
		return err
	}
	return tx.Queue(ctx, `INSERT INTO openings (run_id, toolset, parts) VALUES ($1, $2, $3)
		ON CONFLICT (run_id) DO UPDATE SET toolset = excluded.toolset`, t.Run.ID, hash, store.Slice[Part](t.Opening))
}

func (t *Transcript) append(ctx context.Context, tx *store.Tx, step Step) error {
	step.Run, step.Number = t.Run.ID, len(t.Steps)+1
	if step.Number == 1 {
		if err := t.saveOpening(ctx, tx); err != nil {
			return err
		}
	}
	t.Steps = append(t.Steps, step)
	t.Run.Tokens += step.Total()
	return tx.SaveLater(ctx, nil, `INSERT INTO steps (run_id, step, model, started_at, ended_at,
			input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost, correction, text, raw)
		VALUES (:run_id, :step, :model, :started_at, :ended_at,
			:input_tokens, :output_tokens, :cache_read_tokens, :cache_write_tokens, :cost, :correction, :text, :raw)
		ON CONFLICT DO NOTHING`, step) // a conflict means a lost lease, which saving the run finds
}

// lastActions returns the calls of the latest step, which the caller may update.
func (t *Transcript) lastActions() []gate.Action {
	if len(t.Steps) == 0 {
		return nil
	}
	return t.Steps[len(t.Steps)-1].Actions
}

func (t *Transcript) answered() bool {
	return !slices.ContainsFunc(t.lastActions(), func(a gate.Action) bool { return !a.Answered })
}

// Actions yields every call of the run, in order.
func (t *Transcript) Actions(yield func(*gate.Action) bool) {
	for _, step := range t.Steps {
		for i := range step.Actions {
			if !yield(&step.Actions[i]) {
				return
			}
		}
	}
}
