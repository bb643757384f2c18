package telegram

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"office/internal/board"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/notice"
	"office/internal/store"
	"office/internal/text"
)

// subject is something that can wait for the owner.
type subject struct {
	Kind   subjectKind `db:"kind"       json:"kind"`
	Number int64       `db:"subject_id" json:"number"`
}

type subjectKind string

const (
	anAction  subjectKind = "action"
	aCard     subjectKind = "card"
	aQuestion subjectKind = "question"
)

// subjectOf returns what a notice is about, and whether it asks the owner to act on that.
func subjectOf(n notice.Notice) (about subject, asks bool) {
	switch n.Kind {
	case notice.Approval, notice.Scheduled, notice.Expiring, notice.Unknown, notice.ActionFailed:
		return subject{anAction, n.Subject}, true
	case notice.Expired, notice.Decided, notice.Acted:
		return subject{anAction, n.Subject}, false
	case notice.Review, notice.Blocked, notice.Todo, notice.Moved:
		return subject{aCard, n.Subject}, n.Kind != notice.Moved
	case notice.Question, notice.Answered:
		return subject{aQuestion, n.Subject}, n.Kind == notice.Question
	default:
		return subject{}, false
	}
}

// view is a subject as it is now.
type view struct {
	body     rich
	standing string   // one line, which follows the body and is kept up to date
	sequel   string   // for an earlier message, if it now waits for something else
	version  string   // changes whenever earlier buttons must stop working
	buttons  []button // none if it does not wait for the owner
	awaits   verb
	underWay bool // it is decided, and its outcome is still to come
	untold   bool // it is scheduled, and its window starts when it is shown
}

func (v view) footer() string { return footer(v.standing) }

func (s *server) view(ctx context.Context, about subject) (v view, err error) {
	switch about.Kind {
	case anAction:
		var a gate.Action
		a, err = s.desk.Approval(ctx, about.Number)
		v = s.actionView(a)
	case aCard:
		var c board.Card
		c, err = s.desk.GetCard(ctx, about.Number)
		v = cardView(c)
	case aQuestion:
		var q board.Question
		q, err = s.desk.Question(ctx, about.Number)
		v = questionView(q)
	}
	if errors.Is(err, store.ErrNotFound) {
		return view{standing: "The office no longer has this."}, nil
	}
	cfg := s.desk.Config()
	v.standing, v.sequel = cfg.Redact(v.standing), cfg.Redact(v.sequel)
	return v, err
}

func (s *server) actionView(a gate.Action) view {
	v := view{body: actionBody(a), version: fmt.Sprintf("%s %s %d %d", a.Status, a.Outcome, a.Notice, a.FinishedAt.UnixMilli())}
	cfg, now := s.desk.Config(), s.desk.Now()
	asked := "Asked just now."
	if age := now.Sub(a.CreatedAt.Time); age >= time.Minute {
		asked = "Asked " + text.Span(age) + " ago."
	}
	decision := "Approved as proposed"
	if a.Status == gate.Edited {
		decision = "Approved with an edit"
	} else if a.DecidedBy != config.Owner {
		decision = "Not stopped"
	}
	switch {
	case a.Status == gate.Pending:
		v.standing = fmt.Sprintf("%s It expires at %s.", asked, text.When(a.ExpiresAt.Time, cfg.Location))
		v.buttons = []button{{"Approve", approve, 0}, {"Edit", edit, 0}, {"Reject", reject, 0}, {"Reject with a reason", rejectWhy, 0}}
	case a.Status == gate.Scheduled:
		if v.untold = a.RunsAt.IsZero(); v.untold {
			a.RunsAt = gate.WindowAfter(cfg, now.Time)
		}
		v.standing = fmt.Sprintf("%s It is happening at %s unless you stop it.", asked, text.When(a.RunsAt.Time, cfg.Location))
		v.buttons = []button{{"Stop", reject, 0}, {"Edit", edit, 0}, {"Do it now", approve, 0}}
	case a.Status == gate.Rejected:
		v.standing = "Rejected. " + a.Reason
	case a.Status == gate.Expired:
		v.standing = "It expired, and will not run."
	case a.Outcome == gate.Unknown:
		v.standing, v.sequel = "It may or may not have happened. Please check, and say which.", "Its outcome is unknown."
		v.buttons = []button{{"It happened", happened, 0}, {"It did not", didNotHappen, 0}, {"Send again", sendAgain, 0}}
	case a.Outcome == gate.Failed:
		v.body = v.body.say("\n").field("Failure", text.Reveal(a.Receipt))
		v.sequel = "It failed. " + a.Receipt
		v.standing, v.buttons = "It failed.", []button{{"Send again", sendAgain, 0}}
	case a.Outcome == gate.Done:
		v.standing = decision + ", and done."
	default:
		v.standing, v.underWay = decision+".", true
	}
	return v
}

