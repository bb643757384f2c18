package app

import (
	"context"
	"errors"
	"sync"

	"office/internal/config"
	"office/internal/memory"
	"office/internal/run"
	"office/internal/store"
	"office/internal/tool/mail"
)

// watchMail hands new mail to its agent. Mail over the hourly limit stays in the mailbox
// until there is room, and the owner is told once a day.
func (o *Office) watchMail(ctx context.Context) {
	held := make(chan error, 1) // the write that meets the limit is undone, so it cannot tell
	var watching sync.WaitGroup
	watching.Go(func() {
		defer close(held)
		o.DB.WhileLeading(ctx, func(ctx context.Context) {
			o.mailbox.Watch(ctx, func(ctx context.Context, tx *store.Tx, m mail.Incoming) error {
				err := o.takeMail(ctx, tx, m)
				if errors.Is(err, store.ErrTooMany) && len(held) == 0 {
					held <- err
				}
				return err
			})
		})
	})
	defer watching.Wait()
	for limit := range held {
		o.Desk.Warn(ctx, "mail-held", "New mail waits in the mailbox, and is taken as the hour passes: "+limit.Error()+".")
	}
}

// takeMail keeps a mail searchable and, if a person sent it, starts its run.
func (o *Office) takeMail(ctx context.Context, tx *store.Tx, m mail.Incoming) error {
	account := o.config().Mail
	if account == nil || account.Agent == "" {
		return errors.New("no agent takes mail any more")
	}
	m.Subject, m.Text = o.config().Redact(m.Subject), o.config().Redact(m.Text)
	if !m.Automatic {
		_, err := o.engine.Submit(ctx, tx, run.Message{
			Text: account.Prompt, Agent: account.Agent, Trigger: run.ByMail, Key: m.Key, Arose: m.Arrived, Attachment: m.Text, Outside: m.Source(),
		})
		if err != nil {
			return err
		}
	}
	_, err := o.library.Save(ctx, tx, memory.Draft{
		Path: memory.KindMail.Folder() + "/" + m.Key + ".txt", Title: m.Subject, Content: m.Text, Author: config.Office, Outside: m.Source(),
	})
	return err
}
