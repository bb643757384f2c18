package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"office/internal/gate"
	"office/internal/notice"
	"office/internal/store"
	"office/internal/text"
)

// minute is how long after an edit another can get the same time, and a margin.
const minute = 70 * time.Second

// reading is when a page was read while it bore one time of last edit.
type reading struct {
	editedAt    string
	first, last store.Time
}

// unread reports whether a page may have changed since it was read. The same time of
// last edit proves nothing until that minute is over.
func (s *session) unread(p page) bool {
	r := s.readings[p.ID]
	return r.editedAt != p.EditedAt || r.last.Sub(r.first.Time) < minute
}

func (s *session) stranger(user string) bool { return user != s.place.bot && !s.owner(user) }

func (s *session) owner(user string) bool { return user != "" && user == s.settings.Owner }

// marks is what was done on a page since the office drew it.
type marks struct {
	approve string // the box, if the owner ticked it
	reject  bool
	reason  string
	edits   map[int]string // the owner's, by their place among the fields

	fault    string // what the owner must mend before approving
	altered  bool   // the page may have shown something other than what would run
	stranger string // who did that, if Notion says
}

// listen acts on what the owner did on an open row, and returns the action as it then is.
func (s *session) listen(ctx context.Context, r *row, a gate.Action, p page) (gate.Action, error) {
	seen, now := s.readings[p.ID], s.db.Now()
	if seen.last = now; seen.editedAt != p.EditedAt {
		seen = reading{p.EditedAt, now, now}
	}
	blocks, err := s.api.children(ctx, p.ID)
	if err != nil {
		return a, err
	}
	m := s.read(r, a, p, blocks)
	if m.altered || m.approve != "" {
		// A query can lag, and the page's latest editor must be no older than its blocks.
		if p, err = s.api.page(ctx, p.ID); err != nil {
			return a, err
		}
		m = s.read(r, a, p, blocks)
	}
	if err := s.obey(ctx, r, a, m); err != nil {
		return a, err
	}
	s.readings[p.ID] = seen
	return s.desk.Approval(ctx, a.ID)
}

func (s *session) read(r *row, a gate.Action, p page, blocks []block) marks {
	m := marks{edits: map[int]string{}, altered: p.cover().digest() != r.Properties}
	s.suspect(&m, p.Editor.ID)
	fields, field := a.Fields(), 0
	var order []string
	for _, b := range blocks {
		s.suspect(&m, b.Editor.ID)
		i := slices.IndexFunc(r.Blocks, func(d drawn) bool { return d.ID == b.ID })
		if i < 0 {
			s.readAddition(&m, b)
			continue
		}
		was, changed, byOwner := r.Blocks[i], r.Blocks[i].Digest != b.digest(), s.owner(b.Editor.ID)
		order = append(order, b.ID)
		switch {
		case b.HasChildren, (changed || b.Checked) && !byOwner:
			m.altered = true
		case changed && was.Role == fieldRole && field < len(fields):
			m.readEdit(b, field, fields[field].Path)
		case changed && was.Role == reasonRole:
			m.reason, _ = valueOf(b, reasonLabel)
		case changed:
			m.altered = true
		case b.Checked && was.Role == approveRole:
			m.approve = b.ID
		case b.Checked && was.Role == rejectRole:
			m.reject = true
		}
		if was.Role == fieldRole {
			field++
			if b.Text.misleads() {
				m.fault = "an argument holds a mention, a formula or struck-out text, which would not run as it looks"
			}
		}
	}
	m.altered = m.altered || !slices.EqualFunc(order, r.Blocks, func(id string, d drawn) bool { return id == d.ID })
	return m
}

func (s *session) suspect(m *marks, editor string) {
	if s.stranger(editor) {
		m.altered, m.stranger = true, cmp.Or(editor, m.stranger)
	}
}

// readAddition lets an empty line of the owner's pass, as Enter makes one so easily.
func (s *session) readAddition(m *marks, b block) {
	switch {
	case !s.owner(b.Creator.ID) || !s.owner(b.Editor.ID):
		m.altered = true
	case b.HasChildren || len(b.Text) > 0 || b.Text == nil:
		m.fault = "you added a block, which is part of no argument. Delete it; Shift+Enter starts a new line within a value"
	}
}

func (m *marks) readEdit(b block, field int, path string) {
	value, ok := valueOf(b, path)
	switch {
	case !ok:
		m.fault = fmt.Sprintf("an argument must still begin with its name, %q", path+":")
	case text.Hides(value) || text.Revealed(value):
		m.fault = fmt.Sprintf("your %s holds an invisible character, or the ⟨U+…⟩ that stands for one", path)
	}
	m.edits[field] = value
}

// misleads reports whether text reads as something other than its characters.
func (t richText) misleads() bool {
	return slices.ContainsFunc(t, func(s span) bool { return s.Type != "text" || s.Style.Strikethrough })
}

// obey lets a rejection count whatever else was done: it is safe, and a stranger must not be able to void it.
func (s *session) obey(ctx context.Context, r *row, a gate.Action, m marks) (err error) {
	switch {
	case m.reject:
		_, err = s.desk.Reject(ctx, a.ID, strings.TrimSpace(m.reason))
	case m.stranger != "":
		news := fmt.Sprintf("The Notion user %s changed the row of action %d. That is not notion.owner, so the row was put back and nothing on it counted.", m.stranger, a.ID)
		if err := notice.AlertOnce(ctx, s.db, "notion:stranger", keyOf(a), news); err != nil {
			return err
		}
		return s.putBack(ctx, r, news)
	case m.altered:
		return s.putBack(ctx, r, "This row was changed, so it was put back and nothing on it counted. Open it, and change only values and boxes.")
	case m.approve != "" && r.Content == layoutOf(s.redacted(a)).digest:
		err = s.approve(ctx, r, a, m)
	}
	if errors.Is(err, store.ErrConflict) { // it was decided elsewhere first, and the row will say so
		return nil
	}
	return err
}

func (s *session) approve(ctx context.Context, r *row, a gate.Action, m marks) error {
	if m.fault == "" {
		edit, err := edited(a, m.edits)
		if err == nil {
			_, err = s.desk.Approve(ctx, a.ID, edit)
		}
		if !errors.Is(err, store.ErrInvalid) {
			return err
		}
		m.fault = err.Error()
	}
	r.Note = "Not approved: " + m.fault + ". Mend it, and tick again."
	if err := s.save(ctx, r); err != nil {
		return err
	}
	return s.api.untick(ctx, m.approve)
}

// edited returns the payload with the owner's values. It works from the last field
// back, since a new value can change how many follow it.
func edited(a gate.Action, values map[int]string) (_ store.JSON, err error) {
	for _, field := range slices.Backward(slices.Sorted(maps.Keys(values))) {
		if a.Payload, err = a.WithField(field, values[field]); err != nil {
			return "", err
		}
	}
	return a.Payload, nil
}

// putBack has the row drawn afresh, which also clears its boxes.
func (s *session) putBack(ctx context.Context, r *row, note string) error {
	r.Note, r.Content = note, ""
	return s.save(ctx, r)
}
