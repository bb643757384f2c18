package gate

import (
	"context"

	"office/internal/config"
	"office/internal/store"
)

// A backup does not know what the office did after it was made. So a restored office
// doubts every goal that it may have worked on since, and asks before each outward
// call of such a goal, whatever rule, tier or window would otherwise let it run.

// lostActions is more than an office makes between a backup and its restore. Their
// ids are not given out again, or an old button or link would approve something else.
const lostActions = 100_000

var askAgain = Ruling{config.Ask, "restore", "The office was restored from a backup, and may have made this call since."}

// Doubt records that a goal may have been worked on since a backup made at since.
func Doubt(ctx context.Context, tx *store.Tx, goal int64, since store.Time) error {
	return tx.Exec(ctx, `INSERT INTO doubts (goal_id, since) VALUES ($1, $2) ON CONFLICT DO NOTHING`, goal, since)
}

// Restored pauses an office whose records come from a backup made at since, and puts
// before the owner again every call that may have been made after it.
func (g *Gate) Restored(ctx context.Context, tx *store.Tx, since store.Time) error {
	if err := Pause(ctx, tx); err != nil {
		return err
	}
	if err := tx.SkipIDs(ctx, "actions", lostActions); err != nil {
		return err
	}
	// Goals that had ended are among them, as one can be retried or sent back.
	err := tx.Exec(ctx, `INSERT INTO doubts (goal_id, since) SELECT id, $1 FROM runs WHERE id = goal_id ON CONFLICT DO NOTHING`, since)
	if err != nil {
		return err
	}
	return each(ctx, tx, func(a *Action) error { return g.reopen(ctx, tx, a, since) },
		`stage IN ('held', 'ready', 'claimed') OR outcome = 'unknown' ORDER BY id`)
}

func (g *Gate) reopen(ctx context.Context, tx *store.Tx, a *Action, since store.Time) error {
	if a.Outward() && a.Doubt.IsZero() {
		a.Doubt = since
	}
	switch {
	case a.Stage == claimed:
		return g.interrupt(ctx, tx, a)
	case a.Status == Pending: // announced again, with its whole time to wait
		return g.divert(ctx, tx, a, Ruling{Verdict: config.Ask, Why: a.Why})
	case a.Stage != closed && (a.Outward() || a.Waited):
		return g.divert(ctx, tx, a, askAgain)
	default:
		return a.save(ctx, tx)
	}
}
