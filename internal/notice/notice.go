// Package notice is the outbox of things to tell the owner. A notice is written in
// the transaction that caused it, so none is lost and none is about something that
// did not happen.
package notice

import (
	"cmp"
	"context"
	"fmt"

	"office/internal/store"
)

// Kind says what a notice is about, and so what its Subject refers to.
type Kind string

// The kinds of notice.
const (
	// About an action.
	Approval     Kind = "approval"
	Scheduled    Kind = "scheduled"
	Expiring     Kind = "expiring"
	Expired      Kind = "expired"
	Unknown      Kind = "unknown"
	ActionFailed Kind = "action_failed"
	Decided      Kind = "decided"
	Acted        Kind = "acted"

	// About a card.
	Review  Kind = "review"
	Blocked Kind = "blocked"
	Todo    Kind = "todo"
	Moved   Kind = "moved"

	// About a question.
	Question Kind = "question"
	Answered Kind = "answered"

	// About a run.
	Reply     Kind = "reply"
	RunFailed Kind = "run_failed"
	Message   Kind = "message" // an agent's own words, for the owner
	Note      Kind = "note"    // an agent's own words, for the log

	// About a brief.
	Brief Kind = "brief"

	// With no subject.
	Budget     Kind = "budget"
	Suggestion Kind = "suggestion"
	Alert      Kind = "alert"
	Recovered  Kind = "recovered" // what an alert was about is over
	Skipped    Kind = "skipped"   // a schedule did not run
)

// Routine reports whether notices of this kind only log movement. The rest need the owner.
func (k Kind) Routine() bool {
	return k == Moved || k == Decided || k == Acted || k == Answered || k == Reply || k == Note
}

// Notice is one thing to tell.
type Notice struct {
	ID        int64      `db:"id"         json:"id"`
	Kind      Kind       `db:"kind"       json:"kind"`
	Subject   int64      `db:"subject_id" json:"subject_id,omitempty"`
	Agent     string     `db:"agent"      json:"agent,omitempty"` // who speaks; empty for the office itself
	Text      string     `db:"text"       json:"text"`            // plain text, in full sentences
	CreatedAt store.Time `db:"created_at" json:"created_at"`
	ToldAt    store.Time `db:"told_at"    json:"told_at,omitzero"`
}

// Key names a notice for good. Its id alone can come again after a restore.
func (n Notice) Key() string { return fmt.Sprint(n.ID, n.CreatedAt.UnixMilli()) }

// Tell adds a notice to the outbox.
func Tell(ctx context.Context, tx *store.Tx, n Notice) error { return n.add(ctx, tx) }

// Post is [Tell] for a caller that needs the notice's id.
func Post(ctx context.Context, tx *store.Tx, n Notice) (int64, error) {
	err := cmp.Or(n.add(ctx, tx), tx.Await(ctx))
	return n.ID, err
}

func (n *Notice) add(ctx context.Context, tx *store.Tx) error {
	tx.PublishNew(&n.ID, store.Event{Kind: store.NoticeEvent, Agent: n.Agent, Status: string(n.Kind), Text: n.Text})
	return tx.Later(ctx, &n.ID, `INSERT INTO notices (kind, subject_id, agent, text, created_at)
		VALUES ($1, $2, $3, $4, $5) RETURNING id`, n.Kind, n.Subject, n.Agent, n.Text, tx.Now())
}

const toldSetting = "told:"

// TellOnce posts a notice unless the last one on this topic had the same occasion,
// such as the same day.
func TellOnce(ctx context.Context, tx *store.Tx, topic, occasion string, n Notice) error {
	name := toldSetting + topic
	if last, err := tx.Setting(ctx, name); err != nil || last == occasion {
		return err
	}
	if err := tx.Set(ctx, name, occasion); err != nil {
		return err
	}
	return Tell(ctx, tx, n)
}

// AlertOnce is [TellOnce] for an alert, in a write of its own.
func AlertOnce(ctx context.Context, db *store.DB, topic, occasion, news string) error {
	return db.Write(ctx, func(tx *store.Tx) error { return TellOnce(ctx, tx, topic, occasion, Notice{Kind: Alert, Text: news}) })
}

// TellOver posts a notice if [TellOnce] has told of this topic, which it then forgets.
func TellOver(ctx context.Context, tx *store.Tx, topic string, n Notice) error {
	if occasion, err := tx.Setting(ctx, toldSetting+topic); occasion == "" {
		return err
	}
	if err := tx.Set(ctx, toldSetting+topic, ""); err != nil {
		return err
	}
	return Tell(ctx, tx, n)
}

// MarkTold records that the owner has been told, unless they were before.
func MarkTold(ctx context.Context, tx *store.Tx, id int64) error {
	return tx.Exec(ctx, `UPDATE notices SET told_at = $1 WHERE id = $2 AND told_at = 0`, tx.Now(), id)
}

// List returns notices, newest first: those of one kind, or else all.
func List(ctx context.Context, q store.Querier, kind Kind, page store.Page) ([]Notice, error) {
	var f store.Filter
	store.Equal(&f, "kind", kind)
	return store.List[Notice](ctx, q, `SELECT * FROM notices`, f, page)
}

// Since returns the newest few notices of one kind from a time on, and the count of all.
func Since(ctx context.Context, q store.Querier, kind Kind, since store.Time, limit int) ([]Notice, int, error) {
	var f store.Filter
	f.And("kind = ? AND created_at >= ?", kind, since)
	count, err := store.Count(ctx, q, "notices", f)
	if err != nil || count == 0 {
		return nil, 0, err
	}
	newest, err := store.List[Notice](ctx, q, `SELECT * FROM notices`, f, store.Page{Limit: limit})
	return newest, count, err
}
