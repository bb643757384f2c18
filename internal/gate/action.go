package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"office/internal/config"
	"office/internal/store"
	"office/internal/tool"
)

// Status is what was decided about an action.
type Status string

// The statuses of an approval: an action that waits, or waited, for the owner.
const (
	Pending   Status = "pending"
	Scheduled Status = "scheduled"
	Approved  Status = "approved"
	Edited    Status = "edited"
	Rejected  Status = "rejected"
	Expired   Status = "expired"
)

// The statuses of every other action.
const (
	Allowed    Status = "allowed"
	Refused    Status = "refused"     // not the agent's tool, or bad arguments
	Repeated   Status = "repeated"    // the run had made this call before
	HandedOver Status = "handed_over" // it became a card for the owner
)

// Outcome is what came of making a call. It is empty, and null in JSON, until then.
type Outcome string

// The outcomes.
const (
	Done    Outcome = "done"
	Failed  Outcome = "failed"
	Unknown Outcome = "unknown"
)

// MarshalJSON implements [json.Marshaler].
func (o Outcome) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}

// Stage is how far an action has got.
type Stage string

const (
	held     Stage = "held"     // for the owner, or until its window
	ready    Stage = "ready"    // cleared, and waiting for its job or the end of a pause
	claimed  Stage = "claimed"  // the call may be under way
	awaiting Stage = "awaiting" // made, and waiting for cards, an answer, or its twin
	closed   Stage = "closed"
)

// byWindow is who decided an action that the owner let run by not stopping it.
const byWindow = "window"

// Action is one tool call.
type Action struct {
	ID       int64        `db:"id"       json:"id"`
	Run      int64        `db:"run_id"   json:"run_id"`
	Goal     int64        `db:"goal_id"  json:"goal_id"`
	Card     int64        `db:"card_id"  json:"card_id,omitempty"`
	Agent    string       `db:"agent"    json:"agent"`
	Business string       `db:"business" json:"business,omitempty"`
	Tool     string       `db:"tool"     json:"tool"`
	Class    config.Class `db:"class"    json:"class"`
	Outside  string       `db:"outside"  json:"outside,omitempty" doc:"The outside text that the run had read."`

	Payload   store.JSON `db:"payload"   json:"payload"   doc:"What runs: the owner's edit, or else what the agent proposed."`
	Arguments store.JSON `db:"arguments" json:"proposed"  doc:"What the agent proposed."`
	Schema    store.JSON `db:"form"      json:"schema,omitempty" doc:"What an edit must satisfy, while the action waits."`

	Origins store.Slice[Origin] `db:"origins" json:"origins"`

	Verdict   config.Verdict `db:"verdict"    json:"verdict,omitempty"`
	Why       string         `db:"why"        json:"why"        doc:"Why the gate gave that verdict."`
	Status    Status         `db:"status"     json:"status"`
	DecidedBy string         `db:"decided_by" json:"decided_by,omitempty" doc:"owner, window, class, tier, or a rule's file and line."`
	Reason    string         `db:"reason"     json:"reason,omitempty"     doc:"The owner's reason."`
	Outcome   Outcome        `db:"outcome"    json:"outcome"    nullable:"true"`
	Receipt   string         `db:"receipt"    json:"receipt,omitempty"    doc:"The start of what the tool said, unless it only read."`

	CreatedAt  store.Time `db:"created_at"  json:"created_at"`
	ExpiresAt  store.Time `db:"expires_at"  json:"expires_at,omitzero"`
	RunsAt     store.Time `db:"runs_at"     json:"runs_at,omitzero" doc:"When a scheduled action runs. Absent until the owner has been told."`
	DecidedAt  store.Time `db:"decided_at"  json:"decided_at,omitzero"`
	FinishedAt store.Time `db:"finished_at" json:"finished_at,omitzero"`
	Doubt      store.Time `db:"doubt"       json:"restored_from,omitzero" doc:"When a backup was made, if the call may have been made since."`

	// The run's side. Once Answered, none of these changes.
	Step     int                      `db:"step"     json:"-"`
	CallID   string                   `db:"call_id"  json:"-"`
	Answered bool                     `db:"answered" json:"-"`
	Answer   string                   `db:"answer"   json:"-"` // what the model is told
	Failed   bool                     `db:"failed"   json:"-"`
	Brings   string                   `db:"brings"   json:"-"` // the outside text in Answer
	Sources  store.Slice[tool.Source] `db:"sources"  json:"-"`

	// The gate's own bookkeeping.
	Edit        store.JSON `db:"edit"        json:"-"`
	Fingerprint string     `db:"fingerprint" json:"-"` // equal for equal calls
	Stage       Stage      `db:"stage"       json:"-"`
	Waited      bool       `db:"waited"      json:"-"`
	Job         int64      `db:"job_id"      json:"-"` // the job that claimed it
	SameAs      int64      `db:"same_as"     json:"-"`
	Notice      int64      `db:"notice_id"   json:"-"`
	WarnAt      store.Time `db:"warn_at"     json:"-"`

	claimedAt time.Time
}

