package planka

import (
	"context"
	"errors"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/store"
	"office/internal/text"
)

const sharedBoard = "Planka does not record who edits a card, and others can edit this board"

func (p *pass) faceShown(shown card) face {
	f := face{List: shown.ListID, Title: shown.Name, Due: p.dueDay(shown), Context: text.Digest(contextOf(shown.Description))}
	if labels := p.assignees(&link{}, shown); len(labels) > 0 {
		f.Assignee = labels[0].Name
	}
	return f
}

// hear brings across what was done on a Planka card, and reports whether anything was.
// Comments and edits come before a move, so that work which is sent back has them.
func (p *pass) hear(ctx context.Context, l *link, c board.Card, shown card) (changed bool, err error) {
	if l.Stamp != shown.stamp() {
		if err := p.hearComments(ctx, l, shown); err != nil {
			return false, err
		}
	}
	if change := p.editsOn(l, shown); change != (board.Change{}) {
		if changed, err = true, p.hearEdit(ctx, l, shown, change); err != nil {
			return false, err
		}
	}
	if !p.putAway(c, shown) && !l.wrote(shown.ListID, func(f face) string { return f.List }) {
		changed, err = true, p.hearMove(ctx, l, c.ID, shown)
	}
	return changed, err
}

func (p *pass) editsOn(l *link, shown card) (change board.Change) {
	now := p.faceShown(shown)
	if !l.wrote(now.Title, func(f face) string { return f.Title }) {
		change.Title = &now.Title
	}
	if !l.wrote(now.Context, func(f face) string { return f.Context }) {
		change.Context = new(original(contextOf(shown.Description)))
	}
	if !l.wrote(now.Due, func(f face) string { return f.Due }) {
		change.DueDate = &now.Due
	}
	for _, label := range p.assignees(l, shown) {
		if !l.wrote(label.Name, func(f face) string { return f.Assignee }) {
			change.Assignee = &label.Name
		}
	}
	return change
}

// hearEdit takes each field by itself, so that one that is refused costs no other.
func (p *pass) hearEdit(ctx context.Context, l *link, shown card, change board.Change) (err error) {
	var refusals []string
	if !p.private {
		refusals = []string{"An edit was put back: " + sharedBoard + ". Say it in a comment, or edit the card in the office."}
		if change.Context != nil { // it stays out of the office, where an agent would read it
			err = p.commentOnce(ctx, shown.ID, "This description was put back:\n\n"+inert(*change.Context))
		}
		change = board.Change{}
	}
	for _, part := range []board.Change{{Title: change.Title}, {Context: change.Context}, {DueDate: change.DueDate}, {Assignee: change.Assignee}} {
		if part == (board.Change{}) || err != nil {
			continue
		}
		if _, err = p.desk.EditCard(ctx, l.Card, part); refused(err) {
			refusals, err = append(refusals, "An edit was put back: "+err.Error()+"."), nil
		}
	}
	if err != nil {
		return err
	}
	heard := p.faceShown(shown)
	heard.List, heard.Stage = l.Faces[0].List, l.Faces[0].Stage // a move is heard by itself
	for _, label := range p.assignees(l, shown) {
		heard.Assignee = label.Name
		l.Faces = append(l.Faces, heard)
	}
	l.Faces = append(l.Faces, heard)
	if len(refusals) == 0 {
		return p.save(ctx, l)
	}
	return p.explain(ctx, l, strings.Join(refusals, " "))
}

func refused(err error) bool {
	return errors.Is(err, store.ErrInvalid) || errors.Is(err, store.ErrConflict)
}

func (p *pass) hearMove(ctx context.Context, l *link, id int64, shown card) error {
	actions, err := p.api.entries(ctx, shown.ID, "actions", 0)
	if err != nil {
		return err
	}
	var refusal string
	switch placing(shown, actions).UserID {
	case p.me: // a restore has lost our record of it
	case p.owner:
		refusal, err = p.move(ctx, l, id, shown.ListID)
	default:
		refusal = "only the owner's moves count"
	}
	if err != nil {
		return err
	}
	heard := l.Faces[0]
	heard.List = shown.ListID
	if l.Faces = append(l.Faces, heard); refusal == "" {
		return p.save(ctx, l)
	}
	return p.explain(ctx, l, "A move was put back: "+refusal+".")
}

// move does what the owner means by moving a card to a list, or says why not.
func (p *pass) move(ctx context.Context, l *link, id int64, list string) (refusal string, err error) {
	c, err := p.card(ctx, id)
	to, trashed := p.statusOf(list), list == p.listOfType("trash")
	switch {
	case err != nil || to == c.Status:
		return "", err
	case trashed:
		to = board.Cancelled
	case to == "":
		return "a card stays in the office's lists until it is done or cancelled and archived", nil
	}
	// This also keeps a move from counting twice, if a crash hid that it had counted.
	if to != board.Cancelled && !slices.ContainsFunc(l.Faces, func(f face) bool { return f.Stage == stageOf(c) }) {
		return "the card has moved on since you saw it", nil
	}
	if _, err = p.desk.MoveCard(ctx, id, to, ""); refused(err) {
		return err.Error(), nil
	}
	return "", err
}
