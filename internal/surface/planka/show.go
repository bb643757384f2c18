package planka

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/config"
	"office/internal/remote"
	"office/internal/store"
)

// syncCards goes through the cards that are on the board, or should be.
func (p *pass) syncCards(ctx context.Context) error {
	links, err := p.liveLinks(ctx)
	if err != nil {
		return err
	}
	unsaid, err := p.unsaid(ctx)
	if err != nil {
		return err
	}
	current, err := p.desk.CurrentCards(ctx, p.db.Now().Plus(-linger))
	if err != nil {
		return err
	}
	cards, linked := map[int64]board.Card{}, map[int64]bool{}
	for _, l := range links {
		linked[l.Card] = true
	}
	for _, c := range current {
		if cards[c.ID] = c; linked[c.ID] {
			continue
		}
		l, err := p.linkOf(ctx, c.ID)
		if err != nil {
			return err
		}
		if !l.Retired || !c.Status.Closed() {
			links, unsaid[c.ID] = append(links, l), true
		}
	}
	return remote.Each(links, func(l link) (err error) {
		c, current := cards[l.Card]
		if !current {
			if c, err = p.desk.GetCard(ctx, l.Card); err != nil {
				return err
			}
		}
		return p.syncCard(ctx, &l, c, unsaid[c.ID])
	})
}

// syncCard makes no request and no write for a card that has changed on neither side.
func (p *pass) syncCard(ctx context.Context, l *link, c board.Card, unsaid bool) (err error) {
	c = p.redacted(c)
	shown, onBoard := p.cards[l.Remote]
	if !onBoard {
		if shown, err = p.findOrMake(ctx, l, c); err != nil || l.Retired {
			return err
		}
	}
	changed, err := p.hear(ctx, l, c, shown)
	if err != nil {
		return err
	}
	if changed {
		if c, err = p.card(ctx, c.ID); err != nil {
			return err
		}
	}
	if !p.putAway(c, shown) {
		if err := p.show(ctx, l, c, shown); err != nil {
			return err
		}
	}
	if unsaid || changed {
		if err := p.say(ctx, l); err != nil {
			return err
		}
	}
	return p.retire(ctx, l, c, shown)
}

// putAway reports whether a finished card is in the archive or the trash, where anyone may put it.
func (p *pass) putAway(c board.Card, shown card) bool {
	return c.Status.Closed() && (shown.ListID == p.listOfType("archive") || shown.ListID == p.listOfType("trash"))
}

// findOrMake returns the Planka card for a link whose card the board did not list: it is
// archived, in the trash, deleted or not yet made. A finished card that is gone stays gone.
func (p *pass) findOrMake(ctx context.Context, l *link, c board.Card) (shown card, err error) {
	if l.Remote != "" {
		shown, p.attached[l.Remote], err = p.api.card(ctx, l.Remote)
		switch {
		case err != nil && !remote.Refused(err, http.StatusNotFound):
			return shown, err
		case shown.BoardID == p.settings.Board:
			l.Retired = false // if it was, it has been reopened here
			return shown, nil
		case c.Status.Closed():
			l.Retired = true
			return shown, p.save(ctx, l)
		}
		*l = link{Board: l.Board, Card: l.Card}
		if err := p.explain(ctx, l, "This card was removed from the board while it was open, so it is back. To drop it, move it to Cancelled."); err != nil {
			return shown, err
		}
	}
	if i := slices.IndexFunc(p.Cards, func(made card) bool {
		return made.CreatorUserID == p.me && strings.HasSuffix(made.Description, reference(c))
	}); i >= 0 { // it was made just before a crash
		shown = p.Cards[i]
	} else {
		made := cardChange{Type: "project", Position: p.below(p.lists[c.Status]), Name: c.Title, Description: describe(c)}
		if c.DueDate != "" {
			made.DueDate = p.dueTime(c.DueDate)
		}
		if err := p.intend(ctx, l, c); err != nil {
			return shown, err
		}
		if shown, err = item[card](ctx, p.api, http.MethodPost, "/lists/"+p.lists[c.Status]+"/cards", made); err != nil {
			return shown, err
		}
		l.Stamp = shown.stamp()
	}
	if len(l.Faces) == 0 { // a restore has lost the link, and the office's card stands
		l.Faces = []face{p.faceShown(shown)}
	}
	l.Remote = shown.ID
	return shown, p.save(ctx, l)
}

