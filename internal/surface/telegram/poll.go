package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"office/internal/pace"
	"office/internal/store"
)

const (
	// Telegram holds an update for a day. After a silent week its ids start anywhere,
	// perhaps below an old offset, so none is kept for longer than it is of use.
	offsetLife = 24 * time.Hour
	updateLife = 3 * 24 * time.Hour

	// One conflict is a restart. Two this close are another program.
	conflictSpan = 10 * time.Minute
)

type poller struct {
	*server
	bot        *bot
	offset     int64
	heardAt    store.Time
	conflictAt store.Time
}

func (s *server) poll(ctx context.Context, b *bot) {
	p := poller{server: s, bot: b}
	for ctx.Err() == nil {
		s.persist(ctx, "hear "+b.String(), func() error { return p.pollOnce(ctx) })
	}
}

// pollOnce moves the offset, which is what confirms updates, only once they are stored.
func (p *poller) pollOnce(ctx context.Context) error {
	if p.db.Now().Sub(p.heardAt.Time) > offsetLife {
		p.offset = 0
	}
	updates, err := p.bot.updates(ctx, p.offset)
	if err != nil {
		p.diagnose(ctx, refusalIn(err))
		return err
	}
	if len(updates) == 0 {
		return nil
	}
	if err := p.keep(ctx, updates); err != nil {
		return err
	}
	next := updates[len(updates)-1].ID + 1
	if next == p.offset { // a server that ignores the offset must not be asked without pause
		pace.Sleep(ctx, firstRetry)
	}
	p.offset, p.heardAt = next, p.db.Now()
	return nil
}

// diagnose warns the owner of a failure that only they can mend.
func (p *poller) diagnose(ctx context.Context, refused refusal) {
	var cause string
	switch conflict := refused.Code == http.StatusConflict; {
	case refused.badToken():
		cause = "Telegram refuses its token. Copy it again from @BotFather."
	case conflict && strings.Contains(refused.Description, "webhook"):
		cause = "another program has set a webhook on it. Give the office a bot of its own, or switch that program off."
	case conflict && p.db.Now().Sub(p.conflictAt.Time) < conflictSpan:
		cause = "another program polls with the same token. Stop that one, or give the office a bot of its own."
	case conflict:
		p.conflictAt = p.db.Now()
	}
	if cause != "" {
		p.desk.Warn(ctx, "telegram:poll:"+p.bot.id, fmt.Sprintf("Messages to %s do not arrive: %s", p.bot, cause))
	}
}

// keep stores the owner's updates, and others' messages while one may be a pairing code.
func (p *poller) keep(ctx context.Context, updates []update) error {
	owner, pairing, err := p.desk.TelegramOwner(ctx)
	if err != nil {
		return err
	}
	var heard []update
	for _, u := range updates {
		if from := u.speaker(); from != 0 && (from == owner || u.Message != nil && (pairing || owner == 0)) {
			heard = append(heard, u)
		}
	}
	if len(heard) == 0 {
		return nil
	}
	cfg := p.desk.Config()
	defer p.urgent.ring()
	defer p.ordinary.ring()
	return p.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Exec(ctx, `DELETE FROM telegram_updates WHERE stage = 'done' AND received_at < $1`, tx.Now().Plus(-updateLife)); err != nil {
			return err
		}
		for _, u := range heard {
			for m := u.Message; m != nil; m = m.ReplyTo {
				m.Text, m.Caption = cfg.Redact(m.Text), cfg.Redact(m.Caption)
			}
			content, err := json.Marshal(u)
			if err != nil {
				return err
			}
			err = tx.Exec(ctx, `INSERT INTO telegram_updates (bot, update_id, urgent, stage, content, replies, received_at)
				VALUES ($1, $2, $3, 'new', $4, '', $5) ON CONFLICT DO NOTHING`, p.bot.id, u.ID, u.speaker() == owner && u.urgent(), string(content), tx.Now())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// urgent reports whether an update must not wait behind a large file or a brief.
func (u update) urgent() bool {
	if u.Message == nil {
		return true
	}
	name, _ := commandIn(u.Message)
	return name == "stop" || name == "pause" || name == "resume"
}
