// Package board holds the cards, their order and their comments, and the questions
// that agents put to the owner.
package board

import (
	"context"
	"errors"
	"fmt"

	"office/internal/config"
	"office/internal/store"
)

// Status is a card's column.
type Status string

// The statuses.
const (
	Todo      Status = "todo"
	Doing     Status = "doing"
	Review    Status = "review"
	Done      Status = "done"
	Blocked   Status = "blocked"
	Cancelled Status = "cancelled"
)

// Statuses lists the columns in order.
var Statuses = []Status{Todo, Doing, Review, Done, Blocked, Cancelled}

// Delivered reports whether the card has a result that others can build on.
func (s Status) Delivered() bool { return s == Review || s == Done }

// Closed reports whether the card is done or cancelled.
func (s Status) Closed() bool { return s == Done || s == Cancelled }

// Stuck reports whether the card will get no result unless the owner steps in.
func (s Status) Stuck() bool { return s == Blocked || s == Cancelled }

// Priority is P0, the most urgent, to P3. Priorities sort as strings do.
type Priority string

// Normal is the priority of a card that names none.
const Normal Priority = "P2"

// Card is a unit of work.
type Card struct {
	ID        int64      `db:"id"         json:"id"`
	Title     string     `db:"title"      json:"title"`
	Assignee  string     `db:"assignee"   json:"assignee"`
	Status    Status     `db:"status"     json:"status"           enum:"todo,doing,review,done,blocked,cancelled"`
	Reason    string     `db:"reason"     json:"reason,omitempty" doc:"Why it is blocked or cancelled."`
	Priority  Priority   `db:"priority"   json:"priority"`
	DueDate   string     `db:"due_date"   json:"due_date,omitempty"`
	Context   string     `db:"context"    json:"context"`
	Criteria  string     `db:"criteria"   json:"success_criteria"`
	Research  bool       `db:"research"   json:"research,omitempty"`
	Business  string     `db:"business"   json:"business,omitempty"`
	Author    string     `db:"author"     json:"author"`
	Goal      int64      `db:"goal_id"    json:"goal_id,omitempty"`
	Parent    int64      `db:"parent_id"  json:"parent_id,omitempty"`
	Run       int64      `db:"run_id"     json:"run_id,omitempty"  doc:"Its latest run."`
	Outside   string     `db:"outside"    json:"outside,omitempty" doc:"The outside text that it may carry."`
	CreatedAt store.Time `db:"created_at" json:"created_at"`
	UpdatedAt store.Time `db:"updated_at" json:"updated_at"`

	Result     string               `db:"result"      json:"result"`
	ResultPath string               `db:"result_path" json:"result_path,omitempty"`
	Sources    store.Slice[Source]  `db:"sources"     json:"sources,omitempty" doc:"What the result rests on."`
	Flags      store.Slice[string]  `db:"flags"       json:"flags,omitempty"   doc:"Reasons to doubt the result."`
	Checked    string               `db:"checked"     json:"checked,omitempty" doc:"What came of the check, or why there was none."`
	Verdicts   store.Slice[Verdict] `db:"verdicts"   json:"verdicts,omitempty"`
	AppendsTo  string               `db:"appends_to"  json:"appends_to,omitempty" doc:"The document that the result is added to once it is accepted."`

	Depth     int   `db:"depth"      json:"-"`
	Waiter    int64 `db:"waiter" json:"-"`     // the run to wake when it finishes
	Action    int64 `db:"action_id"  json:"-"` // the call that made it
	BlockedBy int64 `db:"blocked_by" json:"-"` // the earlier card that is stuck, if that is why
}

// Source is something that a card's run opened, queried or was handed.
type Source struct {
	Kind string `json:"kind" enum:"owner,brain,system,outside,internal"`
	Name string `json:"name"`
}

func (c Card) String() string { return fmt.Sprintf("card %d “%s”", c.ID, c.Title) }

// Overdue reports whether the card is unfinished after its due date.
func (c Card) Overdue(today string) bool {
	return c.DueDate != "" && c.DueDate < today && !c.Status.Delivered() && c.Status != Cancelled
}

// Get returns a card.
func Get(ctx context.Context, q store.Querier, id int64) (Card, error) {
	return store.Find[Card](ctx, q, "card", `SELECT * FROM cards WHERE id = $1`, id)
}

