package brief

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/memory"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
)

// unscheduled picks the rows of a table t whose goal no schedule began. If what the
// clock starts counted as work, an idle office would keep itself busy for ever.
const unscheduled = ` NOT EXISTS (SELECT 1 FROM runs goal WHERE goal.id = t.goal_id AND goal.started_by LIKE '` + run.BySchedule + `%') `

// maxWork is how many of each kind a [Work] holds.
const maxWork = 50

// Work is the newest of what was asked and done in some time, but for what schedules began.
type Work struct {
	goals   []run.Run
	cards   []board.Card
	actions []gate.Action
	files   []memory.Document
}

// WorkSince returns the work from a time on.
func WorkSince(ctx context.Context, q store.Querier, since store.Time) (w Work, err error) {
	const newest = ` DESC LIMIT $2`
	return w, cmp.Or(
		q.Select(ctx, &w.goals, `SELECT id, agent, started_by, status, input FROM runs t
			WHERE created_at >= $1 AND card_id = 0 AND`+unscheduled+`ORDER BY created_at`+newest, since, maxWork),
		q.Select(ctx, &w.cards, `SELECT id, title, assignee, status, reason, result_path, outside FROM cards t
			WHERE updated_at >= $1 AND`+unscheduled+`ORDER BY updated_at`+newest, since, maxWork),
		q.Select(ctx, &w.actions, `SELECT id, agent, tool, outcome, receipt, outside, brings,
				CASE WHEN edit = '' THEN arguments ELSE edit END AS payload FROM actions t
			WHERE class NOT IN ('read', 'draft') AND finished_at >= $1 AND outcome <> '' AND`+unscheduled+`ORDER BY finished_at`+newest, since, maxWork),
		q.Select(ctx, &w.files, `SELECT d.path, v.outside FROM`+currentDocuments+`
			WHERE d.kind = 'file' AND v.updated_at >= $1 AND v.deleted = 0 ORDER BY v.id`+newest, since, maxWork),
	)
}

const currentDocuments = ` documents d JOIN document_versions v ON v.document_id = d.id AND v.version = d.version `

// None reports whether there was no work.
func (w Work) None() bool { return len(w.goals)+len(w.cards)+len(w.actions)+len(w.files) == 0 }

// Report lists the work for an agent, and returns the outside text that it quotes.
func (w Work) Report(cfg *config.Config) (report, outside string) {
	var s sheet
	s.section("Actions")
	for _, a := range w.actions {
		s.item("%s: %s, with %s.%s The tool said: %s", a.Outcome, action(a), values(a), s.mark(a.Outside), receipt(&s, cfg, a))
	}
	s.section("Cards")
	for _, c := range w.cards {
		s.item("%s: %s. %s", c.Status, card(&s, c), plain(cmp.Or(c.Reason, c.ResultPath), lineWidth))
	}
	s.section("Requests")
	for _, r := range w.goals {
		s.item("%s: run %d, from %s to %s: %s", r.Status, r.ID, r.StartedBy, r.Agent, plain(r.Input, lineWidth))
	}
	s.section("Files added")
	for _, d := range w.files {
		s.item("%s%s", plain(d.Path, lineWidth), s.mark(d.Outside))
	}
	if max(len(w.goals), len(w.cards), len(w.actions), len(w.files)) == maxWork {
		fmt.Fprintf(&s, "\nOnly the newest %d of each kind are listed.\n", maxWork)
	}
	return s.String(), s.outside
}

const (
	inboxPath = "brain/INBOX.md"

	// maxNote is how many bytes of each note are read.
	maxNote = 8000
)

// NotesSince returns the inbox and the workspace files that the owner, or an agent at
// work that no schedule began, has changed from a time on. Long ones are cut.
func NotesSince(ctx context.Context, q store.Querier, since store.Time) ([]memory.Document, error) {
	notes, err := store.All[memory.Document](ctx, q, `SELECT d.path, v.outside, v.updated_at, substr(v.content, 1, $2) AS content FROM`+currentDocuments+`
		WHERE d.kind IN ('workspace', 'brain') AND (d.kind = 'workspace' OR lower(d.path) = lower($3)) AND v.deleted = 0 AND v.updated_at >= $1
		AND EXISTS (SELECT 1 FROM document_versions e WHERE e.document_id = d.id AND e.updated_at >= $1 AND (e.author = $4 OR e.author IN (
			SELECT agent FROM actions t WHERE tool IN ('workspace_write', 'brain_write') AND finished_at >= $1 AND`+unscheduled+`)))
		ORDER BY d.kind, v.id DESC LIMIT $5`, since, maxNote+1, inboxPath, config.Owner, store.MaxLimit)
	for i := range notes {
		if head := text.Head(notes[i].Content, maxNote); head != notes[i].Content {
			notes[i].Content = head + "\n[Cut here. Read the document for the rest.]"
		}
	}
	skeleton := strings.Fields(config.Skeleton(inboxPath))
	return slices.DeleteFunc(notes, func(d memory.Document) bool { // blank, or no more than a new inbox says
		words := strings.Fields(d.Content)
		return len(words) <= len(skeleton) && slices.Equal(words, skeleton[:len(words)])
	}), err
}
