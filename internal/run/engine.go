package run

import (
	"context"
	"errors"
	"sync"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/memory"
	"office/internal/store"
)

// Parts are what an [Engine] works with.
type Parts struct {
	DB      *store.DB
	Config  config.Source
	Gate    *gate.Gate
	Ledger  *budget.Ledger
	Library *memory.Library
	Models  func(config.Model) llm.Client // called for each turn, so it keeps its clients
	Trial   Trial
}

// Engine starts, works and stops runs.
type Engine struct {
	parts    Parts
	lines    lines
	stopping context.Context
	stop     context.CancelFunc
	working  sync.Map // run id to its *worker on this node
	toolless sync.Map // each config.Model that has refused tools
}

// New returns an engine, which works runs once the database works jobs.
func New(parts Parts) *Engine {
	e := &Engine{parts: parts}
	e.stopping, e.stop = context.WithCancel(context.Background())
	store.Handle(parts.DB, e.advance)
	return e
}

// Stop has every run put itself back in line at its next step. Actions and paid
// model calls that are under way finish first.
func (e *Engine) Stop() { e.stop() }

// maxFailures is how often a job starts over for an error of the database. After that,
// a database that can still record the run's failure is refusing this run's data.
const maxFailures = 5

func (e *Engine) advance(ctx context.Context, job store.Job, args store.Advance) error {
	w := &worker{Engine: e, Parts: e.parts}
	defer w.letGo()
	if args.Action != 0 {
		err := e.parts.Gate.Carry(ctx, job.ID, args.Action)
		if err == nil {
			w.Transcript, err = Read(ctx, w.DB, args.Run) // so that other writes need not wait for that
		}
		if err != nil {
			return err
		}
	}
	if err := e.parts.DB.Write(ctx, func(tx *store.Tx) error { return w.take(ctx, tx, job, args.Run) }); err != nil {
		return err
	}
	err := w.work(ctx)
	if err == nil || ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) && job.Failures < maxFailures {
		return err
	}
	// Another attempt would meet the same error, and pay for a model call each time.
	return e.parts.DB.Write(ctx, func(tx *store.Tx) error { return w.breakOff(ctx, tx, job, err) })
}

// breakOff fails the run, as it stands on disk, for an error of the office's own.
func (w *worker) breakOff(ctx context.Context, tx *store.Tx, job store.Job, cause error) error {
	if err := w.Gate.Recover(ctx, tx, job.ID); err != nil {
		return err
	}
	run, err := Get(ctx, tx, w.Run.ID)
	if err != nil || run.Lease != w.Run.Lease {
		return err
	}
	w.Run = run
	if err := w.failOutright(ctx, tx, "The office could not go on: "+cause.Error()); err != nil {
		return err
	}
	return w.Run.save(ctx, tx)
}

// take gives the worker its run, if there is one for it and no other job holds it.
// Dropping a wake for a run that is held is safe: its holder looks at the same rows
// before it parks, in a later write.
func (w *worker) take(ctx context.Context, tx *store.Tx, job store.Job, id int64) error {
	if err := tx.MustOwnJob(ctx); err != nil {
		return err
	}
	if job.Again { // in this write, as the earlier attempt can claim until it loses the run
		if err := w.Gate.Recover(ctx, tx, job.ID); err != nil {
			return err
		}
	}
	run, err := w.find(ctx, tx, job, id)
	if err != nil || run.ID == 0 || run.Status.Ended() || run.Job != 0 && run.Job != job.ID {
		w.Transcript = Transcript{}
		return err
	}
	// A transcript grows only while a job holds the run, under a lease of its own.
	current := w.Run.Lease == run.Lease && w.Run.Job == 0
	if w.Run = run; !current {
		if w.Transcript, err = load(ctx, tx, run); err != nil {
			return err
		}
	}
	w.Run.seize(job.ID)
	if err := w.collect(ctx, tx); err != nil {
		return err
	}
	if w.holdsRun() {
		w.joinLine(tx)
	}
	return w.Run.overwrite(ctx, tx)
}

func (w *worker) find(ctx context.Context, tx *store.Tx, job store.Job, id int64) (run Run, err error) {
	if id != 0 {
		return Get(ctx, tx, id)
	}
	if job.Again {
		err := tx.Get(ctx, &run, `SELECT * FROM runs WHERE job_id = $1 AND job_id <> 0 AND card_id <> 0`, job.ID)
		if !errors.Is(err, store.ErrNotFound) {
			return run, err
		}
	}
	return startCard(ctx, tx, w.Config())
}

// startCard makes a run for the most urgent card that is ready, if there is one.
func startCard(ctx context.Context, tx *store.Tx, cfg *config.Config) (Run, error) {
	if paused, err := gate.Paused(ctx, tx); paused {
		return Run{}, err
	}
	card, found, err := board.Next(ctx, tx)
	if !found {
		return Run{}, err
	}
	run := Run{
		Goal: card.Goal, Card: card.ID, Agent: card.Assignee, Business: card.Business,
		StartedBy: byCard, Priority: card.Priority, Outside: card.Outside, Input: card.Title,
	}
	if card.Author == config.Office {
		run.StartedBy = byOffice
	} else if card.Goal == 0 { // the owner's own card is a goal, and these are their words
		run.Input = paragraphs(card.Title, card.Context)
	}
	if err := run.insert(ctx, tx, cfg); err != nil {
		return run, err
	}
	if card.Goal == 0 {
		if err := run.doubtIfReplayed(ctx, tx, card.CreatedAt.Time); err != nil {
			return run, err
		}
	}
	return run, card.Start(ctx, tx, run.ID, run.Goal)
}
