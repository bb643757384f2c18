package remote

import (
	"context"
	"sync/atomic"
	"time"

	"office/internal/pace"
	"office/internal/store"
)

const (
	// gather lets the changes of one burst go out in one pass.
	gather = time.Second

	// After a failure the wait doubles, up to this many polls.
	longestBackoff = 20
)

// Mirror shows the office on another service.
type Mirror interface {
	// Pass brings both sides into agreement, and returns how long it may be until the
	// next pass if nothing happens in the office, or zero for one poll. It may be cut
	// off anywhere.
	Pass(ctx context.Context) (rest time.Duration, err error)

	// Concerns reports whether an event calls for a pass.
	Concerns(store.Event) bool
}

// Keeper keeps a mirror up to date, and knows how that goes.
type Keeper struct{ failure atomic.Pointer[error] }

// Health returns why the last pass failed, or nil if the mirror is well, off, or another node's.
func (k *Keeper) Health() error {
	if failure := k.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Keep makes passes until ctx ends: one every poll, and one soon after an event of
// these kinds that concerns the mirror.
func (k *Keeper) Keep(ctx context.Context, db *store.DB, mirror Mirror, poll time.Duration, kinds ...store.EventKind) {
	defer k.failure.Store(nil)
	events := db.Subscribe(ctx, kinds...)
	for backoff := poll; ; {
		for len(events) > 0 {
			<-events
		}
		rest, err := mirror.Pass(ctx)
		if ctx.Err() != nil {
			return
		}
		k.note(db, err)
		if err != nil && !Particular(err) { // the office's own bustle does not cut this short
			pace.Sleep(ctx, backoff)
			backoff = min(2*backoff, longestBackoff*poll)
			continue
		}
		backoff = poll
		if await(events, mirror, max(rest, poll)) {
			pace.Sleep(ctx, min(gather, poll))
		}
	}
}

// await reports whether an event that concerns the mirror came in time.
func await(events <-chan store.Event, mirror Mirror, limit time.Duration) bool {
	for over := time.After(limit); ; {
		select {
		case event, open := <-events:
			if !open || mirror.Concerns(event) {
				return open
			}
		case <-over:
			return false
		}
	}
}

// note logs a failure once, and not at every pass.
func (k *Keeper) note(db *store.DB, err error) {
	if last := k.Health(); err != nil && (last == nil || last.Error() != err.Error()) {
		db.Log().Warn("a mirror is behind, and will try again", "error", err)
	}
	k.failure.Store(&err)
}
