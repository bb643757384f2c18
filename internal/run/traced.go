package run

import (
	"context"

	"office/internal/store"
)

// Untraced returns the oldest runs that have ended since their trace was last sent. A
// retried run has a new lease.
func Untraced(ctx context.Context, q store.Querier, limit int) ([]int64, error) {
	return store.All[int64](ctx, q, `SELECT id FROM runs WHERE trace_id <> '' AND traced_lease <> lease
		AND `+store.Unindexed("status", true)+` IN ('done', 'failed', 'cancelled') ORDER BY id LIMIT $1`, limit)
}

// MarkTraced records that a transcript has been sent as a trace.
func (t *Transcript) MarkTraced(ctx context.Context, tx *store.Tx) error {
	return tx.Exec(ctx, `UPDATE runs SET traced_lease = $1, traced_steps = $2 WHERE id = $3`, t.Run.Lease, len(t.Steps), t.Run.ID)
}
