package store

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
)

// maxShared bounds the writes that share a commit. Postgres slows down past 64
// savepoints in one transaction.
const maxShared = 24

type write struct {
	change func(*Tx) error
	done   chan error

	// Of a write that shares another's commit.
	failure error
	effects
}

// Write runs change alone and atomically, and returns once it is on disk.
// Every other write waits for it, so change must not call the network, nor Write.
//
// Writes that arrive together share one commit, which is what makes a full fsync
// affordable. An error from one undoes only its own changes.
func (db *DB) Write(ctx context.Context, change func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{change: change, done: make(chan error, 1)}
	select {
	case db.writes <- w:
		return <-w.done
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return databaseError(sql.ErrConnDone)
	}
}

func (db *DB) commitWrites() {
	for {
		select {
		case first := <-db.writes:
			shared, err := db.commit(first)
			for _, w := range shared {
				w.done <- cmp.Or(err, w.failure)
			}
		case <-db.closing:
			return
		}
	}
}

// commit runs first, and the writes that queue up behind it, in one transaction.
// It returns them all, and any error that undid them all.
func (db *DB) commit(first *write) (shared []*write, err error) {
	ctx := context.Background()
	shared = []*write{first}
	tx, err := db.begin(ctx, db.engine.writer)
	if err != nil {
		return shared, err
	}
	defer tx.end(ctx)
	if err := tx.call(ctx, first.change); err != nil {
		return shared, err
	}
	for len(shared) < maxShared {
		next := db.queuedWrite()
		if next == nil {
			break
		}
		shared = append(shared, next)
		if err := tx.share(ctx, next, "write"+strconv.Itoa(len(shared))); err != nil {
			return shared, err
		}
	}
	if err := tx.pipeline.await(ctx, unconfirmed); err != nil {
		return shared, err
	}
	for _, w := range shared[1:] {
		if w.failure == nil {
			tx.onCommit, tx.events = append(tx.onCommit, w.onCommit...), append(tx.events, w.events...)
		}
	}
	return shared, tx.commit(ctx)
}

// share runs a write behind others. The next one need not wait to hear that this one
// had what it required, so its effects are kept apart until that is known.
func (tx *Tx) share(ctx context.Context, w *write, savepoint string) (err error) {
	earlier := tx.effects
	tx.effects = effects{}
	w.failure, err = tx.attempt(ctx, savepoint, func() error {
		required, err := tx.run(w.change)
		stands := func() bool {
			w.failure = required.unmet()
			return w.failure == nil
		}
		if err != nil || len(required) > 0 && tx.pipeline.confirmLater(savepoint, stands) {
			return err
		}
		return required.unmet()
	})
	w.effects, tx.effects = tx.effects, earlier
	return err
}

func (db *DB) queuedWrite() *write {
	select {
	case w := <-db.writes:
		return w
	default:
		return nil
	}
}
