package notice

import (
	"context"
	"errors"
	"strconv"
	"time"

	"office/internal/pace"
	"office/internal/store"
)

// Channel carries notices somewhere.
type Channel interface {
	// Deliver reports whether the owner now has the notice before them, in full.
	// A channel that has no use for a notice, or can never carry it, returns false
	// and nil. After an error the same notice comes again, so one may arrive twice.
	Deliver(ctx context.Context, n Notice) (told bool, err error)
}

const (
	// backlog is how far back a channel starts, the first time that it is used.
	backlog = time.Hour

	batch      = 50
	firstRetry = time.Second
	lastRetry  = time.Minute
)

// Deliver passes every notice to a channel, in order, until ctx ends. Each name has
// its own place in the outbox, so a channel that is down holds up no other.
func Deliver(ctx context.Context, db *store.DB, name string, channel Channel) {
	posted := db.Subscribe(ctx, store.NoticeEvent)
	for retry := firstRetry; ctx.Err() == nil; {
		if err := Flush(ctx, db, name, channel); err != nil {
			if ctx.Err() == nil {
				db.Log().Warn("a notice was not delivered, and will be sent again", "channel", name, "error", err)
			}
			pace.Sleep(ctx, retry)
			retry = min(2*retry, lastRetry)
			continue
		}
		retry = firstRetry
		select {
		case <-posted:
		case <-time.After(lastRetry): // another node's event may have been missed
		}
	}
}

// Flush passes a channel the notices that it has not had, up to the first error.
func Flush(ctx context.Context, db *store.DB, name string, channel Channel) error {
	for {
		waiting, err := Undelivered(ctx, db, name)
		if errors.Is(err, store.ErrNotFound) {
			if err = db.Write(ctx, func(tx *store.Tx) error { return openChannel(ctx, tx, name) }); err == nil {
				continue
			}
		}
		if err != nil || len(waiting) == 0 {
			return err
		}
		for _, n := range waiting {
			told, err := channel.Deliver(ctx, n)
			if err != nil {
				return err
			}
			if err := passed(context.WithoutCancel(ctx), db, name, n.ID, told); err != nil {
				return err
			}
		}
	}
}

// Undelivered returns the oldest notices that a channel has not had, or
// [store.ErrNotFound] for a channel that was never used.
func Undelivered(ctx context.Context, q store.Querier, name string) ([]Notice, error) {
	place, err := q.Setting(ctx, placeOf(name))
	if err != nil {
		return nil, err
	}
	last, err := strconv.ParseInt(place, 10, 64)
	if err != nil {
		return nil, store.Errorf(store.ErrNotFound, "the channel %s has no place in the outbox", name)
	}
	var waiting []Notice
	err = q.Select(ctx, &waiting, `SELECT * FROM notices WHERE id > $1 ORDER BY id LIMIT $2`, last, batch)
	return waiting, err
}

func placeOf(channel string) string { return "delivered:" + channel }

func openChannel(ctx context.Context, tx *store.Tx, name string) error {
	var last int64
	err := tx.Get(ctx, &last, `SELECT COALESCE((SELECT id FROM notices WHERE created_at < $1 ORDER BY id DESC LIMIT 1), 0)`,
		tx.Now().Plus(-backlog))
	if err != nil {
		return err
	}
	return tx.Set(ctx, placeOf(name), strconv.FormatInt(last, 10))
}

func passed(ctx context.Context, db *store.DB, name string, id int64, told bool) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Set(ctx, placeOf(name), strconv.FormatInt(id, 10)); err != nil || !told {
			return err
		}
		return MarkTold(ctx, tx, id)
	})
}
