// Package pace is how background work waits.
package pace

import (
	"context"
	"time"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Tick is [Sleep] until the clock's next multiple of period. Loops that tick wake
// together, and waking is most of what an idle office costs.
func Tick(ctx context.Context, period time.Duration) bool {
	return Sleep(ctx, period-time.Duration(time.Now().UnixNano())%max(period, 1))
}

// Every does a duty now and at each [Tick], until ctx ends. Of failures in a row, it
// complains of the first.
func Every(ctx context.Context, period time.Duration, duty func(context.Context) error, complain func(error)) {
	for failing := false; ctx.Err() == nil; Tick(ctx, period) {
		err := duty(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			complain(err)
		}
		failing = err != nil
	}
}