// actionBody is all that the owner needs to decide.
func actionBody(a gate.Action) rich {
	body := rich{}.with(bold, fmt.Sprintf("%s: %s", a.Agent, a.Label())).say("\nAction %d. %s\n\n", a.ID, a.Why)
	for _, field := range a.Fields() {
		body = body.field(field.Path, field.Value)
	}
	for _, origin := range a.Origins {
		mark := "•"
		if origin.Doubtful() {
			mark = "⚠️"
		}
		body = body.say("\n%s %s", mark, origin)
	}
	for _, caution := range a.Cautions() {
		body = body.say("\n⚠️ %s", caution)
	}
	if len(a.Origins)+len(a.Cautions()) > 0 {
		body = body.say("\n")
	}
	return body
}

func cardView(c board.Card) view {
	v := view{version: fmt.Sprintf("%s %d %d", c.Status, c.Run, c.UpdatedAt.UnixMilli()), standing: "Its status is now " + string(c.Status) + "."}
	detail := markdown(text.Reveal(c.Result))
	switch {
	case c.Status == board.Review:
		v.standing, v.buttons = "It waits for your review.", []button{{"Accept", accept, 0}, {"Send back", sendBack, 0}}
	case c.Status == board.Blocked:
		detail = plain("%s", text.Reveal(c.Reason))
		v.sequel = "It is blocked."
		v.standing, v.buttons = v.sequel, []button{{"Retry", retry, 0}, {"Cancel", cancel, 0}}
	case c.Status == board.Todo && c.Assignee == config.Owner:
		detail = plain("%s", text.Reveal(c.Context))
		v.standing, v.buttons = "This one is yours to do.", []button{{"Done", accept, 0}, {"Cancel", cancel, 0}}
	}
	v.body = slices.Concat(rich{}.with(bold, text.Reveal(c.Title)).say("\nCard %d, for %s.\n\n", c.ID, c.Assignee), detail, plain("\n"))
	for _, line := range c.CheckLines() {
		v.body = v.body.say("%s\n", text.Reveal(line))
	}
	v.body = v.body.flagged(c.Flags).outside(c.Outside)
	return v
}

// flagged adds the reasons to doubt a result or a reply.
func (r rich) flagged(flags []string) rich {
	for _, flag := range flags {
		r = r.say("\n⚠️ %s\n", text.Reveal(flag))
	}
	return r
}

func questionView(q board.Question) view {
	v := view{
		body:    rich{}.with(bold, q.From+" asks:").say("\n%s\n", text.Reveal(q.Text)).outside(q.Outside),
		version: string(q.Status), standing: "You answered: " + q.Answer,
	}
	switch q.Status {
	case board.Open:
		v.standing, v.buttons, v.awaits = "Reply to this message to answer.", []button{{"Answer", answer, 0}}, answer
	case board.Withdrawn:
		v.standing = "The question was withdrawn."
	}
	return v
}

func (r rich) outside(source string) rich {
	if source == "" {
		return r
	}
	return r.say("⚠️ It rests on outside text (%s).\n", text.Reveal(source))
}

// waiting returns a post for each thing in the inbox, up to limit of a kind, oldest first.
func (s *server) waiting(ctx context.Context, limit int) (posts []post, err error) {
	in, err := s.desk.Inbox(ctx, limit)
	add := func(kind subjectKind, id int64) { posts = append(posts, post{Show: &subject{kind, id}}) }
	for _, a := range slices.Concat(in.Scheduled, in.Approvals, in.Unknown) {
		add(anAction, a.ID)
	}
	for _, q := range in.Questions {
		add(aQuestion, q.ID)
	}
	for _, c := range slices.Concat(in.Blocked, in.Reviews, in.Todos) {
		add(aCard, c.ID)
	}
	slices.Reverse(posts)
	if more := in.Count - len(posts); more > 0 {
		posts = append(posts, post{Body: plain("%d more wait. Decide these, then ask for /inbox again.", more)})
	}
	return posts, err
}
