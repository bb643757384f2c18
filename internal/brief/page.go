package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"office/internal/board"
	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/memory"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
	"office/internal/watchdog"
)

// The most characters that a page gives to one thing.
const (
	nameWidth    = 80
	lineWidth    = 200
	payloadWidth = 400

	// maxFields is how many of a payload's values are shown.
	maxFields = 12
)

// written is a page as Markdown.
type written struct {
	markdown string
	outside  string
	quiet    bool // it tells nothing but spending
}

func (p *page) write() written {
	var s sheet
	p.writeNeeds(&s)
	p.writeScheduled(&s)
	p.writeDone(&s)
	p.writeFailed(&s)
	p.writeOverdue(&s)
	p.writeAlerts(&s)
	quiet := s.Len() == 0
	p.writeLearning(&s)
	p.writeSpending(&s)

	top := []string{fmt.Sprintf("# Brief for %s: %s", p.now.Format("Monday 2 January"), plain(p.cfg.Name, nameWidth))}
	if p.chief != "" {
		from := ""
		if s.outside != "" {
			from = ", from a page that quotes outside text"
		}
		top = append(top, fmt.Sprintf("> **In the words of %s%s:** %s", plain(p.cfg.Chief, nameWidth), from, plain(p.chief, chiefWidth)))
	}
	if p.paused {
		top = append(top, "**The office is paused.** No work starts until you resume it.")
	}
	if quiet {
		top = append(top, "Nothing needs you, and there is nothing to report.")
	}
	return written{markdown: p.cfg.Redact(strings.Join(top, "\n\n") + "\n" + s.String()), outside: s.outside, quiet: quiet}
}

func (p *page) age(t store.Time) string  { return text.Span(p.now.Sub(t.Time)) }
func (p *page) when(t store.Time) string { return text.When(t.Time, p.cfg.Location) }

// needs counts what does not move without the owner.
func (p *page) needs() int {
	return p.unknown.count + p.pending.count + p.questions.count + p.blocked.count + p.reviews.count + p.todos.count
}

func (p *page) writeNeeds(s *sheet) {
	count := strconv.Itoa(p.needs())
	if p.scheduled.count > 0 { // the inbox counts those too
		count += fmt.Sprintf(" of the %d in your inbox", p.needs()+p.scheduled.count)
	}
	s.section(fmt.Sprintf("%s (%s)", needsHeading, count))
	list(s, p.unknown, "whose outcome is unknown", func(a gate.Action) {
		s.item("**Check whether it happened:** %s, %s ago.%s", action(a), p.age(a.FinishedAt), s.mark(a.Outside))
		writePayload(s, a)
	})
	list(s, p.pending, "to approve", func(a gate.Action) {
		s.item("**Approve or reject:** %s. It has waited %s, and expires at %s.%s", action(a), p.age(a.CreatedAt), p.when(a.ExpiresAt), s.mark(a.Outside))
		writePayload(s, a)
	})
	list(s, p.questions, "to answer", func(q board.Question) {
		s.item("**Answer:** question %d, asked %s ago: %s%s", q.ID, p.age(q.CreatedAt), plain(q.Text, lineWidth), s.mark(q.Outside))
	})
	list(s, p.blocked, "blocked", func(c board.Card) {
		s.item("**Unblock:** %s, for %s. %s", card(s, c), p.age(c.UpdatedAt), plain(c.Reason, lineWidth))
	})
	list(s, p.reviews, "to review", func(c board.Card) { s.item("**Review:** %s, ready for %s.", card(s, c), p.age(c.UpdatedAt)) })
	list(s, p.todos, "of yours to do", func(c board.Card) { s.item("**Do:** %s, added %s ago.", card(s, c), p.age(c.CreatedAt)) })
}