// Open reports whether the owner can still approve, reject or stop the action.
func (a *Action) Open() bool { return a.Status == Pending || a.Status == Scheduled }

// State is the action's outcome, or until it has one, its status.
func (a *Action) State() string { return cmp.Or(string(a.Outcome), string(a.Status)) }

// Claimed reports whether the caller holds the action's claim, and must [Gate.Execute] it.
func (a *Action) Claimed() bool { return !a.claimedAt.IsZero() }

// Outward reports whether the action can be seen from outside the office.
func (a *Action) Outward() bool { return a.Class != config.Read && a.Class != config.Draft }

// Label names the tool for people: "send_email (shop)".
func (a *Action) Label() string {
	if connection, name, ok := config.SplitTool(a.Tool); ok {
		return fmt.Sprintf("%s (%s)", name, connection)
	}
	return a.Tool
}

func (a *Action) String() string { return fmt.Sprintf("%s's %s, action %d,", a.Agent, a.Label(), a.ID) }

const (
	selectActions = `SELECT *, CASE WHEN edit = '' THEN arguments ELSE edit END AS payload FROM actions`

	insertAction = `INSERT INTO actions (run_id, step, goal_id, card_id, agent, business, outside, call_id, tool, fingerprint,
			created_at, arguments, class, verdict, why, status, waited, stage, outcome, job_id, same_as, notice_id, decided_by, decided_at,
			warn_at, expires_at, runs_at, finished_at, answered, failed, brings, reason, origins, sources, receipt, edit, form, answer, doubt)
		VALUES (:run_id, :step, :goal_id, :card_id, :agent, :business, :outside, :call_id, :tool, :fingerprint,
			:created_at, :arguments, :class, :verdict, :why, :status, :waited, :stage, :outcome, :job_id, :same_as, :notice_id, :decided_by, :decided_at,
			:warn_at, :expires_at, :runs_at, :finished_at, :answered, :failed, :brings, :reason, :origins, :sources, :receipt, :edit, :form, :answer, :doubt)
		RETURNING id`

	updateAction = `UPDATE actions SET class = :class, verdict = :verdict, why = :why, status = :status, waited = :waited, stage = :stage,
			outcome = :outcome, job_id = :job_id, notice_id = :notice_id, decided_by = :decided_by, decided_at = :decided_at,
			warn_at = :warn_at, expires_at = :expires_at, runs_at = :runs_at, finished_at = :finished_at, answered = :answered,
			failed = :failed, brings = :brings, reason = :reason, origins = :origins, sources = :sources, receipt = :receipt,
			edit = :edit, form = :form, answer = :answer, doubt = :doubt
		WHERE id = :id`
)

func (a *Action) save(ctx context.Context, tx *store.Tx) error {
	isNew := a.ID == 0
	if err := a.saveLater(ctx, tx); err != nil || !isNew {
		return err
	}
	return tx.Await(ctx)
}

// saveLater leaves a new action's id to come by [store.Tx.Later]. Until it has, the
// action must not be copied or saved again.
func (a *Action) saveLater(ctx context.Context, tx *store.Tx) error {
	if a.Stage == closed && a.Outcome != Unknown && a.Outcome != Failed {
		a.Schema = "" // nobody can edit it any more
	}
	event := store.Event{Kind: store.ActionEvent, Goal: a.Goal, Agent: a.Agent, Status: a.State(), Text: a.Label()}
	if a.Waited {
		event.Kind = store.ApprovalEvent
	}
	if a.ID == 0 {
		tx.PublishNew(&a.ID, event)
		return tx.SaveLater(ctx, &a.ID, insertAction, a)
	}
	event.ID = a.ID
	tx.Publish(event)
	return tx.SaveLater(ctx, nil, updateAction, a)
}

// answer gives the run its answer, unless it has had one.
func (a *Action) answer(result tool.Result) {
	if !a.Answered {
		a.Answered, a.Answer, a.Failed = true, store.Text(result.Text), result.Failed
		a.Brings, a.Sources = result.Outside, result.Sources
	}
}

// drop closes an action whose call will not be made.
func (a *Action) drop(status Status, answer string) {
	a.Status, a.Stage = status, closed
	a.answer(tool.Result{Text: answer, Failed: true})
}

func (a *Action) enqueue(ctx context.Context, tx *store.Tx) error {
	return tx.Enqueue(ctx, store.Advance{Run: a.Run, Action: a.ID})
}

func (a *Action) wakeRun(ctx context.Context, tx *store.Tx) error {
	return tx.Enqueue(ctx, store.Advance{Run: a.Run})
}
