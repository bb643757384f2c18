package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"office/internal/gate"
	"office/internal/store"
	"office/internal/surface/api"
	"office/internal/text"
)

type approvalsCommand struct {
	ID     int64  `arg:"" optional:"" help:"Show just this one."`
	Status string `default:"pending" enum:"pending,scheduled,approved,edited,rejected,expired,all" help:"One of ${enum}."`
	paging `embed:""`
}

func (c approvalsCommand) Run(s *session) error {
	one := func(action gate.Action) { s.say("%s\n%s\n", s.describe(action), howToDecide(action)) }
	if c.ID != 0 {
		return show(s, reading(at("/approvals", c.ID), nil), one)
	}
	return show(s, reading("/approvals", c.with(query{"status": strings.TrimSuffix(c.Status, "all")})), func(list api.List[gate.Action]) {
		for _, action := range slices.Backward(list.Items) {
			one(action)
		}
		if len(list.Items) == 0 {
			s.say("There is none. \"office inbox\" lists all that waits for you.")
		}
		s.more(list.Next)
	})
}

// describe returns all that the owner needs to decide an action.
func (s *session) describe(a gate.Action) string {
	lines := []string{
		fmt.Sprintf("Action %d: %s's %s, %s, from %s ago. %s", a.ID, a.Agent, a.Label(), a.State(), age(a.CreatedAt), a.Why),
		"", indent(a.Text()), "",
	}
	for _, origin := range a.Origins {
		mark := "  "
		if origin.Doubtful() {
			mark = "! "
		}
		lines = append(lines, mark+origin.String())
	}
	for _, caution := range a.Cautions() {
		lines = append(lines, "! "+caution)
	}
	switch {
	case a.Status == gate.Pending:
		lines = append(lines, "It expires at "+s.when(a.ExpiresAt)+".")
	case a.Status == gate.Scheduled && a.RunsAt.IsZero():
		lines = append(lines, "Its window starts when a brief or a message has told you of it.")
	case a.Status == gate.Scheduled:
		lines = append(lines, "It happens at "+s.when(a.RunsAt)+" unless you stop it.")
	case a.Receipt != "" || a.Reason != "":
		lines = append(lines, cmp.Or(a.Receipt, a.Reason))
	}
	return strings.Join(lines, "\n")
}

func howToDecide(a gate.Action) string {
	switch {
	case a.Open():
		return fmt.Sprintf("Decide with: office approve %d [--edit], or office reject %[1]d [--reason TEXT]", a.ID)
	case a.Outcome == gate.Unknown:
		return fmt.Sprintf("Settle with: office settle %d happened|did-not-happen|send-again", a.ID)
	case a.Outcome == gate.Failed:
		return fmt.Sprintf("Try it again with: office settle %d send-again", a.ID)
	default:
		return ""
	}
}

type approveCommand struct {
	ID      int64  `arg:""`
	Payload string `arg:"" optional:"" help:"The whole edited payload, as JSON."`
	Edit    bool   `help:"Edit the payload in your editor first."`
}

func (approveCommand) Help() string {
	return `Examples:

    office approve 12
    office approve 12 --edit
    office approve 12 '{"to":"dana@shop.example","subject":"Hello","body":"20% off."}'`
}

func (c approveCommand) Run(s *session) error {
	approve := func(payload store.JSON) error {
		return show(s.working(), posting(at("/approvals", c.ID, "approve"), api.Approval{Payload: payload}), s.decided)
	}
	if !c.Edit || c.Payload != "" {
		return approve(store.JSON(c.Payload))
	}
	action, err := get[gate.Action](s, at("/approvals", c.ID), nil)
	if err != nil {
		return err
	}
	edited, err := s.editPayload(action.Payload)
	if err != nil {
		return err
	}
	return givingBack(string(edited), approve(edited))
}

func (s *session) decided(a gate.Action) {
	s.say("%s is %s.", &a, a.State())
	if why := cmp.Or(a.Reason, a.Receipt); why != "" {
		s.say("%s", text.Reveal(why))
	}
}

// editPayload returns the old payload with any error.
func (s *session) editPayload(payload store.JSON) (store.JSON, error) {
	var pretty bytes.Buffer
	if json.Indent(&pretty, []byte(payload), "", "  ") != nil { // an earlier edit broke it
		pretty.WriteString(string(payload))
	}
	edited, err := s.edit("payload-*.json", pretty.String()+"\n")
	if err == nil && strings.TrimSpace(edited) == "" {
		err = errors.New("the payload is empty, so nothing was approved")
	}
	if err != nil {
		return payload, err
	}
	return store.JSON(strings.TrimSpace(edited)), nil
}

type rejectCommand struct {
	ID     int64  `arg:""`
	Reason string `short:"m" help:"What to tell the agent." placeholder:"TEXT"`
}

func (c rejectCommand) Run(s *session) error {
	return show(s.working(), posting(at("/approvals", c.ID, "reject"), api.Rejection{Reason: c.Reason}), s.decided)
}

type settleCommand struct {
	ID      int64  `arg:""`
	Outcome string `arg:"" enum:"happened,did-not-happen,send-again" help:"One of ${enum}."`
}

func (c settleCommand) Run(s *session) error {
	word := gate.Settlement(strings.ReplaceAll(c.Outcome, "-", "_"))
	return show(s.working(), posting(at("/approvals", c.ID, "settle"), api.Settlement{Word: word}), s.decided)
}

type auditCommand struct {
	Agent   string `help:"Only this agent's."`
	Tool    string `help:"Only this tool's."`
	OfRun   int64  `name:"run" help:"Only this run's." placeholder:"ID"`
	Outward bool   `help:"Leave out reading and drafting."`
	paging  `embed:""`
}

func (c auditCommand) Run(s *session) error {
	filter := query{"agent": c.Agent, "tool": c.Tool, "run_id": c.OfRun, "outward": c.Outward}
	return show(s, reading("/actions", c.with(filter)), func(list api.List[gate.Action]) {
		table(s, list.Items, "No action yet.", "ID\tWHEN\tAGENT\tTOOL\tVERDICT\tSTATUS\tDECIDED BY\tOUTCOME\tPAYLOAD", func(a gate.Action) []any {
			return []any{
				a.ID, s.when(a.CreatedAt), a.Agent, a.Tool, cmp.Or(a.Verdict, "-"), a.Status, cmp.Or(a.DecidedBy, "-"),
				cmp.Or(a.Outcome, "-"), text.Reveal(string(a.Payload)),
			}
		})
		s.more(list.Next)
	})
}
