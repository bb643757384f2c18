package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/config"
	"office/internal/memory"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
)

// settled returns a schedule's state, once the end of its last run is dealt with.
func (s *Scheduler) settled(ctx context.Context, schedule config.Schedule) (state, error) {
	db := s.parts.DB
	st, err := load(ctx, db, schedule.Name)
	if err != nil || !st.Unsettled {
		return st, err
	}
	if last, err := run.Get(ctx, db, st.Run); err != nil || !last.Status.Ended() {
		return st, err
	}
	err = db.Write(ctx, func(tx *store.Tx) (err error) {
		if st, err = load(ctx, tx, schedule.Name); err != nil || !st.Unsettled {
			return err
		}
		if err := s.settle(ctx, tx, schedule, &st); err != nil {
			return err
		}
		return st.save(ctx, tx)
	})
	return st, err
}

// settle deals with the end of the last run, which has reported its own failure. What
// a failed run was given comes again next time, unless a meeting now holds it.
func (s *Scheduler) settle(ctx context.Context, tx *store.Tx, schedule config.Schedule, st *state) error {
	if !st.Unsettled {
		return nil
	}
	last, err := run.Get(ctx, tx, st.Run)
	if err != nil || !last.Status.Ended() {
		return err
	}
	if last.Status != run.Failed || schedule.Meeting != "" {
		st.CoveredTo = st.StartedAt
	} else {
		st.Seen = nil
	}
	if schedule.Meeting != "" {
		err = s.minute(ctx, tx, schedule, st, last)
	}
	st.Unsettled, st.Findings, st.Last = false, "", fmt.Sprintf("Run %d is %s.", last.ID, last.Status)
	if last.Status == run.Failed {
		st.Last = fmt.Sprintf("Run %d failed. %s", last.ID, last.Error)
	}
	return err
}

// minute stores a run as a meeting, so that there is one whatever the model did.
func (s *Scheduler) minute(ctx context.Context, tx *store.Tx, schedule config.Schedule, st *state, held run.Run) error {
	cards, err := board.OfGoal(ctx, tx, held.Goal)
	if err != nil {
		return err
	}
	meeting := memory.Meeting{
		Title: schedule.Meeting, Kind: schedule.Name, Agenda: []string{schedule.Prompt}, Notes: held.Output,
		Actions: listedActions(held.Output), Author: held.Agent, Outside: held.Outside, HeldAt: held.CreatedAt,
	}
	if held.Status != run.Done {
		meeting.Notes = strings.TrimSpace(fmt.Sprintf("There are no notes, as run %d did not finish. %s", held.ID, held.Error))
	}
	if st.Findings != "" {
		meeting.Notes += "\n\n" + st.Findings
	}
	for _, card := range cards {
		meeting.Actions = append(meeting.Actions, fmt.Sprintf("%s, for %s", card, card.Assignee))
		meeting.Outside = cmp.Or(meeting.Outside, card.Outside)
	}
	_, err = s.parts.Library.RecordMeeting(ctx, tx, meeting)
	return err
}

// listedActions returns the items under a line such as "Actions:" or "## Next steps".
func listedActions(notes string) (actions []string) {
	const maxAction = 300
	headings := []string{"actions", "action items", "next actions", "next steps"}
	within := false
	for line := range strings.Lines(notes) {
		marker, item, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case slices.Contains(headings, strings.ToLower(strings.Trim(line, "#*_: \t\r\n"))):
			within = true
		case slices.Contains([]string{"-", "*", "+", "•", ".", ")"}, strings.TrimLeft(marker, "0123456789")):
			if within && item != "" {
				actions = append(actions, text.Line(item, maxAction))
			}
		case marker != "" && line[0] != ' ': // an indented line goes on with an item
			within = false
		}
	}
	return actions
}