// intend records what is about to be written.
func (p *pass) intend(ctx context.Context, l *link, c board.Card) error {
	next := p.faceOf(c)
	if slices.Contains(l.Faces, next) {
		return nil
	}
	l.Faces = append(l.Faces, next)
	return p.save(ctx, l)
}

// show makes a Planka card agree with ours. It writes only the fields that differ, so
// that it does not undo what the owner did since the board was read.
func (p *pass) show(ctx context.Context, l *link, c board.Card, shown card) error {
	if err := p.intend(ctx, l, c); err != nil {
		return err
	}
	var change cardChange
	if list := p.lists[c.Status]; shown.ListID != list {
		change.ListID, change.Position = list, p.below(list)
	}
	if shown.Name != c.Title {
		change.Name = c.Title
	}
	if description := describe(c); shown.Description != description {
		change.Description = description
	}
	if p.dueDay(shown) != c.DueDate {
		change.DueDate = p.dueTime(c.DueDate)
	}
	if change != (cardChange{}) {
		if err := p.api.Do(ctx, http.MethodPatch, "/cards/"+shown.ID, change, nil); err != nil {
			return err
		}
	}
	if err := p.showAssignee(ctx, l, c.Assignee, shown); err != nil || len(l.Faces) == 1 {
		return err
	}
	l.Faces = []face{p.faceOf(c)}
	return p.save(ctx, l)
}

// assignees returns the labels on a card that name someone who has or could have it. Others are left alone.
func (p *pass) assignees(l *link, shown card) (labels []label) {
	for _, label := range p.Labels {
		if !slices.Contains(p.attached[shown.ID], label.ID) {
			continue
		}
		for _, name := range p.desk.Assignees() {
			if strings.EqualFold(name, label.Name) {
				label.Name = name
			}
		}
		if slices.Contains(p.desk.Assignees(), label.Name) || l.wrote(label.Name, func(f face) string { return f.Assignee }) {
			labels = append(labels, label)
		}
	}
	return labels
}

func (p *pass) showAssignee(ctx context.Context, l *link, assignee string, shown card) error {
	has := false
	for _, label := range p.assignees(l, shown) {
		if label.Name == assignee {
			has = true
		} else if err := p.api.detach(ctx, shown.ID, label.ID); err != nil {
			return err
		}
	}
	if has {
		return nil
	}
	id, err := p.labelFor(ctx, assignee)
	if err != nil {
		return err
	}
	return p.api.attach(ctx, shown.ID, id)
}

// labelFor makes the label if the board lacks it.
func (p *pass) labelFor(ctx context.Context, assignee string) (id string, err error) {
	if i := slices.IndexFunc(p.Labels, func(l label) bool { return strings.EqualFold(l.Name, assignee) }); i >= 0 {
		return p.Labels[i].ID, nil
	}
	colors := []string{"morning-sky", "egg-yellow", "fresh-salad", "pink-tulip", "pumpkin-orange", "lagoon-blue", "sweet-lilac", "light-cocoa"}
	made, err := item[label](ctx, p.api, http.MethodPost, "/boards/"+p.settings.Board+"/labels",
		column{Name: assignee, Color: colors[len(p.Labels)%len(colors)], Position: float64(len(p.Labels)+1) * gap})
	if err == nil {
		p.Labels = append(p.Labels, made)
	}
	return made.ID, err
}

// retire stops watching a finished card that has left the board, and archives one that has lingered.
func (p *pass) retire(ctx context.Context, l *link, c board.Card, shown card) error {
	if !p.putAway(c, shown) {
		since := p.db.Now().Add(-linger)
		if !c.Status.Closed() || c.UpdatedAt.After(since) || shown.ListChangedAt.After(since) {
			return nil
		}
		shown.ListID = p.listOfType("archive")
		if err := p.api.Do(ctx, http.MethodPatch, "/cards/"+shown.ID, cardChange{ListID: shown.ListID}, nil); err != nil {
			return err
		}
	}
	l.Retired, l.Faces = true, l.Faces[len(l.Faces)-1:]
	l.Faces[0].List, l.Faces[0].Stage = shown.ListID, stageOf(c)
	return p.save(ctx, l)
}

// explain writes on our card why something was put back, from where it reaches Planka as a comment.
func (s *session) explain(ctx context.Context, l *link, why string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if err := board.Log(ctx, tx, l.Card, config.Office, why); err != nil {
			return err
		}
		return l.save(ctx, tx)
	})
}
