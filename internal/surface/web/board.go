package web

import (
	"fmt"
	"slices"
	"time"

	"office/internal/board"
	"office/internal/config"
	"office/internal/desk"
)

func (s *server) boardRoutes() {
	s.route("/board", s.board, actions{"move": s.moveCard})
	s.route("/cards/new", s.newCard, actions{"add": s.addCard})
	s.cardRoutes()
}

type boardPage struct {
	Filter    board.Filter
	Filtered  bool
	Statuses  []board.Status
	Assignees []string
	Columns   []column
	Total     int
}

type column struct {
	Status board.Status
	Count  int
	Cards  []tile
	More   string // the address of the rest
}

type tile struct {
	board.Card
	Overdue bool
	Moves   []move
}

// move is an entry in a card's menu. To is what it asks for, and Columns where a drop means the same.
type move struct {
	Words   string
	To      board.Status
	Columns string
}

func (s *server) board(r *request) (view, error) {
	filter := board.Filter{
		Title: r.query("q"), Assignee: r.query("assignee"), Business: r.query("business"),
		Status: board.Status(r.query("status")), Goal: number(r.query("goal")),
	}
	p := boardPage{Filter: filter, Filtered: filter != board.Filter{}, Statuses: board.Statuses, Assignees: s.desk.Assignees()}
	statuses, size := []board.Status{board.Todo, board.Doing, board.Review, board.Blocked, board.Done}, 15
	if filter.Status != "" {
		statuses, size = []board.Status{filter.Status}, 60
	}
	for _, filter.Status = range statuses {
		c, err := s.column(r, filter, size)
		if err != nil {
			return view{}, err
		}
		p.Columns, p.Total = append(p.Columns, c), p.Total+c.Count
	}
	return view{template: "board", Title: "Board", Section: "board", Data: p}, nil
}

func (s *server) column(r *request, filter board.Filter, size int) (column, error) {
	cards, err := s.desk.Cards(r.ctx, filter, r.page(size))
	c, today := column{Status: filter.Status, Count: len(cards)}, s.localNow().Format(time.DateOnly)
	for _, card := range cards {
		c.Cards = append(c.Cards, tile{card, card.Overdue(today), movesOf(card)})
	}
	if err != nil || len(cards) < size && r.query("before") == "" {
		return c, err
	}
	if len(cards) == size {
		c.More = amend(*r.URL, "status", string(filter.Status), "before", fmt.Sprint(cards[size-1].ID))
	}
	c.Count, err = s.desk.CountCards(r.ctx, filter)
	return c, err
}

// movesOf offers what the desk would agree to.
func movesOf(card board.Card) (moves []move) {
	switch {
	case card.CanAccept() && card.Assignee == config.Owner:
		moves = append(moves, move{"Mark as done", board.Done, "done"})
	case card.CanAccept():
		moves = append(moves, move{"Accept", board.Done, "done"})
	}
	switch {
	case card.CanSendBack():
		moves = append(moves, move{"Send back", board.Todo, "todo doing"})
	case card.CanReopen():
		moves = append(moves, move{"Retry", board.Todo, "todo doing"})
	}
	if !card.Status.Closed() {
		moves = append(moves, move{"Cancel the card", board.Cancelled, ""})
	}
	return moves
}

func (s *server) moveCard(r *request) (next, error) {
	card, err := s.desk.MoveCard(r.ctx, r.subject(), board.Status(r.field("to")), "")
	return next{say: "Moved to “" + stateOf(card.Status).Words + "”."}, err
}

// cardForm is for a new card, and for changing one.
type cardForm struct {
	board.Card
	Assignees  []string
	Priorities map[board.Priority]string
}

var priorities = map[board.Priority]string{"P0": "Urgent", "P1": "High", "P2": "Normal", "P3": "Low"}

func (s *server) cardFormView(title string, card board.Card) view {
	form := cardForm{card, s.desk.Assignees(), priorities}
	if !slices.Contains(form.Assignees, card.Assignee) { // its agent has left
		form.Assignees = append(form.Assignees, card.Assignee)
	}
	return view{template: "card-form", Title: title, Section: "board", Data: form}
}

func (s *server) newCard(*request) (view, error) {
	return s.cardFormView("Add a card", board.Card{Assignee: s.desk.Config().Chief, Priority: board.Normal}), nil
}

func (r *request) draft() board.Draft {
	return board.Draft{
		Title: r.line("title"), Assignee: r.line("assignee"), Context: r.line("context"), Criteria: r.line("criteria"),
		DueDate: r.line("due"), Priority: board.Priority(r.line("priority")),
	}
}

func (s *server) addCard(r *request) (next, error) {
	card, err := s.desk.AddCard(r.ctx, desk.NewCard{Draft: r.draft(), Business: r.line("business")})
	return next{url: cardURL(card.ID), say: "Added to the board."}, err
}
