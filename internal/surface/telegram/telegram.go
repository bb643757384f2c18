// Package telegram puts the office in the owner's Telegram chat, by long polling.
//
// What comes in is stored, then acted on, then answered, each by a loop of its own, so
// that neither a crash nor an outage loses or repeats a step. What goes out comes
// from the outbox of notices.
package telegram

import (
	"context"
	"fmt"
	"sync"
	"time"

	"office/internal/config"
	"office/internal/desk"
	"office/internal/notice"
	"office/internal/pace"
	"office/internal/store"
)

// Channel is the name under which the owner's chat takes notices from the outbox.
const Channel = "telegram"

// LogChannel is the name under which a log chat does so.
func LogChannel(chat int64) string { return fmt.Sprint(Channel, "-log:", chat) }

const (
	firstRetry = time.Second
	lastRetry  = 30 * time.Second
)

type server struct {
	desk     *desk.Desk
	db       *store.DB
	settings config.Telegram
	main     *bot
	bots     map[string]*bot // by id, the main one included

	urgent, ordinary, answered bell
	refreshing                 sync.Mutex
}

// Serve runs the bots until ctx ends. Only one node may do so at a time.
func Serve(ctx context.Context, d *desk.Desk, db *store.DB, settings config.Telegram) {
	s := &server{
		desk: d, db: db, settings: settings, main: newBot(settings.APIURL, "", settings.Token),
		urgent: make(bell, 1), ordinary: make(bell, 1), answered: make(bell, 1),
	}
	s.bots = map[string]*bot{s.main.id: s.main}
	for agent, token := range settings.Bots {
		b := newBot(settings.APIURL, agent, token)
		s.bots[b.id] = b
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	for _, b := range s.bots {
		loops.Go(func() { s.poll(ctx, b) })
		loops.Go(func() { s.persist(ctx, "set up "+b.String(), func() error { return s.setUp(ctx, b) }) })
	}
	loops.Go(func() { s.each(ctx, s.urgent, "stage IN ('new', 'begun') AND urgent", s.handle) })
	loops.Go(func() { s.each(ctx, s.ordinary, "stage IN ('new', 'begun') AND NOT urgent", s.handle) })
	loops.Go(func() { s.each(ctx, s.answered, "stage = 'answered'", s.reply) })
	loops.Go(func() {
		s.persist(ctx, "show what waits", func() error { _, err := s.introduce(ctx); return err })
		notice.Deliver(ctx, db, Channel, ownerChat{s})
	})
	if settings.LogChat != 0 {
		loops.Go(func() { notice.Deliver(ctx, db, LogChannel(settings.LogChat), logChat{s}) })
	}
}

// setUp gives a bot its menu of commands, and learns the main one's name.
func (s *server) setUp(ctx context.Context, b *bot) error {
	err := b.call(ctx, "setMyCommands", struct {
		Commands []command `json:"commands"`
	}{commands()}, nil)
	if err == nil && b == s.main {
		var me user
		if err = b.call(ctx, "getMe", struct{}{}, &me); err == nil {
			err = s.desk.NameTelegramBot(ctx, me.Username)
		}
	}
	if refused := refusalIn(err); refused.badToken() || refused.final() { // polling reports the token
		return nil
	}
	return err
}

// botOf returns an agent's own bot, or else the office's.
func (s *server) botOf(agent string) *bot {
	for _, b := range s.bots {
		if b.agent == agent {
			return b
		}
	}
	return s.main
}

// persist calls try until it succeeds or ctx ends, and logs its first failure.
func (s *server) persist(ctx context.Context, what string, try func() error) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := try()
		if err == nil || ctx.Err() != nil {
			return
		}
		if wait == firstRetry {
			s.db.Log().Warn("Telegram: cannot "+what+", and will keep trying", "error", err)
		}
		if !pace.Sleep(ctx, wait) {
			return
		}
	}
}

// bell wakes a loop. A ring is kept until it is heard.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
