package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// strayAfter is far longer than River takes to start a job that it has fetched, or to
// record one that has ended.
const strayAfter = 2 * time.Second

// attempt is one node's turn at a job. A job that is taken over gets a new number.
type attempt struct {
	Job    int64 `db:"id"`
	Number int   `db:"attempt"`
}

type attemptKey struct{}

var errSuperseded = errors.New("the job has been taken over")

// workAs signs an attempt with the time of its fetch. Its number would not do: a
// Postgres that crashes can forget a fetch, and give the same number again.
func (db *DB) workAs(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	a := attempt{Job: job.ID, Number: job.Attempt}
	db.jobs.working.Store(a, true)
	defer db.jobs.working.Delete(a)
	if db.Postgres() {
		if err := river.MetadataSet(ctx, "ended_attempt", job.AttemptedAt); err != nil { // for the trigger fence_job
			return err
		}
	}
	return work(context.WithValue(ctx, attemptKey{}, job))
}

// MustOwnJob fails the write if ctx is that of a job which has since been taken over, as
// when this node was frozen. Call it in any write that takes hold of something in the job's name.
func (tx *Tx) MustOwnJob(ctx context.Context) error {
	job, inJob := ctx.Value(attemptKey{}).(*rivertype.JobRow)
	if !inJob || !tx.db.Postgres() {
		return nil
	}
	return tx.Require(ctx, errSuperseded,
		`SELECT TRUE FROM river_job WHERE id = $1 AND attempted_at = $2 AND state = 'running'`, job.ID, job.AttemptedAt)
}

// requeue passes over rows that are locked, as every other write would wait too.
func (tx *Tx) requeue(ctx context.Context, condition string, args ...any) error {
	jobs := `SELECT id FROM river_job WHERE state = 'running' AND ` + condition
	if tx.db.Postgres() {
		jobs += ` FOR UPDATE SKIP LOCKED`
	}
	changed, err := tx.Changes(ctx, `UPDATE river_job SET state = 'available' WHERE id IN (`+jobs+`)`, args...)
	if changed {
		tx.OnCommit(tx.db.jobs.bell.ring)
	}
	return err
}

// tendJobs finds what no bell was rung for: jobs that are due again, that another node
// or an earlier process left, or that have strayed.
func (db *DB) tendJobs(ctx context.Context) error {
	var jobs struct{ Waiting, Running bool }
	err := db.Get(ctx, &jobs, `SELECT EXISTS (SELECT 1 FROM river_job WHERE state IN ('available', 'retryable')) AS waiting,
		EXISTS (SELECT 1 FROM river_job WHERE state = 'running') AS running`)
	if jobs.Waiting {
		db.jobs.bell.ring()
	}
	if !jobs.Running || time.Since(db.jobs.strayed) < strayAfter {
		return err
	}
	db.jobs.strayed = time.Now()
	return db.reclaimStrays(ctx)
}

// reclaimStrays requeues the jobs that the database says this node is working, and that
// twice running it was not: the answer to their fetch was lost, or their result was.
func (db *DB) reclaimStrays(ctx context.Context) error {
	var ours Filter
	ours.And(`state = 'running'`)
	if db.Postgres() {
		ours.And(workedBy+` = ?`, db.Node())
	}
	strays, err := All[attempt](ctx, db, `SELECT id, attempt FROM river_job`+ours.Where(), ours.Args...)
	before := db.jobs.strays
	db.jobs.strays = slices.DeleteFunc(strays, func(a attempt) bool {
		_, working := db.jobs.working.Load(a)
		return working
	})
	for _, a := range db.jobs.strays {
		if err == nil && slices.Contains(before, a) {
			err = db.Write(ctx, func(tx *Tx) error { return tx.requeue(ctx, `id = $1 AND attempt = $2`, a.Job, a.Number) })
		}
	}
	return err
}
