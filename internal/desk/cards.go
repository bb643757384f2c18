package desk

import (
	"cmp"
	"context"
	"strings"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/learn"
	"office/internal/memory"
	"office/internal/run"
	"office/internal/store"
)

// Cards returns cards, newest first.
func (d *Desk) Cards(ctx context.Context, filter board.Filter, page store.Page) ([]board.Card, error) {
	filter.Business = config.BusinessKey(filter.Business)
	return board.List(ctx, d.parts.DB, filter, page)
}

// CountCards returns how many cards a filter picks.
func (d *Desk) CountCards(ctx context.Context, filter board.Filter) (int, error) {
	filter.Business = config.BusinessKey(filter.Business)
	return board.Count(ctx, d.parts.DB, filter)
}

// CardFile is a card with all that belongs to it.
type CardFile struct {
	board.Card
	Earlier  []board.Card    `json:"after"    doc:"The cards that it comes after."`
	Later    []board.Card    `json:"before"   doc:"The cards that come after it."`
	Children []board.Card    `json:"children"`
	Comments []board.Comment `json:"comments"`
	Runs     []run.Run       `json:"runs"`
	Actions  []gate.Action   `json:"actions"  doc:"Its calls that could be seen from outside, whatever came of them."`
	Cost     budget.Money    `json:"cost_usd" doc:"Of its own runs."`
}

// GetCard returns a card alone.
func (d *Desk) GetCard(ctx context.Context, id int64) (board.Card, error) {
	return board.Get(ctx, d.parts.DB, id)
}

// Card returns a card with all that belongs to it.
func (d *Desk) Card(ctx context.Context, id int64) (CardFile, error) {
	var errs [6]error
	db, all, file := d.parts.DB, store.Page{Limit: store.MaxLimit}, CardFile{Actions: []gate.Action{}}
	file.Card, errs[0] = board.Get(ctx, db, id)
	file.Earlier, errs[1] = board.Earlier(ctx, db, id)
	file.Later, errs[2] = board.Later(ctx, db, id)
	file.Children, errs[3] = board.Children(ctx, db, id)
	file.Comments, errs[4] = board.Comments(ctx, db, id)
	file.Runs, errs[5] = run.List(ctx, db, run.Filter{Card: id}, all)
	if err := cmp.Or(errs[:]...); err != nil {
		return file, err
	}
	for _, r := range file.Runs {
		actions, err := gate.List(ctx, db, gate.Filter{Run: r.ID, Outward: true}, all)
		if err != nil {
			return file, err
		}
		file.Actions, file.Cost = append(file.Actions, actions...), file.Cost+r.Cost
	}
	return file, nil
}

// NewCard is a card that the owner adds.
type NewCard struct {
	board.Draft
	Business string `json:"business,omitempty"`
}

// AddCard puts a card on the board, for an agent or for the owner.
func (d *Desk) AddCard(ctx context.Context, card NewCard) (board.Card, error) {
	return write(ctx, d, func(tx *store.Tx) (board.Card, error) { return d.AddCardIn(ctx, tx, card) })
}

// AddCardIn is [Desk.AddCard] for a caller with rows of its own to commit with it.
func (d *Desk) AddCardIn(ctx context.Context, tx *store.Tx, card NewCard) (board.Card, error) {
	card.Assignee = cmp.Or(card.Assignee, d.Config().Chief)
	made, err := board.Create(ctx, tx, board.Plan{
		Drafts: []board.Draft{card.Draft}, Assignees: d.Assignees(), Author: config.Owner, Business: config.BusinessKey(card.Business),
	})
	if err != nil {
		return board.Card{}, err
	}
	return made[0], nil
}

// Assignees returns all who can be given a card.
func (d *Desk) Assignees() []string { return append(d.AgentNames(), config.Owner) }

// EditCard changes a card's words, assignee, priority or due date.
func (d *Desk) EditCard(ctx context.Context, id int64, change board.Change) (board.Card, error) {
	return d.changeCard(ctx, id, func(tx *store.Tx, card *board.Card) error { return card.Edit(ctx, tx, change, d.Assignees()) })
}

