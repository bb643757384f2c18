package brief

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/learn"
	"office/internal/memory"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/watchdog"
)

// How many of each kind a page lists. It counts the rest.
const (
	fewActions = 10
	few        = 5
)

// doneSince picks runs by the index of times; see [store.Unindexed].
const doneSince = `created_at >= $1 AND status || '' = 'done'`

// some is the first few of a kind, and the count of all.
type some[T any] struct {
	first []T
	count int
}

func firstFew[T any](all []T) some[T] { return some[T]{all[:min(len(all), few)], len(all)} }

// page is what a brief is written from.
type page struct {
	cfg     *config.Config
	now     time.Time // in the office's zone
	since   store.Time
	morning bool
	paused  bool
	chief   string // the chief's words, if any

	unknown, pending, scheduled some[gate.Action]
	questions                   some[board.Question]
	blocked, reviews, todos     some[board.Card]

	acted    some[gate.Action]
	finished some[board.Card]
	answered int       // requests
	ran      []run.Run // the last of each schedule

	failedActions       some[gate.Action]
	failedRuns          some[run.Run]
	forModel, forBudget some[run.Run]
	expired, skipped    some[notice.Notice]

	overdue    some[board.Card]
	promises   Commitments
	unreadable error // why there are none, if the file is at fault
	accepted   learn.Trend

	broken                        []watchdog.Fault
	alerts, recovered, thresholds some[notice.Notice]
	messages                      some[notice.Notice]
	marks                         map[int64]string // of the runs that sent those
	warnings                      []memory.TeamNote

	spent  []budget.Total // by day, from the day of since
	limits []budget.Limit
}

// reader keeps the first error of many reads, so that a page is whole or not made.
type reader struct {
	q   store.Querier
	err error
}

func (r *reader) keep(err error) { r.err = cmp.Or(r.err, err) }

func read[F, T any](ctx context.Context, r *reader, filter F, limit int,
	list func(context.Context, store.Querier, F, store.Page) ([]T, error),
	count func(context.Context, store.Querier, F) (int, error),
) (found some[T]) {
	var err error
	found.first, err = list(ctx, r.q, filter, store.Page{Limit: limit})
	r.keep(err)
	if found.count = len(found.first); found.count == limit {
		found.count, err = count(ctx, r.q, filter)
		r.keep(err)
	}
	return found
}

func (w *Writer) gather(ctx context.Context, morning bool) (p *page, err error) {
	db, cfg := w.parts.DB, w.parts.Config()
	p = &page{cfg: cfg, now: db.Now().In(cfg.Location), morning: morning}
	if p.since, err = p.start(ctx, db); err != nil {
		return nil, err
	}
	r := &reader{q: db}
	actions := func(f gate.Filter, limit int) some[gate.Action] { return read(ctx, r, f, limit, gate.List, gate.Count) }
	cards := func(f board.Filter) some[board.Card] { return read(ctx, r, f, few, board.List, board.Count) }
	runs := func(f run.Filter) some[run.Run] { return read(ctx, r, f, few, run.List, run.Count) }
	notices := func(kind notice.Kind) some[notice.Notice] {
		first, count, err := notice.Since(ctx, db, kind, p.since, few)
		r.keep(err)
		return some[notice.Notice]{first, count}
	}

	p.unknown, p.pending = actions(unknown, few), actions(pending, fewActions)
	p.questions = read(ctx, r, questions, few, board.Questions, board.CountQuestions)
	p.blocked, p.reviews, p.todos = cards(blocked), cards(reviews), cards(todos)

	// Those that the owner has not seen come first, so that asking again reaches them all.
	untold := scheduled
	untold.Untold = true
	p.scheduled = actions(scheduled, fewActions)
	p.scheduled.first = distinct(slices.Concat(actions(untold, fewActions).first, p.scheduled.first))

	p.acted = actions(gate.Filter{Outward: true, Outcome: gate.Done, FinishedSince: p.since}, few)
	p.finished = cards(board.Filter{Status: board.Done, ChangedSince: p.since})
	p.ran, err = store.All[run.Run](ctx, db, `SELECT started_by, MAX(id) AS id FROM runs
		WHERE `+doneSince+` AND started_by LIKE $2 GROUP BY started_by ORDER BY 2 DESC`, p.since, run.BySchedule+"%")
	r.keep(err)
	r.keep(db.Get(ctx, &p.answered, `SELECT COUNT(*) FROM runs t WHERE `+doneSince+` AND card_id = 0 AND`+unscheduled, p.since))

	p.failedActions = actions(gate.Filter{Outward: true, Outcome: gate.Failed, FinishedSince: p.since}, few)
	p.failedRuns = runs(run.Filter{Status: run.Failed, ChangedSince: p.since})
	p.forModel = runs(run.Filter{Unfinished: true, Retrying: true})
	p.forBudget = runs(run.Filter{Status: run.Waiting, WaitingFor: run.ForBudget})
	p.expired, p.skipped = notices(notice.Expired), notices(notice.Skipped)

	p.overdue = cards(board.Filter{Unfinished: true, DueBefore: p.now.Format(time.DateOnly)})
	p.promises, p.unreadable = ReadCommitments(ctx, w.parts.Library, p.now)
	if errors.Is(p.unreadable, store.ErrUnavailable) {
		r.keep(p.unreadable)
	}

	p.broken, err = watchdog.Broken(ctx, db)
	r.keep(err)
	p.warnings, err = w.parts.Library.TeamContext(ctx, memory.CategoryAlert, "", store.Page{Limit: store.MaxLimit})
	r.keep(err)
	p.messages, p.marks = notices(notice.Message), map[int64]string{}
	for _, message := range p.messages.first {
		var outside string
		r.keep(db.Get(ctx, &outside, `SELECT COALESCE((SELECT outside FROM runs WHERE id = $1), '')`, message.Subject))
		p.marks[message.Subject] = outside
	}
	p.alerts, p.recovered, p.thresholds = notices(notice.Alert), notices(notice.Recovered), notices(notice.Budget)

	p.accepted, err = learn.ReadTrend(ctx, db, db.Now())
	r.keep(err)
	p.paused, err = gate.Paused(ctx, db)
	r.keep(err)
	p.spent, err = w.parts.Ledger.Report(ctx, budget.Query{By: "day", From: p.since.In(cfg.Location).Format(time.DateOnly)})
	r.keep(err)
	p.limits, err = w.parts.Ledger.Limits(ctx, db)
	return p, cmp.Or(r.err, err)
}

// start returns the time from which a page tells what happened: the last morning
// brief, so that the mornings leave nothing out. One on request covers a day at least.
func (p *page) start(ctx context.Context, q store.Querier) (store.Time, error) {
	var last store.Time
	err := q.Get(ctx, &last, `SELECT COALESCE((SELECT created_at FROM briefs WHERE morning ORDER BY day DESC LIMIT 1), 0)`)
	dayAgo := store.At(p.now.Add(-24 * time.Hour))
	if last.IsZero() || !p.morning && last.After(dayAgo.Time) {
		return dayAgo, err
	}
	return last, err
}

// distinct returns the first few actions, each once.
func distinct(actions []gate.Action) (first []gate.Action) {
	for _, a := range actions {
		if len(first) < fewActions && !slices.ContainsFunc(first, func(b gate.Action) bool { return a.ID == b.ID }) {
			first = append(first, a)
		}
	}
	return first
}
