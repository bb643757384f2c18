package gate

import (
	"context"
	"slices"

	"office/internal/store"
)

// Get returns an action.
func Get(ctx context.Context, q store.Querier, id int64) (Action, error) {
	return store.Find[Action](ctx, q, "action", selectActions+` WHERE id = $1`, id)
}

// GetApproval returns an action that waits or waited for the owner.
func GetApproval(ctx context.Context, q store.Querier, id int64) (Action, error) {
	return store.Find[Action](ctx, q, "approval", selectActions+` WHERE id = $1 AND waited`, id)
}

// OfRun returns a run's actions, in order.
func OfRun(ctx context.Context, q store.Querier, run int64) ([]Action, error) {
	return store.All[Action](ctx, q, selectActions+` WHERE run_id = $1 ORDER BY id`, run)
}

// Filter picks actions. A zero field picks all.
type Filter struct {
	Approvals bool // only those that wait or waited for the owner
	Outward   bool // only those that are neither read nor draft
	Untold    bool // only those whose window has not started
	Status    Status
	Outcome   Outcome
	Agent     string
	Tool      string
	Run       int64
	Goal      int64

	FinishedSince store.Time // picks only outward ones
}

// sql spells out the conditions of partial indexes, which a bound value cannot use.
func (a Filter) sql() (f store.Filter) {
	switch {
	case a.Approvals || slices.Contains([]Status{Pending, Scheduled, Approved, Edited, Rejected, Expired}, a.Status):
		f.And("waited")
	case a.Status != "" && a.Status != Allowed:
		f.And("NOT waited AND status <> 'allowed'")
	}
	if a.Outward {
		f.And("class NOT IN ('read', 'draft')")
	}
	if a.Untold {
		f.And("runs_at = 0")
	}
	if a.Outcome == Unknown || a.Outcome == Failed {
		f.And("outcome = '" + string(a.Outcome) + "'")
	} else {
		store.Equal(&f, "outcome", a.Outcome)
	}
	if a.Status == Pending || a.Status == Scheduled {
		f.And("status = '" + string(a.Status) + "'")
	} else {
		store.Equal(&f, "status", a.Status)
	}
	narrowed := a.Run != 0 || a.Goal != 0 || a.Status == Pending || a.Status == Scheduled || a.Outcome == Unknown
	store.Equal(&f, store.Unindexed("agent", narrowed), a.Agent)
	store.Equal(&f, store.Unindexed("tool", narrowed), a.Tool)
	store.Equal(&f, "run_id", a.Run)
	store.Equal(&f, "goal_id", a.Goal)
	if !a.FinishedSince.IsZero() {
		f.Few("actions", "class NOT IN ('read', 'draft') AND finished_at >= ?", a.FinishedSince)
	}
	return f
}

// List returns actions, newest first.
func List(ctx context.Context, q store.Querier, filter Filter, page store.Page) ([]Action, error) {
	return store.List[Action](ctx, q, selectActions, filter.sql(), page)
}

// Count returns how many actions a filter picks.
func Count(ctx context.Context, q store.Querier, filter Filter) (int, error) {
	return store.Count(ctx, q, "actions", filter.sql())
}

// each visits the actions that meet a condition.
func each(ctx context.Context, q store.Querier, visit func(*Action) error, condition string, args ...any) error {
	actions, err := store.All[Action](ctx, q, selectActions+` WHERE `+condition, args...)
	if err != nil {
		return err
	}
	for i := range actions {
		if err := visit(&actions[i]); err != nil {
			return err
		}
	}
	return nil
}