// Accept makes a card done. A result that is not empty replaces the agent's.
func (d *Desk) Accept(ctx context.Context, id int64, result string) (board.Card, error) {
	result = strings.TrimSpace(strings.ReplaceAll(result, "\r\n", "\n"))
	return d.changeCard(ctx, id, func(tx *store.Tx, card *board.Card) error {
		example, judged := learn.Example{Kind: learn.Accepted}, *card
		if result != "" && result != card.Result {
			example.Kind, example.Final = learn.Edited, result
			if err := d.revise(ctx, tx, card, result); err != nil {
				return err
			}
		}
		if err := card.Accept(ctx, tx); err != nil {
			return err
		}
		if err := keepExample(ctx, tx, judged, example); err != nil {
			return err
		}
		return d.adopt(ctx, tx, card)
	})
}

func (d *Desk) revise(ctx context.Context, tx *store.Tx, card *board.Card, result string) error {
	if err := card.Revise(ctx, tx, result); err != nil || card.ResultPath == "" {
		return err
	}
	_, err := d.parts.Library.Save(ctx, tx, memory.Draft{
		Path: card.ResultPath, Title: card.Title, Content: result + "\n", Author: config.Owner, Business: card.Business, Outside: card.Outside,
	})
	return err
}

// SendBack has a card's agent work it again, with the owner's comment.
func (d *Desk) SendBack(ctx context.Context, id int64, comment string) (board.Card, error) {
	return d.changeCard(ctx, id, func(tx *store.Tx, card *board.Card) error {
		if err := card.SendBack(ctx, tx, comment); err != nil {
			return err
		}
		return keepExample(ctx, tx, *card, learn.Example{Kind: learn.SentBack, Words: comment})
	})
}

// Comment adds the owner's remark to a card. The card's next run reads it.
func (d *Desk) Comment(ctx context.Context, id int64, comment string) (board.Card, error) {
	return d.changeCard(ctx, id, func(tx *store.Tx, _ *board.Card) error {
		_, err := d.CommentIn(ctx, tx, id, comment)
		return err
	})
}

// CancelCard cancels a card and the unfinished work under it.
func (d *Desk) CancelCard(ctx context.Context, id int64) (board.Card, error) {
	return write(ctx, d, func(tx *store.Tx) (board.Card, error) { return d.parts.Engine.CancelCard(ctx, tx, id) })
}

// RetryCard gets a blocked or cancelled card going again.
func (d *Desk) RetryCard(ctx context.Context, id int64) (board.Card, error) {
	return write(ctx, d, func(tx *store.Tx) (board.Card, error) { return d.parts.Engine.RetryCard(ctx, tx, id) })
}

// MoveCard does what the owner means by dragging a card to a column.
func (d *Desk) MoveCard(ctx context.Context, id int64, to board.Status, comment string) (board.Card, error) {
	card, err := d.GetCard(ctx, id)
	switch again := to == board.Todo || to == board.Doing; {
	case err != nil || card.Status == to:
		return card, err
	case to == board.Done:
		return d.Accept(ctx, id, "")
	case to == board.Cancelled:
		return d.CancelCard(ctx, id)
	case again && card.Status.Stuck():
		return d.RetryCard(ctx, id)
	case again && card.Status.Delivered():
		return d.SendBack(ctx, id, cmp.Or(strings.TrimSpace(comment), "Please do it again."))
	default:
		return card, store.Errorf(store.ErrConflict, "%s goes from %s to %s only as it is worked; you can accept, send back, retry or cancel it", card, card.Status, to)
	}
}

func (d *Desk) changeCard(ctx context.Context, id int64, change func(*store.Tx, *board.Card) error) (board.Card, error) {
	return write(ctx, d, func(tx *store.Tx) (board.Card, error) {
		card, err := board.Get(ctx, tx, id)
		if err == nil {
			err = change(tx, &card)
		}
		return card, err
	})
}
