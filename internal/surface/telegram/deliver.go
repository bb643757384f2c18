package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
)

const (
	// stale is the age past which a notice is sent only if it still matters, so that a chat
	// that was off for weeks is not flooded.
	stale = 24 * time.Hour

	introducedSetting = "telegram:introduced"
)

// ownerChat carries what needs the owner.
type ownerChat struct{ *server }

// Deliver implements [notice.Channel]. It waits until there is an owner.
func (c ownerChat) Deliver(ctx context.Context, n notice.Notice) (told bool, err error) {
	owner, err := c.awaitOwner(ctx)
	if err != nil {
		return false, err
	}
	about, asks := subjectOf(n)
	var shown bool
	if about.Kind != "" {
		if shown, err = c.refresh(ctx, about, owner); err != nil {
			return false, err
		}
	}
	p, b := post{Chat: owner}, c.botOf(n.Agent)
	old := c.db.Now().Sub(n.CreatedAt.Time) > stale
	switch {
	case asks:
		now, err := c.view(ctx, about)
		if err != nil || old && len(now.buttons) == 0 {
			return false, err
		}
		if shown && (old || n.Kind != notice.Expiring) {
			return true, nil // which starts its window, if it was sent just before a crash
		}
		if p.Show = &about; n.Kind == notice.Expiring {
			p.Body = plain("This expires soon.\n\n")
		}
	case n.Kind == notice.Reply || n.Kind == notice.RunFailed:
		r, err := c.runOf(ctx, n)
		if err != nil {
			return false, err
		}
		id, asked := strings.CutPrefix(r.Channel, runChannel)
		if n.Kind == notice.Reply && !asked && (old || !unread(r) || c.settings.LogChat != 0) {
			return false, nil
		}
		b, p.Silent, p.Body = cmp.Or(c.bots[id], b), n.Kind == notice.Reply && !asked, runNews(n, r)
	case n.Kind.Routine() || old && n.Kind == notice.Brief:
		return false, nil
	default:
		whole, err := c.desk.WholeText(ctx, n)
		if err != nil {
			return false, err
		}
		p.Body = markdown(whole)
	}
	return c.tell(ctx, b, n.Key(), p)
}

// tell sends the owner a post, and reports whether they have it.
func (s *server) tell(ctx context.Context, b *bot, name string, p post) (told bool, err error) {
	err = s.send(ctx, b, place{Channel, name}, p)
	if b != s.main && refusalIn(err).shutOut() { // a bot cannot write to someone who has not started it
		err = s.send(ctx, s.main, place{Channel, name}, p)
	}
	switch refused := refusalIn(err); {
	case refused.final():
		s.desk.Warn(ctx, "telegram:refused", fmt.Sprintf("A message could not be sent to you (%v). The office's inbox has all that waits.", err))
		return false, nil
	case refused.shutOut() && !refused.badToken():
		return false, fmt.Errorf("%w: open the bot in Telegram, and press Start", err)
	}
	return err == nil, err
}

// awaitOwner returns the owner's id once they are paired, and have been shown what waits.
func (s *server) awaitOwner(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for posted := s.db.Subscribe(ctx, store.NoticeEvent); ctx.Err() == nil; <-posted { // pairing posts one
		if owner, err := s.introduce(ctx); owner != 0 || err != nil {
			return owner, err
		}
	}
	return 0, ctx.Err()
}

// introduce shows a new owner, or the owner of a new bot, all that waits however old it is.
func (s *server) introduce(ctx context.Context) (owner int64, err error) {
	if owner, _, err = s.desk.TelegramOwner(ctx); owner == 0 || err != nil {
		return 0, err
	}
	pair := fmt.Sprint(s.main.id, ":", owner)
	if known, err := s.db.Setting(ctx, introducedSetting); known == pair || err != nil {
		return owner, err
	}
	posts, err := s.waiting(ctx, store.MaxLimit)
	if err != nil {
		return 0, err
	}
	for _, p := range posts {
		var shown bool
		if p.Chat = owner; p.Show != nil {
			shown, err = s.refresh(ctx, *p.Show, owner)
		}
		if !shown && err == nil {
			_, err = s.tell(ctx, s.main, pair, p)
		}
		if err != nil {
			return 0, err
		}
	}
	return owner, s.db.Write(ctx, func(tx *store.Tx) error { return tx.Set(ctx, introducedSetting, pair) })
}

func (s *server) runOf(ctx context.Context, n notice.Notice) (run.Run, error) {
	r, err := s.desk.Run(ctx, n.Subject)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return r, err
}

// unread reports whether a run has a reply that nobody waits for.
func unread(r run.Run) bool { return r.Output != "" && r.Unattended() }

func runNews(n notice.Notice, r run.Run) rich {
	switch {
	case n.Kind != notice.Reply:
		return plain("%s", n.Text)
	case unread(r):
		return append(rich{}.with(bold, fmt.Sprintf("%s, for %s", r.Agent, r.StartedBy)).say("\n"), markdown(r.Output)...).flagged(r.Flags)
	default:
		return markdown(cmp.Or(r.Output, n.Text)).flagged(r.Flags)
	}
}

// logChat carries routine movement. Others may read it, so it never has buttons, and
// never counts as the owner's having been told.
type logChat struct{ *server }

// Deliver implements [notice.Channel].
func (c logChat) Deliver(ctx context.Context, n notice.Notice) (told bool, err error) {
	if !n.Kind.Routine() || c.db.Now().Sub(n.CreatedAt.Time) > stale {
		return false, nil
	}
	p := post{Body: plain("%s", n.Text), Silent: true}
	if n.Kind == notice.Reply {
		r, err := c.runOf(ctx, n)
		if err != nil || !unread(r) { // the owner's conversations are their own
			return false, err
		}
		p.Body = runNews(n, r)
	}
	// A group gets a new id when Telegram makes it a supergroup.
	movedSetting := fmt.Sprint("telegram:moved:", c.settings.LogChat)
	moved, err := c.db.Setting(ctx, movedSetting)
	if err != nil {
		return false, err
	}
	id, _ := strconv.ParseInt(moved, 10, 64)
	p.Chat = cmp.Or(id, c.settings.LogChat)
	err = c.send(ctx, c.main, place{"log", n.Key()}, p)
	switch refused := refusalIn(err); {
	case refused.Parameters.MovedTo != 0:
		return false, errors.Join(err, c.db.Write(ctx, func(tx *store.Tx) error {
			return tx.Set(ctx, movedSetting, strconv.FormatInt(refused.Parameters.MovedTo, 10))
		}))
	case refused.final() || refused.shutOut() && !refused.badToken():
		c.desk.Warn(ctx, "telegram:log", fmt.Sprintf("The log chat cannot be written to (%v). Add the bot to that group, or mend log_chat in office.yaml.", err))
		if refused.final() {
			return false, nil
		}
	}
	return false, err
}
