package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"office/internal/config"
	"office/internal/gate"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
)

// Sweep starts the schedules that are due, and deals with their runs that have ended.
// Call it about once a second. Until there is something to do it makes one small read,
// and none in an office without schedules.
func (s *Scheduler) Sweep(ctx context.Context) error {
	db, cfg := s.parts.DB, s.parts.Config()
	if s.adopted.Load() != cfg {
		if err := db.Write(ctx, func(tx *store.Tx) error { return adopt(ctx, tx, cfg) }); err != nil {
			return err
		}
		s.adopted.Store(cfg)
	}
	if len(cfg.Schedules) == 0 {
		return nil
	}
	names, err := store.All[string](ctx, db, `SELECT name FROM schedules WHERE next_at <= $1 OR unsettled AND
		(SELECT status FROM runs WHERE id = run_id) IN ('done', 'failed', 'cancelled') ORDER BY next_at, name`, db.Now())
	for _, name := range names {
		if schedule, unknown := find(cfg, name); unknown == nil { // else another node's folder has it
			err = errors.Join(err, s.tend(ctx, cfg, schedule))
		}
	}
	return err
}

// tend does what is due for one schedule. While the office is paused it stays due, so
// that it runs once on resuming.
func (s *Scheduler) tend(ctx context.Context, cfg *config.Config, schedule config.Schedule) error {
	db := s.parts.DB
	before, err := s.settled(ctx, schedule)
	if err != nil || before.NextAt.After(db.Now().Time) {
		return err
	}
	if paused, err := gate.Paused(ctx, db); paused {
		return err
	}
	found, failure := s.look(ctx, cfg, schedule, before)
	if errors.Is(failure, store.ErrUnavailable) || ctx.Err() != nil {
		return failure
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		st, err := load(ctx, tx, schedule.Name)
		if err != nil || st.NextAt != before.NextAt || st.Run != before.Run { // another node, or the owner, was first
			return err
		}
		if err := st.plan(cfg, schedule, tx.Now()); err != nil {
			return err
		}
		st.LastAt, st.Last = tx.Now(), "There was nothing to do."
		switch {
		case failure != nil:
		case schedule.OnlyIf != "" && found.text == "":
			st.Seen = found.seen
		default:
			_, failure = s.start(ctx, tx, schedule, &st, found, before.NextAt)
		}
		if failure != nil {
			if err := st.skip(ctx, tx, cfg, failure); err != nil {
				return err
			}
		}
		return st.save(ctx, tx)
	})
}

// skip tells the owner why a schedule did not run: once for each cause since it last
// did, and not at each of its times. A failure of the database is no cause, and is returned.
func (st *state) skip(ctx context.Context, tx *store.Tx, cfg *config.Config, cause error) error {
	if errors.Is(cause, store.ErrUnavailable) {
		return cause
	}
	why := cfg.Redact(cause.Error())
	st.Last = fmt.Sprintf("It was skipped: %s.", why)
	return notice.TellOnce(ctx, tx, run.BySchedule+st.Name, text.Digest(fmt.Sprint(st.Run, why)),
		notice.Notice{Kind: notice.Skipped, Text: fmt.Sprintf("The schedule %s did not run: %s.", st.Name, why)})
}

// start submits a schedule's run, unless its last one is unfinished.
func (s *Scheduler) start(ctx context.Context, tx *store.Tx, schedule config.Schedule, st *state, found findings, due store.Time) (run.Run, error) {
	trigger := run.BySchedule + schedule.Name
	unfinished, err := run.List(ctx, tx, run.Filter{StartedBy: trigger, Unfinished: true}, store.Page{Limit: 1})
	if err != nil {
		return run.Run{}, err
	}
	if len(unfinished) > 0 {
		return run.Run{}, store.Errorf(store.ErrConflict, "its last run, %d, has not ended; see what that waits for, or cancel it", unfinished[0].ID)
	}
	if err := s.settle(ctx, tx, schedule, st); err != nil { // that run may have ended just now
		return run.Run{}, err
	}
	started, err := s.parts.Engine.Submit(ctx, tx, run.Message{
		Text: schedule.Prompt, Agent: schedule.Agent, Trigger: trigger, Arose: due.Time, Attachment: found.text, Outside: found.outside,
	})
	if err == nil {
		st.Run, st.Unsettled, st.StartedAt, st.Findings, st.Seen = started.ID, true, found.at, found.text, found.seen
		st.LastAt, st.Last = tx.Now(), fmt.Sprintf("It started run %d.", started.ID)
	}
	return started, err
}

// Run starts a schedule now, whatever its precondition finds. Its times stay as they are.
func (s *Scheduler) Run(ctx context.Context, name string) (started run.Run, err error) {
	cfg := s.parts.Config()
	schedule, err := find(cfg, name)
	if err != nil {
		return started, err
	}
	before, err := s.settled(ctx, schedule)
	if err != nil {
		return started, err
	}
	before.Seen = nil // the owner asks about all that is stale, not only the news
	found, err := s.look(ctx, cfg, schedule, before)
	if err != nil {
		return started, err
	}
	if schedule.OnlyIf != "" {
		found.text = cmp.Or(found.text, "The office's records show nothing new for this.")
	}
	err = s.parts.DB.Write(ctx, func(tx *store.Tx) error {
		if err := adopt(ctx, tx, cfg); err != nil {
			return err
		}
		st, err := load(ctx, tx, name)
		if err != nil {
			return err
		}
		if started, err = s.start(ctx, tx, schedule, &st, found, tx.Now()); err != nil {
			return fmt.Errorf("%s cannot start: %w", name, err)
		}
		return st.save(ctx, tx)
	})
	return started, err
}
