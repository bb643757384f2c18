package run

import (
	"context"
	"encoding/json"
	"time"

	"office/internal/gate"
	"office/internal/store"
)

const (
	restoreSetting = "restore"

	// catchUp is how long after a restored office resumes a trigger may still be a replay,
	// though it looks new: a hook that is retried, or a card that a board brings again.
	catchUp = time.Hour
)

// restore is the office's latest.
type restore struct {
	Backup   store.Time // when that was made
	At       store.Time
	CaughtUp store.Time // zero until the office is resumed
}

func lastRestore(ctx context.Context, q store.Querier) (r restore, err error) {
	stored, err := q.Setting(ctx, restoreSetting)
	if stored != "" {
		err = json.Unmarshal([]byte(stored), &r)
	}
	return r, err
}

func (r restore) save(ctx context.Context, tx *store.Tx) error {
	stored, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return tx.Set(ctx, restoreSetting, string(stored))
}

// Restored makes records from a backup made at since safe to work on; see
// [gate.Gate.Restored]. A backup has no jobs, so each unfinished run gets a new one,
// and [Engine.Resume] starts the cards that are ready.
func (e *Engine) Restored(ctx context.Context, tx *store.Tx, since store.Time) error {
	if err := e.parts.Gate.Restored(ctx, tx, since); err != nil {
		return err
	}
	if err := (restore{Backup: since, At: tx.Now()}).save(ctx, tx); err != nil {
		return err
	}
	return wake(ctx, tx, `status IN ('queued', 'running', 'waiting') ORDER BY priority, id`)
}

func startCatchingUp(ctx context.Context, tx *store.Tx) error {
	last, err := lastRestore(ctx, tx)
	if err != nil || last.At.IsZero() || !last.CaughtUp.IsZero() {
		return err
	}
	last.CaughtUp = tx.Now().Plus(catchUp)
	return last.save(ctx, tx)
}

// doubtIfReplayed doubts a new goal whose cause the office may have dealt with between
// the backup and the restore. arose is zero if the cause does not say when it came about.
func (r *Run) doubtIfReplayed(ctx context.Context, tx *store.Tx, arose time.Time) error {
	last, err := lastRestore(ctx, tx)
	if err != nil || last.At.IsZero() {
		return err
	}
	if last.CaughtUp.IsZero() || tx.Now().Before(last.CaughtUp.Time) || !arose.IsZero() && !arose.After(last.At.Time) {
		return gate.Doubt(ctx, tx, r.Goal, last.Backup)
	}
	return nil
}
