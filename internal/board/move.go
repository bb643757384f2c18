package board

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"office/internal/config"
	"office/internal/notice"
	"office/internal/store"
)

// Start records that a run is working the card. A card that the owner added has no
// goal until then.
func (c *Card) Start(ctx context.Context, tx *store.Tx, run, goal int64) error {
	c.Run, c.Goal = run, goal
	return c.move(ctx, tx, Doing, "")
}

// Outcome is what a card's run came to.
type Outcome struct {
	Result   string
	Path     string // the result's document; empty if the card only coordinated others
	Sources  []Source
	Flags    []string
	Checked  string
	Verdicts []Verdict
	Outside  string
}

// Finish puts the card before the owner, unless it only coordinated others.
func (c *Card) Finish(ctx context.Context, tx *store.Tx, outcome Outcome) error {
	err := tx.Get(ctx, c, `UPDATE cards SET result = $2, result_path = $3, sources = $4, flags = $5, outside = $6, checked = $7, verdicts = $8
		WHERE id = $1 RETURNING *`,
		c.ID, outcome.Result, outcome.Path, store.Slice[Source](outcome.Sources), store.Slice[string](outcome.Flags), cmp.Or(outcome.Outside, c.Outside),
		outcome.Checked, store.Slice[Verdict](outcome.Verdicts))
	if err != nil {
		return err
	}
	if outcome.Path == "" {
		return c.move(ctx, tx, Done, "")
	}
	return c.move(ctx, tx, Review, "")
}

// Block stops the card, and those that come after it.
func (c *Card) Block(ctx context.Context, tx *store.Tx, reason string) error {
	return c.move(ctx, tx, Blocked, reason)
}

// CanAccept reports whether [Card.Accept] would agree.
func (c *Card) CanAccept() bool {
	return c.Status == Review || c.Assignee == config.Owner && !c.Status.Closed()
}

// CanSendBack reports whether [Card.SendBack] would agree.
func (c *Card) CanSendBack() bool { return c.Status.Delivered() && c.Assignee != config.Owner }

// CanReopen reports whether [Card.Reopen] would agree.
func (c *Card) CanReopen() bool { return c.Status.Stuck() && c.BlockedBy == 0 }

// Accept is the owner's yes to a result, or their word that their own card is done.
func (c *Card) Accept(ctx context.Context, tx *store.Tx) error {
	if !c.CanAccept() {
		return c.refuse("accepted")
	}
	if err := Log(ctx, tx, c.ID, config.Owner, "Accepted."); err != nil {
		return err
	}
	return c.move(ctx, tx, Done, "")
}

// Revise replaces the result with the owner's edit of it, or gives their own card one.
func (c *Card) Revise(ctx context.Context, tx *store.Tx, result string) error {
	if !c.Status.Delivered() && c.Assignee != config.Owner {
		return c.refuse("edited")
	}
	if err := tx.Get(ctx, c, `UPDATE cards SET result = $2, updated_at = $3 WHERE id = $1 RETURNING *`, c.ID, result, tx.Now()); err != nil {
		return err
	}
	c.publish(tx)
	return Log(ctx, tx, c.ID, config.Owner, "Edited the result.")
}

// SendBack has the same agent work the card again, with the owner's comment.
func (c *Card) SendBack(ctx context.Context, tx *store.Tx, comment string) error {
	if !c.CanSendBack() {
		return c.refuse("sent back")
	}
	if _, err := Say(ctx, tx, c.ID, config.Owner, comment); err != nil {
		return err
	}
	return c.reopen(ctx, tx)
}

// Reopen puts a stuck card back in line.
func (c *Card) Reopen(ctx context.Context, tx *store.Tx) error {
	switch {
	case c.BlockedBy != 0:
		return store.Errorf(store.ErrConflict, "%s waits for card %d: retry that one", c, c.BlockedBy)
	case !c.CanReopen():
		return c.refuse("retried")
	}
	return c.reopen(ctx, tx)
}

func (c *Card) reopen(ctx context.Context, tx *store.Tx) error {
	if err := c.move(ctx, tx, Todo, ""); err != nil {
		return err
	}
	return c.follow(ctx, tx)
}

