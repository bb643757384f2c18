package memory

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// Meeting is what was said and agreed at one time.
type Meeting struct {
	ID       int64               `db:"id"       json:"id"`
	Title    string              `db:"title"    json:"title"`
	Kind     string              `db:"kind"     json:"kind"` // in any words, such as "supplier call"
	Agenda   store.Slice[string] `db:"agenda"   json:"agenda"`
	Notes    string              `db:"notes"    json:"notes"`
	Actions  store.Slice[string] `db:"actions"  json:"actions"`
	Author   string              `db:"author"   json:"author"`
	Business string              `db:"business" json:"business,omitempty"`
	Outside  string              `db:"outside"  json:"outside,omitempty"`
	Path     string              `db:"path"     json:"path"`    // of its record
	HeldAt   store.Time          `db:"held_at"  json:"held_at"` // default: now
}

// RecordMeeting stores a meeting, with a record in meetings/ that search finds.
func (l *Library) RecordMeeting(ctx context.Context, tx *store.Tx, m Meeting) (Meeting, error) {
	m.Title, m.Kind = text.Line(m.Title, maxTitle), cmp.Or(text.Line(m.Kind, maxTitle), "meeting")
	m.Business, m.HeldAt = config.BusinessKey(m.Business), cmp.Or(m.HeldAt, tx.Now())
	if m.Title == "" || blank(m.Notes) && len(m.Agenda)+len(m.Actions) == 0 {
		return Meeting{}, store.Errorf(store.ErrInvalid, "a meeting needs a title, and an agenda, notes or actions")
	}
	err := tx.Get(ctx, &m.ID, `INSERT INTO meetings (title, kind, agenda, notes, actions, author, business, outside, held_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		m.Title, m.Kind, m.Agenda, m.Notes, m.Actions, m.Author, m.Business, m.Outside, m.HeldAt)
	if err != nil {
		return Meeting{}, err
	}
	content := fmt.Sprintf("# %s\n\nMeeting %d (%s), held on %s.\n", m.Title, m.ID, m.Kind, l.local(m.HeldAt).Format(time.DateOnly)) +
		section("Agenda", bullets(m.Agenda)) + section("Notes", m.Notes) + section("Actions", bullets(m.Actions))
	m.Path, err = l.saveRecord(ctx, tx, KindMeeting, m.ID, m.HeldAt,
		Draft{Title: m.Title, Content: content, Author: m.Author, Business: m.Business, Outside: m.Outside})
	return m, err
}

// Meetings returns a page of meetings: all, or those of one business and of none.
func (l *Library) Meetings(ctx context.Context, business string, page store.Page) ([]Meeting, error) {
	var f store.Filter
	forBusiness(&f, "business", business)
	return store.List[Meeting](ctx, l.db, `SELECT * FROM meetings`, f, page)
}
