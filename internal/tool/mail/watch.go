package mail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"office/internal/config"
	"office/internal/pace"
	"office/internal/store"
	"office/internal/text"
)

const (
	maxIncoming = 16 << 10 // bytes of text; mail_read has the rest
	maxAttempts = 3        // to fetch one message
	maxBackoff  = 15 * time.Minute
	glance      = time.Second // between looks at the configuration
)

// Incoming is a new message. All its text is outside text.
type Incoming struct {
	Key       string // the same whenever this message is seen
	From      string // a bare address, or empty; anyone can forge it
	Subject   string
	Text      string    // the id to reply to and the header, then the body
	Arrived   time.Time // at the mail server; zero if it could not be read
	Automatic bool      // no person waits for an answer, and mail_send refuses to give one
}

// Watch hands each new message to deliver once, in order, until ctx ends. It does so in
// the transaction that records that it has, so a message that deliver returns an error
// for is tried again later. While no agent takes mail it does nothing.
//
// One node should watch at a time: see [store.DB.WhileLeading].
func (m *Mailbox) Watch(ctx context.Context, deliver func(ctx context.Context, tx *store.Tx, m Incoming) error) {
	for ctx.Err() == nil {
		w := watcher{Mailbox: m, account: m.watched(), deliver: deliver}
		w.run(ctx)
	}
}

// watched returns the account whose mail an agent takes, or zero.
func (m *Mailbox) watched() config.Mail {
	if account := m.cfg().Mail; account != nil && account.Agent != "" {
		return *account
	}
	return config.Mail{}
}

// watcher watches for as long as the settings stay the same.
type watcher struct {
	*Mailbox
	account config.Mail
	deliver func(context.Context, *store.Tx, Incoming) error

	stored   string // the cursor as last read or written
	stuck    string // the id of the message that could not be fetched
	attempts int
}

// deliveryError is a failure on our side, not the server's.
type deliveryError struct{ error }

func (w *watcher) run(ctx context.Context) {
	if w.account.Agent == "" {
		pause := 24 * time.Hour
		if w.forget(ctx) != nil {
			pause = time.Minute
		}
		w.wait(ctx, pause)
		return
	}
	for pause := w.account.Poll; ; {
		err := w.withInbox(ctx, w.account, func(in *inbox) error { return w.poll(ctx, in) })
		if err != nil && ctx.Err() == nil {
			w.db.Log().Warn("could not take new mail", "error", err)
		}
		if _, ours := errors.AsType[deliveryError](err); err == nil || ours {
			pause = w.account.Poll
		} else { // as providers lock an account that keeps failing to log in
			pause = max(min(2*pause, maxBackoff), w.account.Poll)
		}
		if !w.wait(ctx, pause) {
			return
		}
	}
}

// wait reports false if the settings change or ctx ends before d has passed.
func (w *watcher) wait(ctx context.Context, d time.Duration) bool {
	for pace.Tick(ctx, min(d, glance)) && w.watched() == w.account {
		if d -= glance; d <= 0 {
			return true
		}
	}
	return false
}

// forget drops the cursor, so that mail which comes while nobody takes it counts as old.
func (w *watcher) forget(ctx context.Context) error {
	if stored, err := w.db.Setting(ctx, cursorSetting); err != nil || stored == "" {
		return err
	}
	return w.db.Write(ctx, func(tx *store.Tx) error { return tx.Set(ctx, cursorSetting, "") })
}

func (w *watcher) poll(ctx context.Context, in *inbox) error {
	c, err := w.resume(ctx, in)
	if err != nil {
		return err
	}
	uids, err := c.pending(in)
	if err != nil {
		return err
	}
	for _, uid := range uids {
		if w.watched() != w.account {
			break
		}
		incoming, err := w.take(ctx, in, &c, uid)
		if err != nil {
			return err
		}
		if err := w.save(ctx, c, incoming); err != nil {
			return err
		}
	}
	return nil
}

// resume returns the stored cursor, made to fit the mailbox as it is now.
func (w *watcher) resume(ctx context.Context, in *inbox) (c cursor, err error) {
	if w.stored, err = w.db.Setting(ctx, cursorSetting); err != nil {
		return c, deliveryError{err}
	}
	account := strings.ToLower(w.account.Address + "/" + w.account.Mailbox)
	switch {
	case json.Unmarshal([]byte(w.stored), &c) != nil || c.Account != account:
		c, err = startCursor(in, account)
	case c.Validity != in.validity:
		err = c.renumber(in)
	default:
		return c, nil
	}
	if err != nil {
		return c, err
	}
	return c, w.save(ctx, c, nil)
}

// take moves c past one message, and returns it if it is new. A message that the server
// keeps failing to give is handed over as a note that says so, and so blocks no other.
func (w *watcher) take(ctx context.Context, in *inbox, c *cursor, uid imap.UID) (*Incoming, error) {
	id := in.id(uid)
	if w.stuck != id {
		w.stuck, w.attempts = id, 0
	}
	if w.attempts >= maxAttempts {
		c.UID = uid
		return &Incoming{Key: "mail-" + id, Subject: "A mail that could not be read",
			Text: fmt.Sprintf("Id: %s\n\n[Not read: the mail server failed to give this message. The owner must open it.]", id)}, nil
	}
	msg, err := in.get(id, maxMessage)
	if err != nil { // even errGone: the next search shows whether it was deleted
		w.attempts++
		return nil, err
	}
	if !c.isNew(msg) {
		c.UID = uid
		return nil, nil
	}
	c.pass(msg)
	header := msg.header()
	return &Incoming{
		Key:       msg.key(),
		From:      header.Sender(),
		Subject:   text.Line(header.Field("Subject"), 200),
		Text:      text.Cut(msg.text(ctx, w.account.Address), maxIncoming),
		Arrived:   msg.arrived,
		Automatic: automatic(header, w.account.Address) != "",
	}, nil
}

// save stores the cursor, and with it delivers incoming, if there is one.
func (w *watcher) save(ctx context.Context, c cursor, incoming *Incoming) error {
	encoded, err := json.Marshal(c)
	if err != nil {
		return deliveryError{err}
	}
	err = w.db.Write(ctx, func(tx *store.Tx) error {
		stored, err := tx.Setting(ctx, cursorSetting)
		if err != nil {
			return err
		}
		if stored != w.stored {
			return errors.New("another node has taken this mail")
		}
		if incoming != nil {
			if err := w.deliver(ctx, tx, *incoming); err != nil {
				return err
			}
		}
		return tx.Set(ctx, cursorSetting, string(encoded))
	})
	if err != nil {
		return deliveryError{err}
	}
	w.stored = string(encoded)
	return nil
}
