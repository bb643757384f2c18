package memory

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// Decision is a choice that was made, and why.
type Decision struct {
	ID        int64               `db:"id"        json:"id"`
	Title     string              `db:"title"     json:"title"`
	Options   store.Slice[string] `db:"options"   json:"options"`
	Choice    string              `db:"choice"    json:"choice"`
	Rationale string              `db:"rationale" json:"rationale"`
	RuledBy   string              `db:"ruled_by"  json:"ruled_by"` // default: the author

	Reverses     int64  `db:"reverses"      json:"reverses,omitempty"` // an earlier decision
	WhyReversed  string `db:"why_reversed"  json:"why_reversed,omitempty"`
	SupersededBy int64  `db:"superseded_by" json:"superseded_by,omitempty"`

	Author    string     `db:"author"     json:"author"` // who wrote it down
	Business  string     `db:"business"   json:"business,omitempty"`
	Outside   string     `db:"outside"    json:"outside,omitempty"`
	Path      string     `db:"path"       json:"path"`       // of its record
	DecidedAt store.Time `db:"decided_at" json:"decided_at"` // default: now
}

// RecordDecision stores a decision, with a dated record in decisions/ and a line in
// brain/DECISIONS.md. The one that it reverses, if any, is marked as superseded.
func (l *Library) RecordDecision(ctx context.Context, tx *store.Tx, d Decision) (Decision, error) {
	d.Title, d.RuledBy, d.Business = text.Line(d.Title, maxTitle), cmp.Or(d.RuledBy, d.Author), config.BusinessKey(d.Business)
	d.DecidedAt, d.SupersededBy = cmp.Or(d.DecidedAt, tx.Now()), 0
	if d.Title == "" || blank(d.Choice) || blank(d.Rationale) {
		return Decision{}, store.Errorf(store.ErrInvalid, "a decision needs a title, a choice and a rationale")
	}
	reversed, err := d.reversed(ctx, tx)
	if err != nil {
		return Decision{}, err
	}
	err = tx.Get(ctx, &d.ID, `INSERT INTO decisions
		(title, options, choice, rationale, ruled_by, reverses, why_reversed, author, business, outside, decided_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		d.Title, d.Options, d.Choice, d.Rationale, d.RuledBy, d.Reverses, d.WhyReversed, d.Author, d.Business, d.Outside, d.DecidedAt)
	if err != nil {
		return Decision{}, err
	}
	day := l.local(d.DecidedAt).Format(time.DateOnly)
	record := Draft{Title: d.Title, Content: d.markdown(day), Author: d.Author, Business: d.Business, Outside: d.Outside}
	if d.Path, err = l.saveRecord(ctx, tx, KindDecision, d.ID, d.DecidedAt, record); err != nil {
		return Decision{}, err
	}
	line := fmt.Sprintf("- %s, decision %d: %s: %s", day, d.ID, d.Title, text.Line(d.Choice, maxTitle))
	if d.Reverses != 0 {
		line += fmt.Sprintf("; reverses decision %d", d.Reverses)
		if err := l.supersede(ctx, tx, reversed, d); err != nil {
			return Decision{}, err
		}
	}
	_, err = l.Append(ctx, tx, Draft{Path: decisionsPath, Title: "Decisions", Content: line + " (" + d.Path + ")\n", Author: d.Author, Outside: d.Outside})
	return d, err
}

// saveRecord saves the document of a row in decisions or meetings, and returns its path.
func (l *Library) saveRecord(ctx context.Context, tx *store.Tx, kind Kind, id int64, date store.Time, d Draft) (string, error) {
	e, err := l.open(ctx, tx, fmt.Sprintf("%s/%s-%d-%s.md", kind.Folder(), l.local(date).Format(time.DateOnly), id, Slug(d.Title)))
	if err != nil {
		return "", err
	}
	next := d.document()
	next.Date = date
	if _, err := l.save(ctx, tx, e, next); err != nil {
		return "", err
	}
	return e.path, tx.Exec(ctx, `UPDATE `+kind.Folder()+` SET path = $1 WHERE id = $2`, e.path, id)
}

// reversed returns the decision that d reverses, if it may.
func (d Decision) reversed(ctx context.Context, tx *store.Tx) (Decision, error) {
	switch {
	case d.Reverses == 0 && blank(d.WhyReversed):
		return Decision{}, nil
	case d.Reverses == 0:
		return Decision{}, store.Errorf(store.ErrInvalid, "why_reversed needs reverses, the number of the earlier decision")
	case blank(d.WhyReversed):
		return Decision{}, store.Errorf(store.ErrInvalid, "a decision that reverses another must say why, in why_reversed")
	}
	old, err := store.Find[Decision](ctx, tx, "decision", `SELECT * FROM decisions WHERE id = $1`, d.Reverses)
	if err == nil && old.SupersededBy != 0 {
		err = store.Errorf(store.ErrConflict, "decision %d was already reversed by decision %d: reverse that one", old.ID, old.SupersededBy)
	}
	return old, err
}

// supersede says that old no longer holds, wherever it can be read.
func (l *Library) supersede(ctx context.Context, tx *store.Tx, old, by Decision) error {
	if err := tx.Exec(ctx, `UPDATE decisions SET superseded_by = $1 WHERE id = $2`, by.ID, old.ID); err != nil {
		return err
	}
	if err := tx.Exec(ctx, `UPDATE documents SET superseded_by = $1 WHERE path_key = $2`, by.Path, place{old.Path, KindDecision}.key()); err != nil {
		return err
	}
	note := fmt.Sprintf(" **Superseded by decision %d.**", by.ID)
	for _, edit := range [][2]string{{old.Path, fmt.Sprintf("Decision %d,", old.ID)}, {decisionsPath, "(" + old.Path + ")"}} {
		e, err := l.open(ctx, tx, edit[0])
		if err != nil {
			return err
		}
		before, after, found := strings.Cut(e.current.Content, edit[1])
		if !found { // the owner has rewritten it
			continue
		}
		line, rest, _ := strings.Cut(after, "\n")
		next := e.current
		next.Author, next.Content = by.Author, before+edit[1]+line+note+"\n"+rest
		if _, err := l.save(ctx, tx, e, next); err != nil {
			return err
		}
	}
	return nil
}

func (d Decision) markdown(day string) string {
	record := fmt.Sprintf("# %s\n\nDecision %d, ruled by %s on %s.\n", d.Title, d.ID, text.Line(d.RuledBy, maxTitle), day) +
		section("Choice", d.Choice) + section("Rationale", d.Rationale) + section("Options", bullets(d.Options))
	return record + section(fmt.Sprintf("Why it reverses decision %d", d.Reverses), d.WhyReversed)
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// section returns a part of a record, or nothing if it has no body.
func section(heading, body string) string {
	if blank(body) {
		return ""
	}
	return "\n## " + heading + "\n\n" + strings.TrimSpace(body) + "\n"
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n")
	}
	return list.String()
}

// Decisions returns a page of decisions: all, or those of one business and of none.
func (l *Library) Decisions(ctx context.Context, business string, page store.Page) ([]Decision, error) {
	var f store.Filter
	forBusiness(&f, "business", business)
	return store.List[Decision](ctx, l.db, `SELECT * FROM decisions`, f, page)
}
