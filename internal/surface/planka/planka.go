// Package planka mirrors the board on a Planka board, both ways.
//
// Each pass reads the whole board in one request. What differs from the office's last
// write is someone's change: the owner's goes to the desk, and then the card is made to
// show the office's again, which puts any other back. Finished cards go to Planka's
// archive, which that request leaves out, so a pass does not grow with the years.
package planka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"office/internal/board"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/remote"
	"office/internal/store"
)

// linger is how long a finished card stays on the board.
const linger = 7 * 24 * time.Hour

// Serve mirrors the board with one set of settings, until ctx ends. One node should serve at a time.
func Serve(ctx context.Context, d *desk.Desk, db *store.DB, settings config.Planka, keeper *remote.Keeper) {
	s := &session{db: db, desk: d, settings: settings, api: newAPI(settings)}
	keeper.Keep(ctx, db, s, settings.Poll, store.CardEvent, store.CommentEvent)
}

type session struct {
	db       *store.DB
	desk     *desk.Desk
	settings config.Planka
	api      api

	me        string              // the office's user
	sightings map[string]sighting // of the cards that were not ours at the last pass
}

// Concerns implements [remote.Mirror].
func (*session) Concerns(store.Event) bool { return true }

// pass is one look at the board.
type pass struct {
	*session
	contents
	owner   string // the owner's user
	private bool   // nobody else can edit, so every edit is theirs

	lists    map[board.Status]string // ids
	cards    map[string]card         // by id
	attached map[string][]string     // label ids, by card
	bottom   map[string]float64      // the last position in each list
}

// Pass implements [remote.Mirror].
func (s *session) Pass(ctx context.Context) (time.Duration, error) {
	p, err := s.look(ctx)
	if err != nil {
		return 0, err
	}
	links, err := p.liveLinks(ctx)
	if err != nil {
		return 0, err
	}
	unlinked := p.meetOthers(ctx, links)
	if unlinked != nil && !remote.Particular(unlinked) {
		return 0, unlinked
	}
	return 0, cmp.Or(p.syncCards(ctx), unlinked)
}

func (s *session) look(ctx context.Context) (*pass, error) {
	if s.me == "" {
		me, err := item[user](ctx, s.api, http.MethodGet, "/users/me", nil)
		if err != nil {
			return nil, err
		}
		s.me = me.ID
	}
	contents, err := s.api.board(ctx, s.settings.Board)
	if remote.Refused(err, http.StatusNotFound) {
		err = fmt.Errorf("check planka.board, and add the office's user to it as an editor (%w)", err)
	}
	if err != nil {
		return nil, err
	}
	p := &pass{
		session: s, contents: contents,
		lists: map[board.Status]string{}, cards: map[string]card{}, attached: map[string][]string{}, bottom: map[string]float64{},
	}
	for _, c := range p.Cards {
		p.cards[c.ID], p.bottom[c.ListID] = c, max(p.bottom[c.ListID], c.Position)
	}
	for _, pair := range p.CardLabels {
		p.attached[pair.CardID] = append(p.attached[pair.CardID], pair.LabelID)
	}
	if err := p.identify(); err != nil {
		return nil, err
	}
	for _, name := range s.desk.Assignees() { // so that the owner can pick any
		if _, err := p.labelFor(ctx, name); err != nil {
			return nil, err
		}
	}
	return p, p.findLists(ctx)
}

// identify finds the owner among the board's members, and whether anyone else can edit.
func (p *pass) identify() error {
	var names []string
	for _, u := range p.Users {
		if u.ID == p.settings.Owner || p.owner == "" && strings.EqualFold(u.Username, p.settings.Owner) {
			p.owner = u.ID
		}
		names = append(names, fmt.Sprintf("%s (%s)", u.Username, u.ID))
	}
	var edits bool
	p.private = true
	for _, member := range p.BoardMemberships {
		edits = edits || member.UserID == p.me && member.Role == "editor"
		p.private = p.private && (member.Role != "editor" || member.UserID == p.me || member.UserID == p.owner)
	}
	switch {
	case p.owner == "":
		return fmt.Errorf("planka.owner is not on the board, whose users are: %s", strings.Join(names, ", "))
	case p.owner == p.me:
		return errors.New("planka.api_key is your own, so your changes cannot be told from the office's: give the office a user of its own")
	case !edits:
		return errors.New("the office's user cannot write on the board in Planka: make it an editor there")
	}
	return nil
}

func listName(status board.Status) string {
	return map[board.Status]string{
		board.Todo: "To Do", board.Doing: "In Progress", board.Review: "Pending Review",
		board.Done: "Done", board.Blocked: "Blocked", board.Cancelled: "Cancelled",
	}[status]
}

// findLists makes the lists that the board lacks.
func (p *pass) findLists(ctx context.Context) error {
	for place, status := range board.Statuses {
		if i := slices.IndexFunc(p.Lists, func(l list) bool { return strings.EqualFold(l.Name, listName(status)) }); i >= 0 {
			p.lists[status] = p.Lists[i].ID
			continue
		}
		wanted := column{Type: "active", Name: listName(status), Position: float64(place+1) * gap}
		if status.Closed() {
			wanted.Type = "closed"
		}
		made, err := item[list](ctx, p.api, http.MethodPost, "/boards/"+p.settings.Board+"/lists", wanted)
		if err != nil {
			return err
		}
		p.lists[status] = made.ID
	}
	return nil
}

// statusOf returns nothing for a list that is not one of the office's.
func (p *pass) statusOf(list string) board.Status {
	for status, id := range p.lists {
		if id == list {
			return status
		}
	}
	return ""
}

// listOfType returns the board's "archive" or its "trash".
func (p *pass) listOfType(kind string) string {
	if i := slices.IndexFunc(p.Lists, func(l list) bool { return l.Type == kind }); i >= 0 {
		return p.Lists[i].ID
	}
	return ""
}

// below returns the position for a card at the bottom of a list.
func (p *pass) below(list string) float64 {
	p.bottom[list] += gap
	return p.bottom[list]
}