// Filter picks cards. A zero field picks all.
type Filter struct {
	Status       Status
	Open         bool // neither done nor cancelled
	Unfinished   bool // open, and not in review either
	OwnCause     bool // not blocked merely by an earlier card
	Assignee     string
	Business     string
	Goal         int64
	Title        string // some of its words
	DueBefore    string
	ChangedSince store.Time
}

func (c Filter) sql() (f store.Filter) {
	store.Equal(&f, "status", c.Status)
	store.Equal(&f, "assignee", c.Assignee)
	store.Equal(&f, "business", c.Business)
	store.Equal(&f, "goal_id", c.Goal)
	if c.Title != "" {
		f.And(store.Contains("title", c.Title))
	}
	if c.Open {
		f.And("status IN ('todo', 'doing', 'review', 'blocked')")
	}
	if c.Unfinished {
		f.And("status IN ('todo', 'doing', 'blocked')")
	}
	if c.OwnCause {
		f.And("blocked_by = 0")
	}
	if c.DueBefore != "" {
		f.And("due_date <> '' AND due_date < ?", c.DueBefore)
	}
	if !c.ChangedSince.IsZero() {
		f.Few("cards", "updated_at >= ?", c.ChangedSince)
	}
	return f
}

// List returns cards, newest first.
func List(ctx context.Context, q store.Querier, filter Filter, page store.Page) ([]Card, error) {
	f := filter.sql()
	if filter.Title == "" {
		return store.List[Card](ctx, q, `SELECT * FROM cards`, f, page)
	}
	// The index of titles is far smaller than the cards, so it finds the ids first. It has
	// them in order only within a status, and to spare a sort a planner would read the cards.
	id := "id"
	if filter.Status == "" {
		id = "id + 0 AS id"
	}
	ids := f.Paged(`SELECT `+id+` FROM cards`, page)
	return store.All[Card](ctx, q, `SELECT * FROM cards WHERE id IN (`+ids+`) ORDER BY id DESC`, f.Args...)
}

// Count returns how many cards a filter picks.
func Count(ctx context.Context, q store.Querier, filter Filter) (int, error) {
	return store.Count(ctx, q, "cards", filter.sql())
}

// MadeBy returns the cards that one call made, in order.
func MadeBy(ctx context.Context, q store.Querier, action int64) ([]Card, error) {
	return store.All[Card](ctx, q, `SELECT * FROM cards WHERE action_id = $1 ORDER BY id`, action)
}

// OfGoal returns every card under a goal, in order.
func OfGoal(ctx context.Context, q store.Querier, goal int64) ([]Card, error) {
	return store.All[Card](ctx, q, `SELECT * FROM cards WHERE goal_id = $1 ORDER BY id`, goal)
}

// Children returns the cards that were made while working a card, in order.
func Children(ctx context.Context, q store.Querier, id int64) ([]Card, error) {
	return store.All[Card](ctx, q, `SELECT * FROM cards WHERE parent_id = $1 ORDER BY id`, id)
}

// Earlier returns the cards that a card comes after.
func Earlier(ctx context.Context, q store.Querier, id int64) ([]Card, error) {
	return store.All[Card](ctx, q, `SELECT c.* FROM card_order o JOIN cards c ON c.id = o.after_id WHERE o.card_id = $1 ORDER BY c.id`, id)
}

// Later returns the cards that come after a card.
func Later(ctx context.Context, q store.Querier, id int64) ([]Card, error) {
	return store.All[Card](ctx, q, `SELECT c.* FROM card_order o JOIN cards c ON c.id = o.card_id WHERE o.after_id = $1 ORDER BY c.id`, id)
}

const fromReady = ` FROM cards c WHERE status = 'todo' AND assignee <> '` + config.Owner + `' AND NOT EXISTS (
	SELECT 1 FROM card_order o JOIN cards earlier ON earlier.id = o.after_id
	WHERE o.card_id = c.id AND earlier.status NOT IN ('review', 'done'))`

// CountReady returns how many cards an agent can start.
func CountReady(ctx context.Context, q store.Querier) (count int, err error) {
	err = q.Get(ctx, &count, `SELECT COUNT(*)`+fromReady)
	return count, err
}

// Next returns the most urgent card that an agent can start, if there is one.
func Next(ctx context.Context, q store.Querier) (card Card, found bool, err error) {
	err = q.Get(ctx, &card, `SELECT *`+fromReady+` ORDER BY priority, due_date = '', due_date, id LIMIT 1`)
	if errors.Is(err, store.ErrNotFound) {
		return card, false, nil
	}
	return card, err == nil, err
}
