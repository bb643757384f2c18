package web

import (
	"fmt"
	"slices"

	"office/internal/board"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/store"
)

func (s *server) cardRoutes() {
	s.route("/cards/{id}", s.card, actions{
		"accept":    s.accept,
		"send-back": with(s.desk.SendBack, "comment", "Sent back."),
		"comment":   with(s.desk.Comment, "comment", ""),
		"cancel":    on(s.desk.CancelCard, "Cancelled."),
		"retry":     on(s.desk.RetryCard, "It is back in line."),
		"answer":    s.answer,
	})
	s.route("/cards/{id}/edit", s.changeCardForm, actions{"change": s.changeCard})
}

func cardURL(id int64) string { return fmt.Sprint("/cards/", id) }

type cardPage struct {
	desk.CardFile
	Urgency   string
	Own       bool // it is the owner's to do
	Editing   bool // its result
	Above     *board.Card
	Waiting   []gate.Action
	Taken     []gate.Action
	Questions []board.Question
}

func (s *server) card(r *request) (view, error) {
	file, err := s.desk.Card(r.ctx, r.id())
	if err != nil {
		return view{}, err
	}
	p := cardPage{CardFile: file, Own: file.Assignee == config.Owner, Editing: file.Status == board.Review && r.query("edit") != ""}
	p.Urgency = priorities[file.Priority]
	for _, a := range file.Actions {
		if a.Open() {
			p.Waiting = append(p.Waiting, a)
		} else {
			p.Taken = append(p.Taken, a)
		}
	}
	if file.Parent != 0 {
		above, err := s.desk.GetCard(r.ctx, file.Parent)
		if err != nil {
			return view{}, err
		}
		p.Above = &above
	}
	if file.Status == board.Doing {
		p.Questions, err = s.desk.Questions(r.ctx, board.QuestionFilter{Status: board.Open, Goal: file.Goal}, store.Page{})
		p.Questions = slices.DeleteFunc(p.Questions, func(q board.Question) bool { return q.Card != file.ID })
	}
	return view{template: "card", Title: file.Title, Section: "board", Data: p}, err
}

func (s *server) accept(r *request) (next, error) {
	_, err := s.desk.Accept(r.ctx, r.id(), r.field("result"))
	return next{url: cardURL(r.id()), say: "Done."}, err
}

func (s *server) changeCardForm(r *request) (view, error) {
	card, err := s.desk.GetCard(r.ctx, r.id())
	return s.cardFormView("Change the card", card), err
}

func (s *server) changeCard(r *request) (next, error) {
	d := r.draft()
	_, err := s.desk.EditCard(r.ctx, r.id(), board.Change{
		Title: &d.Title, Assignee: &d.Assignee, Context: &d.Context, Criteria: &d.Criteria, DueDate: &d.DueDate, Priority: &d.Priority,
	})
	return next{url: cardURL(r.id()), say: "Saved."}, err
}
