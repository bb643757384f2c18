package board

import (
	"cmp"
	"context"
	"strings"

	"office/internal/store"
)

// CommentKind tells words from records.
type CommentKind string

// The kinds of comment.
const (
	Remark CommentKind = "remark" // someone's words, which the card's next run reads
	Record CommentKind = "record" // what someone did, written by the office
)

// Comment is an entry in a card's history.
type Comment struct {
	ID        int64       `db:"id"         json:"id"`
	Card      int64       `db:"card_id"    json:"card_id"`
	Author    string      `db:"author"     json:"author"`
	Kind      CommentKind `db:"kind"       json:"kind" enum:"remark,record"`
	Text      string      `db:"text"       json:"text"`
	CreatedAt store.Time  `db:"created_at" json:"created_at"`
}

// Say adds a remark to a card, and returns its id.
func Say(ctx context.Context, tx *store.Tx, card int64, author, text string) (int64, error) {
	if strings.TrimSpace(text) == "" {
		return 0, store.Errorf(store.ErrInvalid, "the comment is empty")
	}
	remark := Comment{Card: card, Author: author, Kind: Remark, Text: text}
	err := cmp.Or(remark.add(ctx, tx), tx.Await(ctx))
	return remark.ID, err
}

// Log records on a card what someone did. Card zero, a message's, has no log.
func Log(ctx context.Context, tx *store.Tx, card int64, author, text string) error {
	if card == 0 {
		return nil
	}
	return (&Comment{Card: card, Author: author, Kind: Record, Text: text}).add(ctx, tx)
}

// add needs the card to exist.
func (c *Comment) add(ctx context.Context, tx *store.Tx) error {
	err := tx.Later(ctx, &c.ID, `INSERT INTO comments (card_id, author, kind, text, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		c.Card, c.Author, c.Kind, c.Text, tx.Now())
	if err != nil {
		return err
	}
	tx.Publish(store.Event{Kind: store.CommentEvent, ID: c.Card, Agent: c.Author})
	return tx.Queue(ctx, `UPDATE cards SET updated_at = $2 WHERE id = $1`, c.Card, tx.Now())
}

// Comments returns a card's history, oldest first.
func Comments(ctx context.Context, q store.Querier, card int64) ([]Comment, error) {
	return store.All[Comment](ctx, q, `SELECT * FROM comments WHERE card_id = $1 ORDER BY id`, card)
}

// Mark records that a card's history or reason may carry outside text. Its first mark stays.
func Mark(ctx context.Context, tx *store.Tx, card int64, outside string) error {
	if card == 0 || outside == "" {
		return nil
	}
	return tx.Exec(ctx, `UPDATE cards SET outside = $2 WHERE id = $1 AND outside = ''`, card, outside)
}
