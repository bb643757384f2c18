package run

import (
	"context"

	"office/internal/budget"
	"office/internal/store"
)

// Reconsider has the runs that wait for a model or for money try again soon, because
// the configuration may have changed.
func (e *Engine) Reconsider(ctx context.Context) error {
	return e.parts.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Exec(ctx, `UPDATE runs SET wake_at = 1 WHERE waiting_for = 'model' AND wake_at > 1`); err != nil {
			return err
		}
		return tx.Exec(ctx, `UPDATE runs SET needs = 0 WHERE waiting_for = 'budget' AND needs > 0`)
	})
}

// sweepBatch keeps one sweep's write short. The next sweep takes the rest.
const sweepBatch = 200

// Sweep wakes the runs whose time to retry has come, and those that the budget has
// room for again. Call it about once a second. It writes nothing unless one is due.
func (e *Engine) Sweep(ctx context.Context) error {
	db := e.parts.DB
	const retry = `waiting_for = 'model' AND wake_at <= $1`
	var found struct{ Due, Short bool }
	err := db.Get(ctx, &found, `SELECT EXISTS (SELECT 1 FROM runs WHERE `+retry+`) AS due,
		EXISTS (SELECT 1 FROM runs WHERE waiting_for = 'budget') AS short`, db.Now())
	if found.Due {
		err = db.Write(ctx, func(tx *store.Tx) error { return wake(ctx, tx, retry+` LIMIT $2`, tx.Now(), sweepBatch) })
	}
	if err != nil || !found.Short {
		return err
	}
	return e.wakeAffordable(ctx)
}

func (e *Engine) wakeAffordable(ctx context.Context) error {
	db := e.parts.DB
	short, err := store.All[Run](ctx, db, `SELECT agent, MIN(needs) AS needs FROM runs WHERE waiting_for = 'budget' GROUP BY agent`)
	if err != nil {
		return err
	}
	for _, cheapest := range short {
		limit, err := e.parts.Ledger.Tightest(ctx, db, cheapest.Agent)
		if err != nil {
			return err
		}
		room := max(limit.Room(), 0)
		if cheapest.Needs > room {
			continue
		}
		fits := budget.Money(sweepBatch)
		if cheapest.Needs > 0 {
			fits = min(fits, room/cheapest.Needs)
		}
		err = db.Write(ctx, func(tx *store.Tx) error {
			return wake(ctx, tx, `waiting_for = 'budget' AND agent = $1 AND needs <= $2 ORDER BY priority, id LIMIT $3`, cheapest.Agent, room, fits)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func wake(ctx context.Context, tx *store.Tx, condition string, args ...any) error {
	runs, err := store.All[Run](ctx, tx, `SELECT * FROM runs WHERE `+condition, args...)
	for i := 0; err == nil && i < len(runs); i++ {
		err = runs[i].requeue(ctx, tx)
	}
	return err
}
