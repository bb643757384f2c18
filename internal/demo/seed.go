package demo

import (
	"context"
	"time"

	"office/internal/board"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/pace"
	"office/internal/run"
)

const (
	day      = 24 * time.Hour
	pastDays = 13
)

// seed has the engine work through two weeks, and then a morning, by moving its clock.
// No row is written for show.
func (t *tour) seed(ctx context.Context) error {
	for ago := pastDays; ago > 0; ago-- {
		chores := []run.Message{{Agent: "finance", Text: "Reconcile today's payments.", Trigger: "schedule:reconcile", Business: "Online shop"}}
		for range ago * 5 % 4 { // some days are busier
			chores = append(chores, run.Message{Agent: "support", Text: "Check for orders that are late.", Trigger: "hook:orders", Business: "Online shop"})
		}
		if err := t.work(ctx, time.Duration(ago)*day, chores...); err != nil {
			return err
		}
	}
	if err := t.work(ctx, 40*time.Minute, run.Message{Text: "Launch our winter candle, Pine & Smoke.", Business: "Online shop"}); err != nil {
		return err
	}
	// The brief comes before the scheduled action, whose clock is the visitor's to start.
	if _, err := t.Desk.Brief(ctx); err != nil {
		return err
	}
	if err := t.work(ctx, 25*time.Minute, run.Message{Text: "Get us ready for the spring market.", Business: "Markets"}); err != nil {
		return err
	}
	if err := t.work(ctx, 10*time.Minute, run.Message{Text: "Deal with this morning's customer mail.", Business: "Online shop"}); err != nil {
		return err
	}
	t.behind.Store(0)
	_, err := t.Desk.AddCard(ctx, desk.NewCard{Draft: board.Draft{
		Title: "Photograph Pine & Smoke for the shop", Assignee: config.Owner, DueDate: t.now().Add(3 * day).Format(time.DateOnly),
		Context: "In daylight, on the slate. One lit, and one with the lid on.",
	}})
	return err
}

// work gives the office messages at a time in the past, and waits until it rests.
func (t *tour) work(ctx context.Context, ago time.Duration, messages ...run.Message) error {
	t.behind.Store(int64(ago))
	for _, message := range messages {
		if _, err := t.Desk.Ask(ctx, message); err != nil {
			return err
		}
	}
	for pace.Sleep(ctx, 5*time.Millisecond) {
		if idle, err := t.DB.Idle(ctx); idle || err != nil {
			return err
		}
	}
	return ctx.Err()
}
