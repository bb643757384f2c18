package store

import (
	"context"
	"errors"
)

// Queue is [Tx.Exec] for a statement on a busy path that only a broken database refuses.
// On Postgres it travels with the next one, and its failure undoes every write that
// shares the commit. The arguments must not change afterwards.
func (tx *Tx) Queue(ctx context.Context, statement string, args ...any) error {
	return tx.Later(ctx, nil, statement, args...)
}

// Later is [Tx.Queue] for a statement that gives one plain value, or no row. The value is
// in dest after [Tx.Await], after any statement that is not queued, and after the commit.
func (tx *Tx) Later(ctx context.Context, dest any, query string, args ...any) error {
	switch {
	case tx.pipeline != nil:
		_, err := tx.prepare(ctx, args)
		if err == nil {
			err = tx.pipeline.hold(dest, query, args)
		}
		return databaseError(err)
	case dest == nil:
		return tx.Exec(ctx, query, args...)
	}
	if err := tx.Get(ctx, dest, query, args...); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// Await waits for the values that [Tx.Later] asked for.
func (tx *Tx) Await(ctx context.Context) error { return tx.pipeline.await(ctx, hasValue) }

// Require ends the write with failure, unless it fails by itself or a statement gives true
// now. It lets a write go ahead on what it believes, without waiting for the answer.
func (tx *Tx) Require(ctx context.Context, failure error, query string, args ...any) error {
	r := &requirement{failure: failure}
	tx.required = append(tx.required, r)
	return tx.Later(ctx, &r.met, query, args...)
}

type requirement struct {
	met     bool
	failure error
}

type requirements []*requirement

// unmet returns the failure of the first that is not met. Their answers must have come.
func (rs requirements) unmet() error {
	for _, r := range rs {
		if !r.met {
			return r.failure
		}
	}
	return nil
}
