package web

import (
	"fmt"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/gate"
	"office/internal/run"
	"office/internal/store"
)

func (s *server) approvalRoutes() {
	s.route("/approvals/{id}", s.approval, actions{
		"approve": deciding(s.approve),
		"edit":    deciding(s.approveEdited),
		"reject":  deciding(with(s.desk.Reject, "reason", "")),
		"settle":  deciding(with(s.desk.Settle, "outcome", "")),
	})
}

// deciding leads to the outcome on the same page. Were it to go on to the next approval,
// a double click could approve that too.
func deciding(decide action) action {
	return func(r *request) (next, error) {
		_, err := decide(r)
		return next{url: r.URL.Path + "#decision"}, err
	}
}

type approvalPage struct {
	*gate.Action
	Goal     run.Run
	Card     *board.Card
	Editing  bool
	Inputs   []input
	Proposed *gate.Action // before the owner's edit
	Next     *gate.Action
}

func (s *server) approval(r *request) (view, error) {
	a, err := s.desk.Approval(r.ctx, r.id())
	if err != nil {
		return view{}, err
	}
	p := approvalPage{Action: &a, Editing: a.Open() && r.query("edit") != ""}
	if p.Editing {
		p.Inputs = inputsFor(a.Schema, a.Payload)
	}
	if a.Payload != a.Arguments {
		p.Proposed = &gate.Action{Payload: a.Arguments}
	}
	if a.Card != 0 {
		card, err := s.desk.GetCard(r.ctx, a.Card)
		if err != nil {
			return view{}, err
		}
		p.Card = &card
	}
	if p.Goal, err = s.desk.Run(r.ctx, a.Goal); err != nil {
		return view{}, err
	}
	pending, err := s.desk.Actions(r.ctx, gate.Filter{Approvals: true, Status: gate.Pending}, store.Page{Limit: 2})
	if i := slices.IndexFunc(pending, func(other gate.Action) bool { return other.ID != a.ID }); i >= 0 {
		p.Next = &pending[i]
	}
	return view{template: "approval", Title: toolName(a.Tool), Section: "today", Data: p}, err
}

func (s *server) approve(r *request) (next, error) {
	_, err := s.desk.Approve(r.ctx, r.id(), "")
	return next{}, err
}

func (s *server) approveEdited(r *request) (next, error) {
	a, err := s.desk.Approval(r.ctx, r.id())
	if err != nil {
		return next{}, err
	}
	edit, err := readInputs(inputsFor(a.Schema, a.Payload), r.PostForm)
	if err == nil {
		_, err = s.desk.Approve(r.ctx, a.ID, edit)
	}
	return next{}, err
}

// standing is an action's outcome, and until it has one, its status.
func standing(a *gate.Action) state {
	return stateOf(a.State())
}

// presented is every field of a payload. An email's text is set apart from the rest.
type presented struct {
	Fields []gate.Field
	Body   *gate.Field
}

func presentPayload(a *gate.Action) presented {
	fields := a.Fields()
	body := fieldNamed(fields, "body", "text", "content", "message")
	if body < 0 || !isEmail(fields) {
		return presented{Fields: fields}
	}
	return presented{Fields: slices.Concat(fields[:body], fields[body+1:]), Body: &fields[body]}
}

func isEmail(fields []gate.Field) bool {
	return fieldNamed(fields, "subject") >= 0 && fieldNamed(fields, "to", "to[0]") >= 0
}

func fieldNamed(fields []gate.Field, paths ...string) int {
	return slices.IndexFunc(fields, func(f gate.Field) bool { return slices.Contains(paths, strings.ToLower(f.Path)) })
}

// summary names an action in a list, from where it can be opened but never approved.
type summary struct{ Title, Detail string }

// headline gives whole values or none, and says how many it leaves out.
func headline(a *gate.Action) summary {
	const room = 110 // bytes
	fields, title := a.Fields(), toolName(a.Tool)
	if connection := connectionOf(a.Tool); connection != "" {
		title += " in " + connection
	}
	if isEmail(fields) {
		if subject := fields[fieldNamed(fields, "subject")].Value; subject != "" && len(subject) <= room {
			title = "Email: " + subject
			fields = slices.DeleteFunc(fields, func(f gate.Field) bool { return strings.EqualFold(f.Path, "subject") })
		}
	}
	var shown []string
	used := 0
	for _, f := range fields {
		if part := f.Path + ": " + f.Value; used+len(part) <= room && !strings.Contains(part, "\n") {
			shown, used = append(shown, part), used+len(part)
		}
	}
	if left := len(fields) - len(shown); left > 0 && len(shown) > 0 {
		shown = append(shown, fmt.Sprintf("%d more inside", left))
	}
	return summary{title, strings.Join(shown, " · ")}
}
