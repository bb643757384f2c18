package api

import (
	"context"

	"office/internal/board"
	"office/internal/gate"
	"office/internal/store"
)

// Approval may replace the payload that it approves.
type Approval struct {
	Payload store.JSON `json:"payload,omitempty" doc:"The whole edited payload."`
}

// Rejection may say why.
type Rejection struct {
	Reason string `json:"reason,omitempty"`
}

// Settlement is the owner's word on an unknown outcome.
type Settlement struct {
	Word gate.Settlement `json:"outcome" enum:"happened,did_not_happen,send_again"`
}

// Answer is the owner's reply to a question.
type Answer struct {
	Answer string `json:"answer"`
}

func (s *server) approvalRoutes() {
	route(s, "POST /stop", "Stop every scheduled action", func(ctx context.Context, _ *none) (List[gate.Action], error) {
		stopped, err := s.desk.StopScheduled(ctx)
		return List[gate.Action]{Items: stopped}, err
	})
	route(s, "GET /approvals", "List the actions that wait or waited for you", s.actions(true))
	route(s, "GET /approvals/{id}", "Get an approval", byID(s.desk.Approval))
	route(s, "POST /approvals/{id}/approve", "Approve an action, as it is or edited", about(func(ctx context.Context, id int64, in Approval) (gate.Action, error) {
		return s.desk.Approve(ctx, id, in.Payload)
	}))
	route(s, "POST /approvals/{id}/reject", "Reject an action, or stop a scheduled one", about(func(ctx context.Context, id int64, in Rejection) (gate.Action, error) {
		return s.desk.Reject(ctx, id, in.Reason)
	}))
	route(s, "POST /approvals/{id}/settle", "Settle an unknown outcome, or send a failed action again", about(func(ctx context.Context, id int64, in Settlement) (gate.Action, error) {
		return s.desk.Settle(ctx, id, in.Word)
	}))
	route(s, "GET /actions", "List every action, for the audit", s.actions(false))

	route(s, "GET /questions", "List agents' questions", s.questions)
	route(s, "GET /questions/{id}", "Get a question", byID(s.desk.Question))
	route(s, "POST /questions/{id}/answer", "Answer a question", about(func(ctx context.Context, id int64, in Answer) (board.Question, error) {
		return s.desk.Answer(ctx, id, in.Answer)
	}))
}

type actionQuery struct {
	Paging
	Status  gate.Status  `query:"status"  enum:"pending,scheduled,approved,edited,rejected,expired,allowed,refused,repeated,handed_over"`
	Outcome gate.Outcome `query:"outcome" enum:"done,failed,unknown"`
	Outward bool         `query:"outward" doc:"Leave out the classes read and draft."`
	Agent   string       `query:"agent"`
	Tool    string       `query:"tool"`
	Run     int64        `query:"run_id"`
	Goal    int64        `query:"goal_id"`
}

func (s *server) actions(approvals bool) func(context.Context, *actionQuery) (List[gate.Action], error) {
	return func(ctx context.Context, q *actionQuery) (List[gate.Action], error) {
		filter := gate.Filter{
			Approvals: approvals, Status: q.Status, Outcome: q.Outcome, Outward: q.Outward, Agent: q.Agent, Tool: q.Tool, Run: q.Run, Goal: q.Goal,
		}
		return paged(ctx, q.Paging, s.desk.Actions, filter, func(a gate.Action) int64 { return a.ID })
	}
}

type questionQuery struct {
	Paging
	Status board.QuestionStatus `query:"status" enum:"open,answered,withdrawn"`
	Goal   int64                `query:"goal_id"`
}

func (s *server) questions(ctx context.Context, q *questionQuery) (List[board.Question], error) {
	filter := board.QuestionFilter{Status: q.Status, Goal: q.Goal}
	return paged(ctx, q.Paging, s.desk.Questions, filter, func(q board.Question) int64 { return q.ID })
}
