package telegram

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// maxPieces is the most messages that one text takes. A longer one goes as a file.
const maxPieces = 5

// post is something to send.
type post struct {
	Chat   int64  `json:"chat"`
	Body   rich   `json:"body,omitempty"`
	Silent bool   `json:"silent,omitempty"`
	Terms  *terms `json:"terms,omitempty"`

	// Show follows the body, as it is when it is sent, and sets the terms.
	Show *subject `json:"show,omitempty"`
}

func (p *post) redact(cfg *config.Config) {
	p.Body = slices.Clone(p.Body)
	for i, s := range p.Body {
		p.Body[i].Text = store.Text(cfg.Redact(s.Text))
	}
}

// place says which post of which queue is being sent. A queue sends one at a time, and
// remembers how far it got, so that another try goes on from there.
type place struct{ queue, post string }

// send returns nil once the chat has all of a post.
func (s *server) send(ctx context.Context, b *bot, at place, p post) error {
	about := p.Show
	if p.Terms != nil {
		about = &p.Terms.subject
	}
	var now view
	if about != nil {
		var err error
		if now, err = s.view(ctx, *about); err != nil {
			return err
		}
	}
	if p.Show != nil {
		p.Body = slices.Concat(p.Body, now.body)
		if len(now.buttons) > 0 {
			p.Terms = &terms{subject: *p.Show, Version: now.version, Buttons: now.buttons, Awaits: now.awaits}
		} else {
			p.Body = p.Body.with(bold, now.footer())
		}
	}
	p.redact(s.desk.Config())
	if err := s.transmit(ctx, b, at, p, now.footer()); err != nil || p.Terms == nil {
		return err
	}
	if p.Show != nil && now.untold {
		if _, err := s.desk.Seen(ctx, about.Number); err != nil {
			return err
		}
	}
	// Sending took time, in which it may have been decided, or its window may have moved.
	_, err := s.refresh(ctx, *about, p.Chat)
	return err
}

// transmit sends the messages of a post that the chat does not have yet. The buttons go
// on the last, so that nothing can be decided before all of it is there.
func (s *server) transmit(ctx context.Context, b *bot, at place, p post, footer string) error {
	whole, pieces := p.Body.String(), p.Body.split()
	attached := len(pieces) > maxPieces
	if attached {
		title, _, _ := strings.Cut(strings.TrimSpace(whole), "\n")
		pieces = []rich{nil, plain("%s\n\nThis is too long for a message. All of it is in the file above.\n", text.Line(title, 200))}
	}
	setting, name := "telegram:sent:"+at.queue, text.Digest(fmt.Sprintln(at.post, b.id, p.Chat, whole))+":"
	progress, err := s.db.Setting(ctx, setting)
	if err != nil {
		return err
	}
	sent, _ := strconv.Atoi(strings.TrimPrefix(progress, name)) // another post's is no number
	for ; sent < len(pieces); sent++ {
		out, last := outgoing{Chat: p.Chat, Silent: p.Silent || sent > 0 && !attached}, sent == len(pieces)-1
		var o offer
		switch {
		case attached && !last:
			err = b.attach(ctx, p.Chat, whole)
		case last && p.Terms != nil:
			o, err = s.offer(ctx, b, out, *p.Terms, pieces[sent], footer)
		default:
			_, err = b.write(ctx, out, pieces[sent])
		}
		if err != nil || last && p.Terms == nil { // the caller records that the post is done
			return err
		}
		ctx := context.WithoutCancel(ctx) // it was sent, even if the office is stopping
		err = s.db.Write(ctx, func(tx *store.Tx) error {
			if err := tx.Exec(ctx, `UPDATE telegram_offers SET message_id = $2 WHERE id = $1`, o.ID, o.Message); err != nil {
				return err
			}
			return tx.Set(ctx, setting, name+strconv.Itoa(sent+1))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// offer sends a message that the owner can act on. It is stored first, as Telegram may
// show a message and fail to say so, and its buttons must still work.
func (s *server) offer(ctx context.Context, b *bot, out outgoing, t terms, body rich, footer string) (o offer, err error) {
	o = offer{terms: t, ID: rand.Text(), Bot: b.id, Chat: out.Chat, Body: store.Slice[span](body), Footer: footer, CreatedAt: s.db.Now()}
	if len(t.Buttons) == 0 { // Telegram cannot change a message that opens a reply
		o.Body, o.Footer, o.Closed = nil, "", true
	}
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		// An outage leaves one row, not one for each try.
		err := tx.Get(ctx, &o.ID, `SELECT id FROM telegram_offers WHERE kind = $1 AND subject_id = $2 AND message_id = 0 AND NOT closed
			AND bot = $3 AND chat_id = $4 AND version = $5 AND draft = $6 AND buttons = $7 AND body = $8 LIMIT 1`,
			o.Kind, o.Number, o.Bot, o.Chat, o.Version, o.Draft, o.Buttons, o.Body)
		if errors.Is(err, store.ErrNotFound) {
			return o.insert(ctx, tx)
		}
		return err
	})
	if err != nil {
		return o, err
	}
	out.Markup = o.markup()
	o.Message, err = b.write(ctx, out, slices.Concat(body, rich{}.with(bold, o.Footer)))
	return o, err
}
