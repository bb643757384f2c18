package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"office/internal/gate"
	"office/internal/remote"
	"office/internal/store"
	"office/internal/text"
)

// overlap is how far back each look for changed rows reaches past the last, as Notion
// rounds its times down and has a clock of its own.
const overlap = 5 * time.Minute

// row is our record of the row that shows an approval.
type row struct {
	Source  string `db:"source"`
	Action  int64  `db:"action_id"`
	Page    string `db:"page"`
	Settled bool   `db:"settled"` // it shows how the action ended
	Note    string `db:"note"`    // why the last change there did not count

	// What the office last wrote. An empty digest has it written again.
	Properties string             `db:"properties"`
	Content    string             `db:"content"`
	Blocks     store.Slice[drawn] `db:"blocks"`
}

// drawn is a block as the office left it.
type drawn struct {
	ID, Digest string
	Role       role `json:",omitempty"`
}

func (b block) digest() string { return text.Digest(b.Type + " " + b.Text.String()) }

// save also protects the things that were made for the row.
func (s *session) save(ctx context.Context, r *row, made ...string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if err := gate.Protect(ctx, tx, ours, made...); err != nil {
			return err
		}
		return tx.Save(ctx, &r.Action, `INSERT INTO notion_rows (source, action_id, page, settled, note, properties, content, blocks)
			VALUES (:source, :action_id, :page, :settled, :note, :properties, :content, :blocks)
			ON CONFLICT (action_id, source) DO UPDATE SET page = excluded.page, settled = excluded.settled, note = excluded.note,
				properties = excluded.properties, content = excluded.content, blocks = excluded.blocks
			RETURNING action_id`, r)
	})
}

// syncApprovals reports whether any approval waits. With nothing to change, it makes one request.
func (s *session) syncApprovals(ctx context.Context) (waiting bool, err error) {
	began := s.db.Now()
	pages, err := s.api.query(ctx, s.place.approvals, filter{Or: []filter{
		{Property: statusProperty, Select: &condition{Equals: pending}},
		{Property: statusProperty, Select: &condition{Equals: scheduled}},
		{Timestamp: "last_edited_time", Edited: &condition{OnOrAfter: s.lastPass.Add(-overlap).Format(time.RFC3339)}},
	}})
	if err != nil {
		return false, err
	}
	rows, err := s.unsettledRows(ctx)
	if err != nil {
		return false, err
	}
	err = remote.Each(rows, func(r row) error {
		a, err := s.desk.Approval(ctx, r.Action)
		if err != nil {
			return err
		}
		waiting = waiting || a.Open()
		var listed page
		if i := slices.IndexFunc(pages, func(p page) bool { return s.shows(p, r, a) }); i >= 0 {
			listed = pages[i]
			pages = slices.Delete(pages, i, i+1)
		}
		return s.tend(ctx, &r, a, listed)
	})
	if err == nil || remote.Particular(err) {
		s.lastPass = began
		err = cmp.Or(remote.Each(pages, func(p page) error { return s.tendOther(ctx, p) }), err)
	}
	return waiting, err
}

// shows reports whether a page is the row's, or was made for it just before a crash.
func (s *session) shows(p page, r row, a gate.Action) bool {
	return p.ID == r.Page || r.Page == "" && p.Creator.ID == s.place.bot && p.cover().key == keyOf(a)
}

