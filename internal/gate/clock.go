package gate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/notice"
	"office/internal/store"
	"office/internal/text"
)

// lateness is how far past its time a scheduled action still runs.
const lateness = time.Hour

// WindowAfter returns when an action runs if the owner is told of it at told.
func WindowAfter(cfg *config.Config, told time.Time) store.Time {
	window, earliest := cfg.Authority.Window, told.Add(cfg.Authority.Notice)
	if window.Any {
		return store.At(earliest)
	}
	year, month, day := earliest.In(cfg.Location).Date()
	for ; ; day++ {
		if at := time.Date(year, month, day, window.Hour, window.Minute, 0, 0, cfg.Location); !at.Before(earliest) {
			return store.At(at)
		}
	}
}

// Told records that the owner has seen a scheduled action, which starts its window,
// and returns it with its time.
func (g *Gate) Told(ctx context.Context, tx *store.Tx, id int64) (Action, error) {
	a, err := Get(ctx, tx, id)
	if err != nil || a.Status != Scheduled || !a.RunsAt.IsZero() {
		return a, err
	}
	if err := notice.MarkTold(ctx, tx, a.Notice); err != nil {
		return a, err
	}
	err = g.startWindow(ctx, tx, &a)
	return a, err
}

func (g *Gate) startWindow(ctx context.Context, tx *store.Tx, a *Action) error {
	var told store.Time
	if err := tx.Get(ctx, &told, `SELECT told_at FROM notices WHERE id = $1`, a.Notice); err != nil {
		return err
	}
	a.RunsAt = WindowAfter(g.config(), told.Time)
	return a.save(ctx, tx)
}

// sweepBatch keeps one sweep's write short. The next sweep takes the rest.
const sweepBatch = " LIMIT 200"

// Sweep does what the passing of time asks for. Call it about once a second. It
// writes nothing unless something is due.
func (g *Gate) Sweep(ctx context.Context) error {
	duties := []struct {
		due string
		do  func(context.Context, *store.Tx, *Action) error
	}{
		{`status = 'scheduled' AND runs_at = 0 AND (SELECT told_at FROM notices WHERE notices.id = notice_id) BETWEEN 1 AND $1`, g.startWindow},
		{`status = 'scheduled' AND runs_at BETWEEN 1 AND $1`, g.openWindow},
		{`stage = 'held' AND warn_at > 0 AND warn_at <= $1`, g.warn},
		{`stage = 'held' AND expires_at <= $1 AND runs_at = 0`, g.expire},
	}
	var checks []string
	for _, duty := range duties {
		checks = append(checks, `EXISTS (SELECT 1 FROM actions WHERE `+duty.due+`)`)
	}
	var due bool
	err := g.db.Get(ctx, &due, `SELECT `+strings.Join(checks, ` OR `), g.db.Now())
	for i := 0; due && err == nil && i < len(duties); i++ {
		err = g.db.Write(ctx, func(tx *store.Tx) error {
			return each(ctx, tx, func(a *Action) error { return duties[i].do(ctx, tx, a) }, duties[i].due+sweepBatch, tx.Now())
		})
	}
	return err
}

func (g *Gate) openWindow(ctx context.Context, tx *store.Tx, a *Action) error {
	if paused, err := Paused(ctx, tx); paused { // it stays scheduled, so the owner can still stop it
		return err
	}
	if a.missedWindow(tx.Now()) {
		return g.reschedule(ctx, tx, a)
	}
	a.Status = Approved
	return a.clear(ctx, tx, byWindow, fmt.Sprintf("%s was not stopped, and runs now.", a))
}

func (a *Action) missedWindow(now store.Time) bool { return now.Sub(a.RunsAt.Time) > lateness }

func (g *Gate) reschedule(ctx context.Context, tx *store.Tx, a *Action) error {
	why := fmt.Sprintf("It missed its time, %s, so it is announced again.", text.When(a.RunsAt.Time, g.config().Location))
	return g.divert(ctx, tx, a, Ruling{Verdict: config.Window, Why: why})
}

// lapsed reports whether the action has waited too long. One whose window has begun does not.
func (a *Action) lapsed(now store.Time) bool {
	return a.RunsAt.IsZero() && !now.Before(a.ExpiresAt.Time)
}

func (g *Gate) warn(ctx context.Context, tx *store.Tx, a *Action) error {
	a.WarnAt = store.Time{}
	if a.lapsed(tx.Now()) { // the office was off; a warning would come too late
		return a.save(ctx, tx)
	}
	return a.report(ctx, tx, notice.Expiring, a.Agent, fmt.Sprintf("%s has waited %s, and expires at %s.",
		a, text.Span(tx.Now().Sub(a.CreatedAt.Time)), text.When(a.ExpiresAt.Time, g.config().Location)))
}

func (g *Gate) expire(ctx context.Context, tx *store.Tx, a *Action) error {
	a.DecidedAt = tx.Now()
	a.drop(Expired, "The approval expired before the owner decided, so the call was not made.")
	if err := a.report(ctx, tx, notice.Expired, a.Agent, fmt.Sprintf("%s expired, and will not run.", a)); err != nil {
		return err
	}
	return a.wakeRun(ctx, tx)
}
