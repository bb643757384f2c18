package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"office/internal/pace"
)

// Several nodes can share one Postgres. Each beats a heart; one that falls silent
// loses its jobs to the others. The times are the server's, so clocks may differ.
const (
	heartbeat = 500 * time.Millisecond
	silence   = 3 * time.Second

	serverMillis  = `CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)`
	selectMembers = `SELECT name, ` + serverMillis + ` - seen_at AS quiet FROM nodes`
	bySeniority   = ` ORDER BY joined_at, name`

	workedBy = `attempted_by[cardinality(attempted_by)]`
	orphaned = workedBy + ` NOT IN (SELECT name FROM nodes)`
)

// census is what this node learnt at its last heartbeat.
type census struct {
	at      time.Time // just before it asked
	steady  time.Time // since when it has missed no heartbeat
	company time.Time // when it last saw another node, or joined
	members []member  // oldest first; it is one of them
}

type member struct {
	Name  string
	Quiet int64 // milliseconds since its last heartbeat
}

// join takes back this node's own jobs, without waiting for it to be found silent.
func (tx *Tx) join(ctx context.Context) error {
	if err := tx.Exec(ctx, `DELETE FROM river_leader WHERE leader_id = $1`, tx.db.Node()); err != nil {
		return err
	}
	if !tx.db.Postgres() {
		return tx.requeue(ctx, `TRUE`)
	}
	if err := tx.requeue(ctx, workedBy+` = $1`, tx.db.Node()); err != nil {
		return err
	}
	return tx.enrol(ctx)
}

// enrol is a write so that, of two nodes that join together, only one finds itself oldest.
func (tx *Tx) enrol(ctx context.Context) error {
	now := time.Now()
	seen := &census{at: now, steady: now, company: now}
	err := tx.Exec(ctx, `INSERT INTO nodes (name, joined_at, seen_at) VALUES ($1, `+serverMillis+`, `+serverMillis+`)
		ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at`, tx.db.Node())
	if err != nil {
		return err
	}
	tx.OnCommit(func() { tx.db.census.Store(seen) })
	return tx.Select(ctx, &seen.members, selectMembers+bySeniority)
}

// beat says that this node lives. It has a connection of its own and takes no lock,
// so a node that freezes in a write cannot silence the others.
func (db *DB) beat(ctx context.Context) error {
	last, seen := db.census.Load(), &census{at: time.Now()}
	limit, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	err := db.engine.heart.SelectContext(limit, &seen.members,
		`WITH beat AS (UPDATE nodes SET seen_at = `+serverMillis+` WHERE name = $1 RETURNING name) `+
			selectMembers+` WHERE EXISTS (SELECT 1 FROM beat)`+bySeniority, db.Node())
	if err != nil {
		return err
	}
	if len(seen.members) == 0 {
		db.Log().Warn("this node was given up for dead, and joins again")
		return db.Write(ctx, func(tx *Tx) error { return tx.enrol(ctx) })
	}
	// After the database was away every node looks silent, so a node judges others
	// only once it has itself been heard for as long.
	if seen.steady = last.steady; time.Since(last.at) > silence-heartbeat {
		seen.steady = time.Now()
	}
	if seen.company = last.company; len(seen.members) > 1 {
		seen.company = seen.at
	}
	db.census.Store(seen)
	silent := func(m member) bool { return m.Quiet > silence.Milliseconds() }
	if time.Since(seen.steady) > silence && slices.ContainsFunc(seen.members, silent) {
		return db.evict(limit)
	}
	return nil
}

// evict gives silent nodes up, and ends their transactions: a frozen one may hold the
// write lock, or the rows of the jobs that it was fetching.
func (db *DB) evict(ctx context.Context) error {
	var silent []string
	err := db.engine.heart.SelectContext(ctx, &silent,
		`DELETE FROM nodes WHERE seen_at < `+serverMillis+` - $1 AND name <> $2 RETURNING name`, silence.Milliseconds(), db.Node())
	for _, name := range silent {
		db.Log().Warn("a node has fallen silent, and its work moves to the others", "node", name)
		_, failure := db.engine.heart.ExecContext(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = $1 AND xact_start IS NOT NULL`, sessionName(name))
		err = errors.Join(err, failure)
	}
	return err
}

// adopt puts the jobs of nodes that are gone back in the queue. A node that has long
// been alone seldom looks.
func (db *DB) adopt(ctx context.Context) error {
	const lonely = 3 * silence
	if time.Since(db.census.Load().company) > lonely && time.Since(db.jobs.adopted) < lonely {
		return nil
	}
	db.jobs.adopted = time.Now()
	var due bool
	if err := db.Get(ctx, &due, `SELECT EXISTS (SELECT 1 FROM river_job WHERE state = 'running' AND `+orphaned+`)`); err != nil || !due {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error { return tx.requeue(ctx, orphaned) })
}

// leave hands the lead on at once. If it fails, this node is found silent instead.
func (db *DB) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	db.census.Store(nil)
	_, _ = db.engine.heart.ExecContext(ctx, `DELETE FROM nodes WHERE name = $1`, db.Node())
}

// Nodes returns how many nodes share the database, as last seen.
func (db *DB) Nodes() int {
	if seen := db.census.Load(); seen != nil {
		return len(seen.members)
	}
	return 1
}

// Leads reports whether this node is the one to do what must be done once, such as
// polling a mailbox. The oldest living node leads, and a node that has missed its
// heartbeats stops leading before another starts.
func (db *DB) Leads() bool {
	seen := db.census.Load()
	return !db.Postgres() || seen != nil && seen.members[0].Name == db.Node() && time.Since(seen.at) < silence-heartbeat
}

// WhileLeading runs work whenever this node leads, until ctx ends. The context that
// work gets ends when the lead is lost.
func (db *DB) WhileLeading(ctx context.Context, work func(context.Context)) {
	if !db.Postgres() {
		work(ctx)
		return
	}
	for ; ctx.Err() == nil; pace.Tick(ctx, heartbeat) {
		if !db.Leads() {
			continue
		}
		term, end := context.WithCancel(ctx)
		var working sync.WaitGroup
		working.Go(func() { work(term) })
		for db.Leads() && ctx.Err() == nil {
			pace.Tick(ctx, heartbeat)
		}
		end()
		working.Wait()
	}
}

// keepWatch looks after jobs and peers until stop is called.
func (db *DB) keepWatch(ctx context.Context) (stop func()) {
	watch, end := context.WithCancel(ctx)
	var watching sync.WaitGroup
	warn := func(complaint string) func(error) {
		return func(err error) { db.Log().Warn(complaint, "error", err) }
	}
	watching.Go(func() { pace.Every(watch, time.Second, db.tendJobs, warn("cannot look for jobs")) })
	if db.Postgres() {
		watching.Go(func() { pace.Every(watch, heartbeat, db.beat, warn("missed a heartbeat")) })
		watching.Go(func() { pace.Every(watch, heartbeat, db.adopt, warn("cannot take over other nodes' jobs")) })
		watching.Go(func() {
			for ok := true; ok; ok = pace.Sleep(watch, time.Second) {
				db.Log().Debug("stopped hearing other nodes", "error", db.hearPeers(watch))
			}
		})
	}
	return func() {
		end()
		watching.Wait()
		if db.Postgres() {
			db.leave(ctx)
		}
	}
}
