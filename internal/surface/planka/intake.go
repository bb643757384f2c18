package planka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"office/internal/board"
	"office/internal/desk"
	"office/internal/remote"
	"office/internal/store"
	"office/internal/text"
)

// quietPolls is how long a new card must stay as it is before it is worked. Planka makes
// a card from its title alone, and the owner then types the rest.
const quietPolls = 2

// sighting is a Planka card that shows none of ours.
type sighting struct {
	looks  string // a digest of it
	since  store.Time
	judged bool // as it looks, it is not to be worked
}

// meetOthers looks at the cards on the board that have no live link.
func (p *pass) meetOthers(ctx context.Context, links []link) error {
	start, err := p.start(ctx)
	if err != nil {
		return err
	}
	linked := map[string]bool{}
	for _, l := range links {
		linked[l.Remote] = true
	}
	before := p.sightings
	p.sightings = map[string]sighting{}
	return remote.Each(p.Cards, func(c card) (err error) {
		if linked[c.ID] {
			return nil
		}
		seen := before[c.ID]
		if looks := text.Digest(fmt.Sprint(c, p.attached[c.ID], p.private)); looks != seen.looks {
			if ours, err := p.revive(ctx, c); ours || err != nil {
				return err
			}
			seen = sighting{looks: looks, since: p.db.Now()}
		}
		if !seen.judged && p.db.Now().Sub(seen.since.Time) >= quietPolls*p.settings.Poll {
			err = p.consider(ctx, c, start)
			seen.judged = err == nil
		}
		p.sightings[c.ID] = seen
		return err
	})
}

// start returns the last thing done on the board before the office came. The cards
// that were there then are not worked unasked.
func (p *pass) start(ctx context.Context) (int64, error) {
	setting := "planka:" + p.settings.Board
	switch value, err := p.db.Setting(ctx, setting); {
	case err != nil:
		return 0, err
	case value != "":
		return strconv.ParseInt(value, 10, 64)
	}
	var latest struct{ Items []entry }
	if err := p.api.Do(ctx, http.MethodGet, "/boards/"+p.settings.Board+"/actions", nil, &latest); err != nil {
		return 0, err
	}
	start := append(latest.Items, entry{})[0].ID
	return start, p.db.Write(ctx, func(tx *store.Tx) error { return tx.Set(ctx, setting, strconv.FormatInt(start, 10)) })
}

// revive watches a card of ours again that someone took out of the archive or the trash.
func (p *pass) revive(ctx context.Context, c card) (ours bool, err error) {
	var l link
	err = p.db.Get(ctx, &l, `SELECT * FROM planka_cards WHERE remote = $1 AND board = $2`, c.ID, p.settings.Board)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	l.Retired = false
	return true, p.save(ctx, &l)
}

// consider has a card worked if the owner both made it and put it in line.
func (p *pass) consider(ctx context.Context, c card, start int64) error {
	if status := p.statusOf(c.ListID); c.CreatorUserID != p.owner || status != board.Todo && status != board.Doing {
		return nil
	}
	actions, err := p.api.entries(ctx, c.ID, "actions", 0)
	if placed := placing(c, actions); err != nil || placed.UserID != p.owner || placed.ID <= start {
		return err
	}
	titled := slices.ContainsFunc(actions, func(a entry) bool { return a.Type == created && a.Data.Card.Name == c.Name })
	if !p.private && (!titled || c.Description != "") {
		return p.commentOnce(ctx, c.ID, "This card is not worked yet. "+sharedBoard+
			", so only its first title and your comments are known to be yours. Keep that title, and move the description into a comment.")
	}
	comments, err := p.api.entries(ctx, c.ID, "comments", 0)
	if err != nil {
		return err
	}
	l := link{Board: p.settings.Board, Remote: c.ID, Faces: []face{p.faceShown(c)}}
	draft := p.draftOf(c, &l.Faces[0])
	return p.db.Write(ctx, func(tx *store.Tx) error {
		made, err := p.desk.AddCardIn(ctx, tx, desk.NewCard{Draft: draft})
		if err != nil {
			return err
		}
		l.Card = made.ID
		return p.importComments(ctx, tx, &l, c, comments)
	})
}

// draftOf leaves in shown only what it takes, so that the rest is put back with a reason.
func (p *pass) draftOf(c card, shown *face) board.Draft {
	if !p.private {
		shown.Assignee, shown.Due = "", ""
	}
	draft := board.Draft{
		Title: cmp.Or(text.Line(c.Name, board.MaxTitle), "Untitled"), Context: original(contextOf(c.Description)),
		Assignee: shown.Assignee, DueDate: shown.Due,
	}
	if draft.Title != strings.Join(strings.Fields(c.Name), " ") { // it was too long
		draft.Context = strings.TrimSpace(c.Name + "\n\n" + draft.Context)
	}
	return draft
}
