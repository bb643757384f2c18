package desk

import (
	"cmp"
	"context"
	"slices"

	"office/internal/board"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/store"
)

// OpenApprovals returns every action that is pending or scheduled, oldest first.
func (d *Desk) OpenApprovals(ctx context.Context) ([]gate.Action, error) {
	return every(ctx, d.Actions, func(a gate.Action) int64 { return a.ID },
		gate.Filter{Approvals: true, Status: gate.Pending}, gate.Filter{Approvals: true, Status: gate.Scheduled})
}

// CurrentCards returns every open card and every other that has changed since a time, oldest first.
func (d *Desk) CurrentCards(ctx context.Context, since store.Time) ([]board.Card, error) {
	return every(ctx, d.Cards, func(c board.Card) int64 { return c.ID }, board.Filter{Open: true}, board.Filter{ChangedSince: since})
}

// every returns all that any of the filters picks, once each and oldest first.
func every[T, F any](ctx context.Context, list func(context.Context, F, store.Page) ([]T, error), id func(T) int64, filters ...F) (all []T, err error) {
	for _, filter := range filters {
		for page := (store.Page{Limit: store.MaxLimit}); ; {
			part, err := list(ctx, filter, page)
			if err != nil {
				return nil, err
			}
			if all = append(all, part...); len(part) < page.Limit {
				break
			}
			page.Before = id(part[len(part)-1])
		}
	}
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(id(a), id(b)) })
	return slices.CompactFunc(all, func(a, b T) bool { return id(a) == id(b) }), nil
}

// CommentIn is [Desk.Comment] for a caller with rows of its own to commit with it. It
// returns the comment's id.
func (d *Desk) CommentIn(ctx context.Context, tx *store.Tx, card int64, comment string) (int64, error) {
	return board.Say(ctx, tx, card, config.Owner, comment)
}
