package store

import (
	"context"
	"database/sql"
)

// maxShared bounds the writes that share a commit. Postgres slows down past 64
// savepoints in one transaction.
const maxShared = 24

type write struct {
	change func(*Tx) error
	done   chan error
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
				w.done <- err
			}
		case <-db.closing:
			return
		}
	}
}

// commit runs first, and the writes that queue up behind it, in one transaction.
// It answers those that fail by themselves, and returns the rest with their fate.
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
	for range maxShared - 1 {
		next := db.queuedWrite()
		if next == nil {
			break
		}
		failure, err := tx.attempt(ctx, "shared", func() error { return tx.call(ctx, next.change) })
		if err != nil {
			return append(shared, next), err
		}
		if failure != nil {
			next.done <- failure
			continue
		}
		shared = append(shared, next)
	}
	return shared, tx.commit(ctx)
}

func (db *DB) queuedWrite() *write {
	select {
	case w := <-db.writes:
		return w
	default:
		return nil
	}
}