func (p *page) writeScheduled(s *sheet) {
	s.section(fmt.Sprintf("%s (%d)", scheduledHeading, p.scheduled.count))
	list(s, p.scheduled, "scheduled. The next brief shows those that you have not seen", func(a gate.Action) {
		timing := "Happening at " + p.when(a.RunsAt)
		switch {
		case a.Status != gate.Scheduled: // decided while the page was made
			timing = "Just " + string(a.Status)
		case a.RunsAt.IsZero():
			timing = "Happening once you have seen it, as by asking for a brief"
		}
		s.item("**%s:** %s, proposed %s ago.%s", timing, action(a), p.age(a.CreatedAt), s.mark(a.Outside))
		writePayload(s, a)
	})
}

// writeDone quotes what tools said, and never what an agent says that it did.
func (p *page) writeDone(s *sheet) {
	s.section("Done since " + p.when(p.since))
	list(s, p.acted, "carried out", func(a gate.Action) {
		s.item("Carried out at %s: %s.%s", p.when(a.FinishedAt), action(a), s.mark(a.Outside))
		s.detail("With %s", values(a))
		if strings.TrimSpace(a.Receipt) == "" {
			s.detail("The tool gave no receipt, so this is not confirmed.")
		} else {
			s.detail("Receipt: %s", receipt(s, p.cfg, a))
		}
	})
	list(s, p.finished, "finished", func(c board.Card) { s.item("Finished %s.", card(s, c)) })
	if p.answered > 0 {
		s.item("Answered %s.", text.Count(p.answered, "request"))
	}
	list(s, firstFew(p.ran), "schedules that ran", func(r run.Run) {
		s.item("The schedule %s ran: `office runs %d`.", plain(strings.TrimPrefix(r.StartedBy, run.BySchedule), nameWidth), r.ID)
	})
}

func receipt(s *sheet, cfg *config.Config, a gate.Action) string {
	outside := a.Brings
	if connection, _, ok := config.SplitTool(a.Tool); ok && !cfg.Connections[connection].Trusted {
		outside = cmp.Or(outside, "connection "+connection)
	}
	return plain(a.Receipt, lineWidth) + s.mark(outside)
}

func (p *page) writeFailed(s *sheet) {
	s.section("Failed or did not run")
	list(s, p.failedActions, "actions that failed", func(a gate.Action) { s.item("Failed: %s. %s", action(a), receipt(s, p.cfg, a)) })
	list(s, p.failedRuns, "runs that failed", func(r run.Run) {
		s.item("Failed: run %d (%s, started by %s), “%s”. %s%s", r.ID, plain(r.Agent, nameWidth), plain(r.StartedBy, nameWidth),
			plain(r.Input, nameWidth), plain(r.Error, lineWidth), s.mark(r.Outside))
	})
	if runs := p.forModel; runs.count > 0 {
		s.item("Waiting for a model: %s. %s", text.Count(runs.count, "run"), plain(runs.first[0].Detail, lineWidth))
	}
	if runs := p.forBudget; runs.count > 0 {
		s.item("Waiting for money: %s. %s", text.Count(runs.count, "run"), plain(runs.first[0].Detail, lineWidth))
	}
	p.writeNotices(s, p.expired, "that expired")
	p.writeNotices(s, p.skipped, "that were skipped")
}

func (p *page) writeOverdue(s *sheet) {
	s.section("Overdue")
	list(s, p.overdue, "overdue cards", func(c board.Card) {
		s.item("Due on %s: %s, which is %s.", plain(c.DueDate, nameWidth), card(s, c), c.Status)
	})
	list(s, firstFew(p.promises.Overdue), "overdue commitments", func(c Commitment) {
		s.item("Promised for %s: %s%s", c.Due, plain(c.Promise, lineWidth), s.mark(p.promises.Outside))
	})
	list(s, firstFew(p.promises.Unclear), "with unclear dates", func(c Commitment) {
		s.item("Perhaps overdue: %s%s. Its date, “%s” on line %d of `%s`, is unclear: write it as YYYY-MM-DD.",
			plain(c.Promise, lineWidth), s.mark(p.promises.Outside), plain(c.Due, nameWidth), c.Line, CommitmentsPath)
	})
	if p.unreadable != nil {
		s.item("Commitments could not be checked: %s", plain(p.unreadable.Error(), lineWidth))
	}
}

