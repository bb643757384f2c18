// Package run is the loop: one agent working one card or one message.
//
// A job carries a run until it ends or parks, and commits each model turn before
// acting on it. A parked run is only rows, so it survives any restart and costs nothing.
package run

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strings"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/config"
	"office/internal/store"
	"office/internal/tool"
)

// Status is how a run stands.
type Status string

// The statuses.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether the run will do nothing more, unless it is retried.
func (s Status) Ended() bool { return s == Done || s == Failed || s == Cancelled }

// Wait is what a parked run waits for.
type Wait string

// The things to wait for.
const (
	ForApproval Wait = "approval"
	ForAnswer   Wait = "answer"
	ForCards    Wait = "cards"
	ForAction   Wait = "action"
	ForModel    Wait = "model"
	ForBudget   Wait = "budget"
	ForResume   Wait = "resume"
)

// The triggers that nobody waits on. The name of the schedule or hook follows its prefix.
const (
	BySchedule = "schedule:"
	ByHook     = "hook:"
	ByMail     = "mail"
)

// What starts the runs that work cards.
const (
	byCard = "card"

	// byOffice is for a card of the office's own, which only proposes: its run has no tools.
	byOffice = config.Office
)

// Run is one agent's work on one card or message.
type Run struct {
	ID         int64          `db:"id"          json:"id"`
	Agent      string         `db:"agent"       json:"agent"`
	Status     Status         `db:"status"      json:"status" enum:"queued,running,waiting,done,failed,cancelled"`
	WaitingFor Wait           `db:"waiting_for" json:"waiting_for,omitempty" enum:"approval,answer,cards,action,model,budget,resume"`
	Detail     string         `db:"detail"      json:"detail,omitempty" doc:"Why it waits, and what to do about it."`
	Input      string         `db:"input"       json:"input"`
	Output     string         `db:"output"      json:"output"`
	Error      string         `db:"error"       json:"error"`
	Cost       budget.Money   `db:"cost"        json:"cost_usd"`
	Tokens     int            `db:"tokens"      json:"tokens"`
	Goal       int64          `db:"goal_id"     json:"goal_id" doc:"The run that the whole tree of work began with."`
	Card       int64          `db:"card_id"     json:"card_id,omitempty"`
	Business   string         `db:"business"    json:"business,omitempty"`
	Priority   board.Priority `db:"priority"    json:"priority"`
	StartedBy  string         `db:"started_by"  json:"started_by" doc:"owner, card, or a trigger such as hook:intake."`
	Channel    string         `db:"channel"     json:"channel,omitempty" doc:"Where the message came from, if the reply is to go there."`
	Outside    string         `db:"outside"     json:"outside,omitempty" doc:"The first outside text that it read."`
	Fresh      bool           `db:"fresh"       json:"fresh,omitempty"   doc:"It began a new conversation."`
	TraceID    string         `db:"trace_id"    json:"trace_id,omitempty" doc:"Its goal's trace, if tracing was on when that began."`
	Pruned     bool           `db:"pruned"      json:"pruned,omitempty"  doc:"Its transcript was deleted for its age."`
	CreatedAt  store.Time     `db:"created_at"  json:"created_at"`
	UpdatedAt  store.Time     `db:"updated_at"  json:"updated_at"`

	Flags store.Slice[string] `db:"flags" json:"flags,omitempty" doc:"Reasons to doubt the output."`

	Key         string       `db:"request_key"  json:"-"`
	WakeAt      store.Time   `db:"wake_at"      json:"-"` // when to try the model again
	Retries     int          `db:"retries"      json:"-"` // model calls that failed, running
	Needs       budget.Money `db:"needs"        json:"-"` // the reservation that did not fit
	RetriedFrom int          `db:"retried_from" json:"-"` // the guards count steps from here
	Job         int64        `db:"job_id"       json:"-"` // the job that holds the run, or zero

	// How much of it package trace has sent.
	TracedLease int64 `db:"traced_lease" json:"-"`
	TracedSteps int   `db:"traced_steps" json:"-"`

	// Lease rises each time the run changes hands. A worker saves only under the
	// lease that it took, so one that was given up for dead can do no harm.
	Lease int64 `db:"lease" json:"-"`
}

// Unattended reports whether nobody waits for the run's reply.
func (r *Run) Unattended() bool {
	return r.StartedBy == ByMail || strings.HasPrefix(r.StartedBy, BySchedule) || strings.HasPrefix(r.StartedBy, ByHook)
}

func (r *Run) caller() tool.Caller {
	return tool.Caller{Run: r.ID, Goal: r.Goal, Card: r.Card, Agent: r.Agent, Business: r.Business, Outside: r.Outside}
}

// joinTrace gives a new run its goal's trace id, if tracing is on.
func (r *Run) joinTrace(ctx context.Context, q store.Querier, cfg *config.Config) error {
	switch {
	case cfg.Tracing == nil:
	case r.Goal == 0:
		var id [16]byte
		rand.Read(id[:])
		r.TraceID = hex.EncodeToString(id[:])
	default:
		return q.Get(ctx, &r.TraceID, `SELECT COALESCE(MAX(trace_id), '') FROM runs WHERE id = $1`, r.Goal)
	}
	return nil
}