// Cancel drops the card, and blocks those that come after it.
func (c *Card) Cancel(ctx context.Context, tx *store.Tx, reason string) error {
	if c.Status.Closed() {
		return c.refuse("cancelled")
	}
	return c.move(ctx, tx, Cancelled, reason)
}

func (c *Card) refuse(verb string) error {
	return store.Errorf(store.ErrConflict, "%s cannot be %s, as its status is %s", c, verb, c.Status)
}

func (c *Card) move(ctx context.Context, tx *store.Tx, to Status, reason string) error {
	c.BlockedBy = 0
	return c.enter(ctx, tx, to, reason)
}

// enter stores a new status, and tells all who depend on it.
func (c *Card) enter(ctx context.Context, tx *store.Tx, to Status, reason string) error {
	c.Status, c.Reason, c.UpdatedAt = to, reason, tx.Now()
	err := tx.Exec(ctx, `UPDATE cards SET status = $2, reason = $3, blocked_by = $4, run_id = $5, goal_id = $6, updated_at = $7 WHERE id = $1`,
		c.ID, c.Status, c.Reason, c.BlockedBy, c.Run, c.Goal, c.UpdatedAt)
	if err != nil {
		return err
	}
	c.publish(tx)
	if err := notice.Tell(ctx, tx, c.news()); err != nil {
		return err
	}
	if c.Waiter != 0 && (to.Delivered() || to.Stuck()) {
		if err := tx.Enqueue(ctx, store.Advance{Run: c.Waiter}); err != nil {
			return err
		}
	}
	later, err := Later(ctx, tx, c.ID)
	if err != nil {
		return err
	}
	for _, stale := range later {
		next, err := Get(ctx, tx, stale.ID) // an earlier one of them may have moved it
		if err != nil {
			return err
		}
		if err := next.follow(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// follow makes a card that has not started agree with those it comes after: blocked
// while one is stuck, and started once all have delivered.
func (c *Card) follow(ctx context.Context, tx *store.Tx) error {
	if c.Status != Todo && c.BlockedBy == 0 {
		return nil
	}
	earlier, err := Earlier(ctx, tx, c.ID)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(earlier, func(e Card) bool { return e.Status.Stuck() }); i >= 0 {
		if c.BlockedBy == earlier[i].ID {
			return nil
		}
		c.BlockedBy = earlier[i].ID
		return c.enter(ctx, tx, Blocked, fmt.Sprintf("It comes after %s, which is %s.", earlier[i], earlier[i].Status))
	}
	if c.BlockedBy != 0 {
		if err := c.move(ctx, tx, Todo, ""); err != nil {
			return err
		}
	}
	if c.Assignee == config.Owner || slices.ContainsFunc(earlier, func(e Card) bool { return !e.Status.Delivered() }) {
		return nil
	}
	return tx.Enqueue(ctx, store.Advance{})
}

func (c *Card) news() notice.Notice {
	n := notice.Notice{Kind: notice.Moved, Subject: c.ID, Agent: c.Assignee}
	switch c.Status {
	case Doing:
		n.Text = fmt.Sprintf("%s is working on %s.", c.Assignee, c)
	case Review:
		n.Kind, n.Text = notice.Review, fmt.Sprintf("%s finished %s. It waits for your review.", c.Assignee, c)
	case Blocked:
		n.Text = fmt.Sprintf("%s's %s is blocked. %s", c.Assignee, c, c.Reason)
		if c.BlockedBy == 0 { // the owner hears of the cause, not of each consequence
			n.Kind = notice.Blocked
		}
	case Todo:
		n.Text = fmt.Sprintf("%s's %s is back in line.", c.Assignee, c)
	case Done, Cancelled:
		n.Text = fmt.Sprintf("%s's %s is %s.", c.Assignee, c, c.Status)
	}
	return n
}

func (c *Card) publish(tx *store.Tx) {
	tx.Publish(store.Event{Kind: store.CardEvent, ID: c.ID, Goal: c.Goal, Agent: c.Assignee, Status: string(c.Status), Text: c.Title})
}