func (p *page) writeAlerts(s *sheet) {
	s.section("Alerts")
	alerts := p.alerts
	list(s, firstFew(p.broken), "that are broken", func(f watchdog.Fault) {
		s.item("**Broken for %s:** %s. %s", p.age(f.BrokeAt), plain(f.Name, nameWidth), plain(f.Detail+" "+f.Remedy, payloadWidth))
		if i := slices.IndexFunc(alerts.first, func(n notice.Notice) bool { return n.ID == f.Notice }); i >= 0 {
			alerts = some[notice.Notice]{slices.Concat(alerts.first[:i], alerts.first[i+1:]), alerts.count - 1}
		}
	})
	list(s, p.messages, "messages", func(n notice.Notice) {
		s.item("Message at %s: %s%s", p.when(n.CreatedAt), plain(n.Text, payloadWidth), s.mark(p.marks[n.Subject]))
	})
	list(s, firstFew(p.warnings), "from the team", func(n memory.TeamNote) {
		s.item("From %s, %s ago: %s%s", plain(n.Author, nameWidth), p.age(n.CreatedAt), plain(n.Content, lineWidth), s.mark(n.Outside))
	})
	p.writeNotices(s, alerts, "alerts")
	p.writeNotices(s, p.recovered, "recoveries")
	p.writeNotices(s, p.thresholds, "about spending")
}

func (p *page) writeNotices(s *sheet, notices some[notice.Notice], more string) {
	list(s, notices, more, func(n notice.Notice) { s.item("At %s: %s", p.when(n.CreatedAt), plain(n.Text, payloadWidth)) })
}

func (p *page) writeLearning(s *sheet) {
	s.section("Learning")
	if trend := p.accepted.String(); trend != "" {
		s.item("%s", trend)
	}
}

func (p *page) writeSpending(s *sheet) {
	s.section("Spending")
	var sum budget.Total
	for _, day := range p.spent {
		sum.Calls, sum.Cost = sum.Calls+day.Calls, sum.Cost+day.Cost
	}
	s.item("Since the start of %s: %s, on %s.", p.since.In(p.cfg.Location).Format("Mon 2 Jan"), sum.Cost, text.Count(sum.Calls, "model call"))
	for _, limit := range p.limits {
		s.item("%s: %s of %s.", map[string]string{"day": "Today", "month": "This month"}[limit.Period], limit.Spent, limit.Cap)
	}
}

func action(a gate.Action) string {
	return fmt.Sprintf("action %d, %s by %s", a.ID, plain(a.Label(), nameWidth), plain(a.Agent, nameWidth))
}

func card(s *sheet, c board.Card) string {
	return fmt.Sprintf("card %d “%s” (%s)%s", c.ID, plain(c.Title, nameWidth), plain(c.Assignee, nameWidth), s.mark(c.Outside))
}

// writePayload shows what an action would do. Each value has its own code span, so that
// none can pose as another field, and its own room, so that a long one hides no other.
func writePayload(s *sheet, a gate.Action) {
	fields := a.Fields()
	shown := fields[:min(len(fields), maxFields)]
	whole := len(shown) == len(fields)
	var spans []string
	for _, field := range shown {
		line := field.Path + ": " + field.Value
		short := text.Line(line, max(payloadWidth/len(shown), nameWidth))
		whole = whole && short == text.Line(line, len(line))
		spans = append(spans, code(short))
	}
	if len(spans) > 0 {
		s.detail("With %s", strings.Join(spans, ", "))
	}
	if !whole {
		s.detail("That is shortened. See all of it with `office approvals %d`.", a.ID)
	}
	for _, origin := range a.Origins {
		if origin.Doubtful() {
			s.detail("Look twice: %s", plain(origin.String(), lineWidth))
			break
		}
	}
}

// values returns the start of an action's payload, on one line.
func values(a gate.Action) string {
	fields := a.Fields()
	var all []string
	for _, field := range fields[:min(len(fields), maxFields)] {
		all = append(all, field.Path+": "+text.Line(field.Value, nameWidth))
	}
	return code(text.Line(cmp.Or(strings.Join(all, ", "), "no arguments"), lineWidth))
}
