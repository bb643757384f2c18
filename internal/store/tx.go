package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"runtime/debug"

	"github.com/jmoiron/sqlx"
)

// Transactions are begun and ended by statement, as a [sql.Tx] starts a goroutine for each query.
const (
	commit     = "COMMIT"
	rollback   = "ROLLBACK"
	rollbackTo = "ROLLBACK TO "

	// writeLock excludes every other writer, on any node, until the transaction ends.
	writeLock = "SELECT pg_advisory_xact_lock(7425)"
)

// Tx is one write in progress. It must not be used after its function returns.
type Tx struct {
	reader
	db       *DB
	conn     *sqlx.Conn
	pipeline *pipeline // under conn, if it is one
	done     bool

	settings map[string]string // as read in this transaction; nil once it has set any
	required requirements      // by the current write
	effects
}

// effects are what follows once a write is on disk.
type effects struct {
	onCommit []func()
	events   []newEvent
}

// begin starts a transaction, which the caller must end.
func (db *DB) begin(ctx context.Context, pool *sqlx.DB) (*Tx, error) {
	conn, err := pool.Connx(ctx)
	if err != nil {
		return nil, databaseError(err)
	}
	tx := &Tx{reader: reader{source: conn, fault: db.fault}, db: db, conn: conn, settings: map[string]string{}}
	err = conn.Raw(func(raw any) error {
		tx.pipeline, _ = raw.(*pipeline) // ours alone until end
		return nil
	})
	for _, statement := range db.engine.begin {
		if err == nil {
			err = tx.Queue(ctx, statement)
		}
	}
	if err != nil {
		tx.end(ctx)
		return nil, err
	}
	return tx, nil
}

func (tx *Tx) commit(ctx context.Context) error {
	if err := tx.tellPeers(ctx); err != nil {
		return err
	}
	if err := tx.Exec(ctx, commit); err != nil {
		return err
	}
	tx.done = true
	for _, f := range tx.onCommit {
		f()
	}
	tx.db.Publish(tx.finalEvents()...)
	return nil
}

// end undoes the transaction unless it was committed.
func (tx *Tx) end(ctx context.Context) {
	if !tx.done {
		if _, err := tx.conn.ExecContext(context.WithoutCancel(ctx), rollback); err != nil {
			_ = tx.conn.Raw(func(any) error { return driver.ErrBadConn }) // closing it undoes the transaction too
		}
	}
	_ = tx.conn.Close() // it only goes back to its pool
}

// run runs one write, and returns what it required. It keeps a panic in it from ending all writing.
func (tx *Tx) run(change func(*Tx) error) (required requirements, err error) {
	outer := tx.required
	defer func() {
		tx.required = outer
		if cause := recover(); cause != nil {
			tx.db.Log().Error("panic in a write", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	tx.required = nil
	err = change(tx)
	return tx.required, err
}

// call runs one write, and waits to see that it has what it required.
func (tx *Tx) call(ctx context.Context, change func(*Tx) error) error {
	required, err := tx.run(change)
	if err == nil && len(required) > 0 {
		err = tx.Await(ctx)
	}
	return cmp.Or(err, required.unmet())
}

// attempt runs change under a savepoint, which the commit releases. A failure was
// undone; after err the whole transaction is lost.
func (tx *Tx) attempt(ctx context.Context, savepoint string, change func() error) (failure, err error) {
	earlier := tx.effects
	if err := tx.Queue(ctx, "SAVEPOINT "+savepoint); err != nil {
		return nil, err
	}
	if failure = change(); failure != nil {
		tx.effects = earlier
		err = tx.Exec(ctx, rollbackTo+savepoint)
	}
	return failure, err
}

// Try runs change, and undoes it alone if it returns an error or panics.
func (tx *Tx) Try(ctx context.Context, change func() error) error {
	failure, err := tx.attempt(ctx, "try", func() error { return tx.call(ctx, func(*Tx) error { return change() }) })
	if err == nil {
		err = tx.Queue(ctx, "RELEASE try") // so that an outer Try undoes its own part
	}
	return cmp.Or(err, failure)
}

// Exec runs a statement.
func (tx *Tx) Exec(ctx context.Context, statement string, args ...any) error {
	_, err := tx.Changes(ctx, statement, args...)
	return err
}

// Changes runs a statement, and reports whether it changed any row.
func (tx *Tx) Changes(ctx context.Context, statement string, args ...any) (bool, error) {
	ctx, err := tx.prepare(ctx, args)
	if err != nil {
		return false, databaseError(err)
	}
	result, err := tx.conn.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, databaseError(err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, databaseError(err)
}

// OnCommit runs f once the write is on disk and before Write returns; never if it
// is undone. The next write waits for f, so f must be quick and must not call Write.
func (tx *Tx) OnCommit(f func()) { tx.onCommit = append(tx.onCommit, f) }

// Now is [DB.Now].
func (tx *Tx) Now() Time { return tx.db.Now() }
