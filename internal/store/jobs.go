package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	// maxJobs is high because a job mostly waits, on a model or a server. Each
	// model has its own, much lower, bound.
	maxJobs = 2000

	// stopGrace is how long a stopping office lets calls in flight finish.
	stopGrace = 25 * time.Second

	maxAttempts = 10_000
	forever     = 100 * 365 * 24 * time.Hour
)

// Advance is the job that moves work on. It is how a package below the run loop
// wakes it. It says only where to look: the rows say what to do, so a repeated or
// needless job is harmless.
type Advance struct {
	Run    int64 `json:"run,omitempty"`    // zero starts the most urgent card that is ready
	Action int64 `json:"action,omitempty"` // an action of that run to carry out first
}

// Kind implements [river.JobArgs].
func (Advance) Kind() string { return "advance" }

type jobs struct {
	client  *river.Client[*sql.Tx]
	workers *river.Workers
	bell    bell     // rung when a job may be ready
	fetch   bell     // passes that on to River
	working sync.Map // each attempt that this node is working

	strays  []attempt // see reclaimStrays
	strayed time.Time // when those were found
	adopted time.Time // see adopt
}

func newJobs(db *DB) (*jobs, error) {
	j := &jobs{workers: river.NewWorkers(), bell: make(bell, 1), fetch: make(bell, 1)}
	var err error
	j.client, err = river.NewClient(belledDriver{db.engine.river, j.fetch}, &river.Config{
		ID:                          db.Node(),
		Logger:                      quiet(db.Log()),
		Workers:                     j.workers,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxJobs}},
		FetchCooldown:               river.FetchCooldownMin,
		FetchPollInterval:           forever, // see tendJobs
		JobTimeout:                  -1,
		RescueStuckJobsAfter:        forever, // a live node's job is never stuck; see requeue
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerSchedule:           river.NeverSchedule(),
		SoftStopTimeout:             stopGrace,
		RetryPolicy:                 retrySoon{},
	})
	return j, err
}

// retrySoon suits jobs that fail only when the database does.
type retrySoon struct{}

func (retrySoon) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(time.Duration(len(job.Errors))*time.Second, time.Minute))
}

// Enqueue adds a job, which exists only if the write commits. It is a plain row, as
// River's own insert would wait for an answer that nobody reads.
func (tx *Tx) Enqueue(ctx context.Context, args river.JobArgs) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	tx.OnCommit(tx.db.jobs.bell.ring)
	return tx.Queue(ctx, `INSERT INTO river_job (kind, args, max_attempts) VALUES ($1, $2, $3)`, args.Kind(), string(encoded), maxAttempts)
}

// Job is one attempt at a job.
type Job struct {
	ID       int64
	Again    bool // an earlier attempt failed, or its node died
	Failures int  // earlier attempts that returned an error
}

// Handle says how to work one kind of job, at least once. Call it before [DB.Work].
func Handle[Args river.JobArgs](db *DB, work func(context.Context, Job, Args) error) {
	river.AddWorker(db.jobs.workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Args]) error {
		err := db.workAs(ctx, job.JobRow, func(ctx context.Context) error {
			return work(ctx, Job{ID: job.ID, Again: job.Attempt > 1, Failures: len(job.Errors)}, job.Args)
		})
		if err != nil && ctx.Err() == nil && !errors.Is(err, errSuperseded) {
			db.Log().Warn("a job failed, and will be tried again", "kind", job.Kind, "error", err)
		}
		return err
	}))
}

// Work takes back the jobs that this node was working when it last stopped, and
// starts working jobs. When ctx ends it lets those in progress finish; wait
// returns once they have.
func (db *DB) Work(ctx context.Context) (wait func(), err error) {
	if err := db.Write(ctx, func(tx *Tx) error { return tx.join(ctx) }); err != nil {
		return nil, fmt.Errorf("recover jobs: %w", err)
	}
	var working sync.WaitGroup
	working.Go(func() { db.answerBell(ctx) })
	stopWatching := db.keepWatch(context.WithoutCancel(ctx))
	return func() {
		working.Wait()
		stopWatching()
	}, nil
}

// Idle reports whether no job is waiting or being worked.
func (db *DB) Idle(ctx context.Context) (bool, error) {
	var busy bool
	err := db.Get(ctx, &busy, `SELECT EXISTS (SELECT 1 FROM river_job WHERE state IN ('available', 'running', 'retryable'))`)
	return !busy, err
}

// quiet drops River's routine messages, which mean nothing to an owner.
func quiet(log *slog.Logger) *slog.Logger { return slog.New(errorsOnly{log.Handler()}) }

type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }
