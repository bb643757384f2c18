package web

import (
	"fmt"
	"time"

	"office/internal/desk"
	"office/internal/gate"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
)

const listSize = 40

func (s *server) runRoutes() {
	s.route("/runs", s.runs, nil)
	s.route("/audit", s.audit, nil)
	s.route("/runs/{id}", s.run, actions{"cancel": on(s.desk.CancelRun, "Cancelled."), "retry": on(s.desk.RetryRun, "It goes on from its last step.")})
}

// listPage is the runs, or the audit of actions.
type listPage struct {
	Audit         bool
	Agent, Status string
	Everything    bool // in the audit, reading and drafting too
	Agents        []string
	Statuses      []string
	Runs          []run.Run
	Actions       []gate.Action
	Older         string
}

func runID(r run.Run) int64 { return r.ID }

func (s *server) runs(r *request) (_ view, err error) {
	p := listPage{
		Agent: r.query("agent"), Status: r.query("status"), Agents: s.desk.AgentNames(),
		Statuses: []string{"running", "queued", "waiting", "done", "failed", "cancelled"},
	}
	p.Runs, err = s.desk.Runs(r.ctx, run.Filter{Agent: p.Agent, Status: run.Status(p.Status), Goal: number(r.query("goal"))}, r.page(listSize))
	p.Older = older(r, p.Runs, listSize, runID)
	return view{template: "runs", Title: "Runs", Section: "runs", Data: p}, err
}

func (s *server) audit(r *request) (_ view, err error) {
	p := listPage{
		Audit: true, Agent: r.query("agent"), Status: r.query("status"), Everything: r.query("all") != "", Agents: s.desk.AgentNames(),
		Statuses: []string{"pending", "scheduled", "approved", "edited", "rejected", "expired"},
	}
	filter := gate.Filter{Agent: p.Agent, Status: gate.Status(p.Status), Approvals: p.Status != "", Outward: !p.Everything && p.Status == ""}
	p.Actions, err = s.desk.Actions(r.ctx, filter, r.page(listSize))
	p.Older = older(r, p.Actions, listSize, func(a gate.Action) int64 { return a.ID })
	return view{template: "runs", Title: "Audit", Section: "runs", Data: p}, err
}

type runPage struct {
	run.Run
	Prompt   []run.Part
	Timeline []desk.Entry
}

func (s *server) run(r *request) (view, error) {
	found, err := s.desk.Run(r.ctx, r.id())
	if err != nil {
		return view{}, err
	}
	p := runPage{Run: found}
	entries, err := s.desk.Transcript(r.ctx, found.ID)
	for _, entry := range entries {
		switch {
		case entry.Prompt != nil:
			p.Prompt = append(p.Prompt, *entry.Prompt)
		case entry.Turn != nil || entry.Action != nil:
			p.Timeline = append(p.Timeline, entry)
		}
	}
	return view{template: "run", Title: fmt.Sprint("Run ", found.ID), Section: "runs", Data: p}, err
}

// took is the time between two moments, to a tenth of a second while that matters.
func took(from, to store.Time) string {
	if d := to.Sub(from.Time); d >= time.Minute {
		return text.Span(d)
	}
	return fmt.Sprintf("%.1f s", max(to.Sub(from.Time), 0).Seconds())
}