func (r *Run) insert(ctx context.Context, tx *store.Tx, cfg *config.Config) error {
	if err := r.joinTrace(ctx, tx, cfg); err != nil {
		return err
	}
	r.Status, r.CreatedAt, r.UpdatedAt = Queued, tx.Now(), tx.Now()
	err := tx.Save(ctx, &r.ID, `INSERT INTO runs (goal_id, card_id, agent, business, started_by, channel, request_key, fresh,
			priority, status, outside, input, trace_id, created_at, updated_at)
		VALUES (:goal_id, :card_id, :agent, :business, :started_by, :channel, :request_key, :fresh,
			:priority, :status, :outside, :input, :trace_id, :created_at, :updated_at) RETURNING id`, r)
	if err == nil && r.Goal == 0 {
		r.Goal = r.ID
		err = tx.Queue(ctx, `UPDATE runs SET goal_id = id WHERE id = $1`, r.ID)
	}
	r.publish(tx)
	return err
}

// seize takes the run from whoever holds it, for a job or for nobody. It is in memory
// until [Run.overwrite].
func (r *Run) seize(job int64) {
	r.Job = job
	r.Lease++
}

const updateRun = `UPDATE runs SET status = :status, waiting_for = :waiting_for, detail = :detail, wake_at = :wake_at,
		needs = :needs, retries = :retries, retried_from = :retried_from, job_id = :job_id, lease = :lease, outside = :outside,
		tokens = :tokens, output = :output, flags = :flags, error = :error, updated_at = :updated_at
	WHERE id = :id`

// save fails the write if the run has changed hands.
func (r *Run) save(ctx context.Context, tx *store.Tx) error {
	r.UpdatedAt = tx.Now()
	return tx.SaveIf(ctx, errLost, updateRun+` AND lease = :lease RETURNING TRUE`, r)
}

// overwrite saves a run that was read in this write.
func (r *Run) overwrite(ctx context.Context, tx *store.Tx) error {
	r.UpdatedAt = tx.Now()
	return tx.SaveLater(ctx, nil, updateRun, r)
}

// become changes the status, in memory, and announces the change.
func (r *Run) become(tx *store.Tx, status Status, wait Wait, detail string) {
	changed := r.Status != status || r.WaitingFor != wait
	r.Status, r.WaitingFor, r.Detail = status, wait, detail
	if status == Waiting || status.Ended() {
		r.Job = 0
	}
	if changed {
		r.publish(tx)
	}
}

func (r *Run) pause(tx *store.Tx) {
	r.become(tx, Waiting, ForResume, "The office is paused. Work goes on when you resume it.")
}

// charge keeps the run's cost equal to what the ledger has booked for it.
func (r *Run) charge(ctx context.Context, tx *store.Tx, amount budget.Money) error {
	if amount == 0 {
		return nil
	}
	return tx.Queue(ctx, `UPDATE runs SET cost = cost + $2 WHERE id = $1`, r.ID, amount)
}

func (r *Run) publish(tx *store.Tx) {
	tx.Publish(store.Event{Kind: store.RunEvent, ID: r.ID, Goal: r.Goal, Agent: r.Agent, Status: string(r.Status), Text: r.Detail})
}

// requeue gives the run to a new job.
func (r *Run) requeue(ctx context.Context, tx *store.Tx) error {
	r.become(tx, Queued, "", "")
	r.Job = 0
	if err := r.save(ctx, tx); err != nil {
		return err
	}
	return tx.Enqueue(ctx, store.Advance{Run: r.ID})
}

// Get returns a run.
func Get(ctx context.Context, q store.Querier, id int64) (Run, error) {
	return store.Find[Run](ctx, q, "run", `SELECT * FROM runs WHERE id = $1`, id)
}

// Filter picks runs. A zero field picks all.
type Filter struct {
	Status       Status
	Unfinished   bool
	Retrying     bool // its last model call failed, whether it now waits or tries again
	WaitingFor   Wait
	Agent        string
	StartedBy    string
	Goal         int64
	Card         int64
	ChangedSince store.Time
}

func (r Filter) sql() (f store.Filter) {
	store.Equal(&f, "status", r.Status)
	store.Equal(&f, "waiting_for", r.WaitingFor)
	narrowed := r.Goal != 0 || r.Card != 0 || r.Unfinished || r.Status != "" && r.Status != Done
	store.Equal(&f, store.Unindexed("agent", narrowed), r.Agent)
	store.Equal(&f, "started_by", r.StartedBy)
	store.Equal(&f, "goal_id", r.Goal)
	if r.Card != 0 {
		f.And("card_id = ? AND card_id <> 0", r.Card) // the second half picks the partial index
	}
	if r.Unfinished {
		f.And("status IN ('queued', 'running', 'waiting')")
	}
	if r.Retrying {
		f.And("retries > 0")
	}
	if !r.ChangedSince.IsZero() {
		f.And("updated_at >= ?", r.ChangedSince)
	}
	return f
}

// List returns runs, newest first.
func List(ctx context.Context, q store.Querier, filter Filter, page store.Page) ([]Run, error) {
	return store.List[Run](ctx, q, `SELECT * FROM runs`, filter.sql(), page)
}

// Count returns how many runs a filter picks.
func Count(ctx context.Context, q store.Querier, filter Filter) (int, error) {
	return store.Count(ctx, q, "runs", filter.sql())
}
