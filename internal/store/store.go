// Package store is the office's database and job queue, on SQLite or Postgres.
//
// Both engines take the same queries, with $1 placeholders, and give the same
// guarantee: writes run one at a time, across every node. So code inside
// [DB.Write] can read, decide and write with no locks and no races.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river/riverdriver"
)

// Errors that every package above uses, so that surfaces can translate them.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrInvalid  = errors.New("invalid")
	ErrTooMany  = errors.New("too many")
	ErrTooLarge = errors.New("too large")
)

// Errorf returns an error that reads as its message alone, and matches kind.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind: kind, message: fmt.Sprintf(format, args...)}
}

type kindError struct {
	kind    error
	message string
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

// Options say which database to open.
type Options struct {
	Path string // the SQLite file
	URL  string // a Postgres URL, which wins over Path

	// Node names this process among those that share the database. It must be the
	// same after a restart, and no two living processes may share it.
	Node string

	Log   *slog.Logger     // default: discard
	Clock func() time.Time // default: time.Now

	// BeforeMigrating is called with the format of a database that is about to be
	// brought up to date. After an error it is left as it was.
	BeforeMigrating func(ctx context.Context, format int64) error

	// RestAfter lets a test shorten the quiet after which jobs are no longer looked for.
	RestAfter time.Duration

	// Fault lets a test fail any statement or commit.
	Fault func() error
}

// DB is an open database. Its own Get and Select see only what is committed.
type DB struct {
	reader
	options Options
	engine  engine
	jobs    *jobs
	events  bus
	recent  recentSetting
	census  atomic.Pointer[census]

	writes  chan *write
	closing chan struct{}
	stopped sync.WaitGroup
}

// engine is all that differs between SQLite and Postgres.
type engine struct {
	postgres bool
	begin    []string // starts a write, and excludes every other
	readers  *sqlx.DB
	writer   *sqlx.DB
	bulk     *sqlx.DB // for changes that may take any time: migrating and loading
	heart    *sqlx.DB // for heartbeats, on Postgres
	jobs     *sqlx.DB // for River, on Postgres
	river    riverdriver.Driver[*sql.Tx]
}

// Open opens the database and brings its schema up to date.
func Open(ctx context.Context, options Options) (*DB, error) {
	db, err := connect(options)
	if err != nil {
		return nil, err
	}
	if err = db.migrate(ctx); err == nil {
		db.jobs, err = newJobs(db)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), db.Close())
	}
	db.stopped.Go(db.commitWrites)
	return db, nil
}

// connect returns a database that can be read, whatever its format, but not written.
func connect(options Options) (*DB, error) {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Clock == nil {
		options.Clock = time.Now
	}
	open := openSQLite
	if options.URL != "" {
		open = openPostgres
	}
	engine, err := open(options)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return &DB{
		reader:  reader{source: engine.readers, fault: options.Fault, cancellable: engine.postgres},
		options: options,
		engine:  engine,
		writes:  make(chan *write),
		closing: make(chan struct{}),
	}, nil
}

// Close waits for the write in progress, and closes the database.
func (db *DB) Close() error {
	close(db.closing)
	db.stopped.Wait()
	return db.engine.close()
}

func (e engine) close() error {
	err := errors.Join(e.readers.Close(), e.writer.Close())
	if e.postgres {
		err = errors.Join(err, e.bulk.Close(), e.heart.Close(), e.jobs.Close())
	}
	return err
}

// Postgres reports the engine, for the little that must differ.
func (db *DB) Postgres() bool { return db.engine.postgres }

// Options returns what the database was opened with, to [Inspect] it by.
func (db *DB) Options() Options { return db.options }

// Node returns this process's name among those that share the database.
func (db *DB) Node() string { return db.options.Node }

// Now is the office's clock. Everything that is stored or scheduled uses it.
func (db *DB) Now() Time { return At(db.options.Clock()) }

// Log is the office's logger.
func (db *DB) Log() *slog.Logger { return db.options.Log }