// unsettledRows first records a row, without a page, for each new approval. So one
// that is decided during an outage or a crash still gets its ending.
func (s *session) unsettledRows(ctx context.Context) ([]row, error) {
	rows, err := store.All[row](ctx, s.db, `SELECT * FROM notion_rows WHERE source = $1 AND NOT settled ORDER BY action_id`, s.place.approvals)
	if err != nil {
		return nil, err
	}
	open, err := s.desk.OpenApprovals(ctx)
	for _, a := range open {
		if slices.ContainsFunc(rows, func(r row) bool { return r.Action == a.ID }) {
			continue
		}
		r := row{Source: s.place.approvals, Action: a.ID}
		if err := s.save(ctx, &r); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, err
}

// tend hears what the owner did on a row, and makes it show its action. The page is
// zero unless the query listed it.
func (s *session) tend(ctx context.Context, r *row, a gate.Action, p page) (err error) {
	if p.ID == "" && r.Page != "" {
		if !a.Open() && s.shown(r, a) {
			return s.draw(ctx, r, a)
		}
		if p, err = s.recoverPage(ctx, r, a); err != nil {
			return err
		}
	}
	switch {
	case p.ID == "" && !a.Open(): // nobody needs a row made for what is over
		r.Settled = true
		return s.save(ctx, r)
	case p.ID == "":
		if p, err = s.api.addRow(ctx, r.Source, s.coverOf(r, a).properties()); err != nil {
			return err
		}
	}
	if r.Page != p.ID {
		r.Page, r.Properties, r.Content = p.ID, "", ""
		if err := s.save(ctx, r, p.ID); err != nil {
			return err
		}
	}
	if !a.Open() && s.stranger(p.Editor.ID) {
		r.Content = ""
	}
	// It is always read before it is written, as a write makes the office its latest editor.
	if a.Open() && r.Content != "" && (s.unread(p) || !s.shown(r, a)) {
		if a, err = s.listen(ctx, r, a, p); err != nil {
			return err
		}
	}
	return s.draw(ctx, r, a)
}

// recoverPage returns a row's page, or zero if it has left the database. One that still waits comes out of the trash.
func (s *session) recoverPage(ctx context.Context, r *row, a gate.Action) (page, error) {
	p, err := s.api.page(ctx, r.Page)
	switch {
	case remote.Refused(err, http.StatusNotFound), err == nil && p.Parent.Source != r.Source, p.InTrash && !a.Open():
		return page{}, nil
	case err != nil || !p.InTrash:
		return p, err
	}
	if err := s.putBack(ctx, r, "Deleting a row decides nothing, so it is back. Tick a box on its page."); err != nil {
		return p, err
	}
	return p, s.api.change(ctx, p.ID, pageChange{InTrash: new(false)})
}

func (s *session) coverOf(r *row, a gate.Action) cover {
	return coverOf(a, r.Note, s.desk.Config().Location)
}

// redacted hides any secret that the owner typed in deciding: others may read the page.
func (s *session) redacted(a gate.Action) gate.Action {
	if cfg := s.desk.Config(); a.Edit != "" {
		a.Payload, a.Origins = store.JSON(cfg.Redact(string(a.Payload))), slices.Clone(a.Origins)
		for i := range a.Origins {
			a.Origins[i].Value = cfg.Redact(a.Origins[i].Value)
		}
	}
	return a
}

// shown reports whether the office last wrote on the row what it would write now.
func (s *session) shown(r *row, a gate.Action) bool {
	return r.Properties == s.coverOf(r, a).digest() && r.Content == layoutOf(s.redacted(a)).digest
}

// draw writes what is out of date. If it is cut off, it begins again on a blank page.
func (s *session) draw(ctx context.Context, r *row, a gate.Action) error {
	cover, layout := s.coverOf(r, a), layoutOf(s.redacted(a))
	over := a.Status == gate.Rejected || a.Status == gate.Expired || a.Outcome == gate.Done || a.Outcome == gate.Failed
	redraw := r.Content != layout.digest
	if redraw && r.Content != "" {
		r.Content = ""
		if err := s.save(ctx, r); err != nil {
			return err
		}
	}
	if redraw || r.Properties != cover.digest() {
		if err := s.api.change(ctx, r.Page, pageChange{Properties: cover.properties(), Erase: redraw}); err != nil {
			return err
		}
	} else if r.Settled == over {
		return nil
	}
	var written []block
	if redraw {
		var err error
		if written, err = s.api.write(ctx, r.Page, layout.blocks); err != nil {
			return err
		}
		if len(written) != len(layout.blocks) {
			return fmt.Errorf("of %d blocks, Notion confirmed %d", len(layout.blocks), len(written))
		}
		r.Blocks = make([]drawn, len(written))
		for i, b := range written {
			r.Blocks[i] = drawn{b.ID, b.digest(), layout.roles[i]}
		}
	}
	r.Properties, r.Content, r.Settled = cover.digest(), layout.digest, over
	if !a.Open() {
		r.Blocks = nil
		delete(s.readings, r.Page)
	}
	return s.save(ctx, r, idsOf(written)...)
}

// tendOther looks after a listed row that no unsettled action has.
func (s *session) tendOther(ctx context.Context, p page) error {
	if !p.cover().open() && !s.stranger(p.Editor.ID) {
		return nil
	}
	var r row
	switch err := s.db.Get(ctx, &r, `SELECT * FROM notion_rows WHERE page = $1`, p.ID); {
	case errors.Is(err, store.ErrNotFound) && !p.cover().open():
		return nil
	case errors.Is(err, store.ErrNotFound):
		return s.api.change(ctx, p.ID, pageChange{Properties: map[string]property{
			statusProperty: {Select: option{Name: void}},
			noteProperty:   {Text: plain("The office has no such action, so nothing done on this row counts.")},
		}})
	case err != nil:
		return err
	}
	a, err := s.desk.Approval(ctx, r.Action)
	if err != nil {
		return err
	}
	r.Content = ""
	return s.draw(ctx, &r, a)
}
