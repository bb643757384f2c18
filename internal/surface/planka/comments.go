package planka

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/store"
	"office/internal/text"
)

// signature ends each of the office's comments in Planka. It names the last of our
// comments in it, so that after a crash the comment is its own record.
func signature(last board.Comment) string {
	return "\n\nref " + text.Digest(fmt.Sprint(last.ID, last.CreatedAt.UnixMilli()))[:8]
}

// unsaid returns the linked cards that have comments which Planka may lack.
func (s *session) unsaid(ctx context.Context) (map[int64]bool, error) {
	ids, err := store.All[int64](ctx, s.db, `SELECT card_id FROM planka_cards p WHERE board = $1 AND NOT retired
		AND EXISTS (SELECT 1 FROM comments c WHERE c.card_id = p.card_id AND c.id > p.said)`, s.settings.Board)
	cards := map[int64]bool{}
	for _, id := range ids {
		cards[id] = true
	}
	return cards, err
}

func commentsAfter(ctx context.Context, q store.Querier, l *link) ([]board.Comment, error) {
	comments, err := board.Comments(ctx, q, l.Card)
	return slices.DeleteFunc(comments, func(c board.Comment) bool { return c.ID <= l.Said }), err
}

// say posts our new comments, several in one, as each rings the owner's bell.
func (s *session) say(ctx context.Context, l *link) error {
	comments, err := commentsAfter(ctx, s.db, l)
	if err != nil {
		return err
	}
	var batch strings.Builder
	for i, comment := range comments {
		if !slices.Contains(l.Imported, comment.ID) {
			fmt.Fprintf(&batch, "**%s:** %s\n\n", comment.Author, inert(s.desk.Config().Redact(comment.Text)))
		}
		if i < len(comments)-1 && batch.Len() < maxText {
			continue
		}
		if batch.Len() > 0 {
			if err := s.api.comment(ctx, l.Remote, strings.TrimSpace(batch.String())+signature(comment)); err != nil {
				return err
			}
		}
		batch.Reset()
		l.Said = comment.ID
		l.Imported = slices.DeleteFunc(l.Imported, func(id int64) bool { return id <= l.Said })
		if err := s.save(ctx, l); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) hearComments(ctx context.Context, l *link, shown card) error {
	comments, err := p.api.entries(ctx, shown.ID, "comments", l.Heard)
	if err != nil {
		return err
	}
	return p.db.Write(ctx, func(tx *store.Tx) error { return p.importComments(ctx, tx, l, shown, comments) })
}

// importComments takes the owner's comments, and learns from the office's own how far it had got.
func (p *pass) importComments(ctx context.Context, tx *store.Tx, l *link, shown card, comments []entry) error {
	unsaid, err := commentsAfter(ctx, tx, l)
	if err != nil {
		return err
	}
	for _, comment := range comments {
		switch l.Heard = comment.ID; {
		case comment.UserID == p.me:
			if i := slices.IndexFunc(unsaid, func(c board.Comment) bool { return strings.HasSuffix(comment.Text, signature(c)) }); i >= 0 {
				l.Said = max(l.Said, unsaid[i].ID)
			}
		case comment.UserID == p.owner && strings.TrimSpace(comment.Text) != "":
			id, err := p.desk.CommentIn(ctx, tx, l.Card, comment.Text)
			if err != nil {
				return err
			}
			l.Imported = append(l.Imported, id)
		}
	}
	l.Stamp = shown.stamp()
	return l.save(ctx, tx)
}

// commentOnce is for words that the office keeps no record of.
func (s *session) commentOnce(ctx context.Context, card, words string) error {
	comments, err := s.api.entries(ctx, card, "comments", 0)
	if err != nil || slices.ContainsFunc(comments, func(c entry) bool { return c.UserID == s.me && c.Text == words }) {
		return err
	}
	return s.api.comment(ctx, card, words)
}
