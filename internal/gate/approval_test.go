package gate_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/board"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/testenv"
	"office/internal/tool/mcp/mcptest"
)

func TestApprovalOutlastsARestartAndTheFirstDecisionWins(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		assert.Equal(t, config.Public, approval.Class)
		assert.JSONEq(t, email, string(approval.Payload))
		o.Restart()
		assert.Equal(t, run.ForApproval, o.Run(id).WaitingFor)
		assert.Empty(t, effects(o))

		var won atomic.Int32
		var owners sync.WaitGroup
		for range 8 {
			owners.Go(func() {
				if _, err := o.Desk.Approve(t.Context(), approval.ID, ""); err == nil {
					won.Add(1)
				} else {
					assert.ErrorIs(t, err, store.ErrConflict)
				}
			})
		}
		owners.Wait()
		o.Ended(id, run.Done)
		assert.EqualValues(t, 1, won.Load())
		assert.Equal(t, []string{"send_email"}, effects(o))
		assert.Len(t, o.Model.Turns(), 2)
		assert.Contains(t, told(o)[0], "receipt-")
	})
}

func TestEditIsCheckedAndIsWhatRuns(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		for _, wrong := range []store.JSON{`{"to":7}`, `[]`, `{"to":`, `{}`} {
			_, err := o.Desk.Approve(t.Context(), approval.ID, wrong)
			require.ErrorIs(t, err, store.ErrInvalid, wrong)
		}
		edit := emailWith("body", "Only 20% off.")
		_, err := o.Desk.Approve(t.Context(), approval.ID, store.JSON(edit))
		require.NoError(t, err)
		o.Ended(id, run.Done)
		assert.JSONEq(t, edit, string(o.Shop.Effects()[0].Args))
		assert.Equal(t, gate.Done, o.Approval(gate.Edited).Outcome)
		assert.Contains(t, told(o)[0], "Only 20% off.")
	})
}

func TestRejectionIsFinalAlsoForARepeatOfTheCall(t *testing.T) {
	script := steps(shop("send_email", email), shop("send_email", emailWith("to", "dana@shop.example")), say("Very well."))
	apptest.Each(t, apptest.Setup{Script: script, Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		_, err := o.Desk.Reject(t.Context(), approval.ID, "too generous")
		require.NoError(t, err)
		o.Ended(id, run.Done)
		_, err = o.Desk.Approve(t.Context(), approval.ID, "")
		require.ErrorIs(t, err, store.ErrConflict)
		assert.Contains(t, told(o)[0], "too generous")
		assert.Contains(t, told(o)[1], "too generous")
		assert.Len(t, o.Approvals(""), 1)
		assert.Empty(t, effects(o))
	})
}

func TestCallsOfOneTurnAreDecidedAndRunOnTheirOwn(t *testing.T) {
	refund := shop("refund", `{"order":"1042","amount":5}`)
	turn := shop("send_email", email).And(refund, shop("refund", `{"amount":5.00, "order":"1042"}`), shop("list_orders", nil))
	apptest.Each(t, apptest.Setup{Script: steps(turn, say("Done.")), Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		id := o.Ask("Make it right.")
		o.Rest()
		waiting := o.Approvals(gate.Pending)
		require.Len(t, waiting, 2, "the same refund twice is one action")
		approve(t, o, waiting[0].ID)
		o.Rest()
		assert.Equal(t, []string{"refund"}, effects(o))
		assert.Equal(t, run.Waiting, o.Run(id).Status)
		approve(t, o, waiting[1].ID)
		o.Ended(id, run.Done)
		assert.Equal(t, []string{"refund", "send_email"}, effects(o))
		assert.Contains(t, told(o)[2], "receipt-")
		assert.Equal(t, mcptest.Orders, told(o)[3])
	})
}

func TestFaultyCallsGoBackToTheModel(t *testing.T) {
	calls := []struct {
		answer llmtest.Answer
		told   string
	}{
		{shop("sync_stock", nil), "no tool named"},
		{llmtest.Use("brain_write", `{"path":"MEMORY.md","content":"x"}`), "no tool named"},
		{shop("refund", `{"order":"1042","amount":12`), "not a valid JSON object"},
		{shop("refund", `{"order":"1042","amount":"12"}`), "/amount"},
		{shop("refund", `{"order":"1042"}`), "amount"},
		{shop("refund", `"all"`), "not a JSON object"},
		{shop("refund", `{"order":"1","amount":1,"Amount":900}`), "occurs twice"},
		{shop("refund", `{"order":"1","amount":1}{"order":"2"}`), "more text"},
	}
	var script []llmtest.Answer
	for _, call := range calls {
		script = append(script, call.answer)
	}
	apptest.Each(t, apptest.Setup{Script: steps(append(script, say("Sorry."))...), Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		o.Done("Refund it.")
		for i, call := range calls {
			assert.Contains(t, told(o)[i], call.told)
		}
		assert.NotContains(t, o.Model.Turns()[0].Tools, "mcp__shop__sync_stock", "a wildcard covers only classed tools")
		assert.Empty(t, o.Approvals(""))
		assert.Empty(t, effects(o))
	})
}

func TestUnknownOutcomeIsRepeatedOnlyOnTheOwnersWord(t *testing.T) {
	hang := shop("send_email", emailWith("subject", mcptest.NeverAnswer))
	setup := apptest.Setup{Script: steps(hang, hang, say("Unsure.")), Agents: chief("3"), Shop: "timeout: 1s"}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		_, err := o.Desk.Settle(t.Context(), approval.ID, gate.SendAgain)
		require.ErrorIs(t, err, store.ErrConflict)
		approve(t, o, approval.ID)
		o.Ended(id, run.Done)
		assert.Contains(t, told(o)[0], "unknown")
		assert.Len(t, effects(o), 1)
		inbox, err := o.Desk.Inbox(t.Context(), 10)
		require.NoError(t, err)
		assert.Len(t, inbox.Unknown, 1)
		assert.Len(t, notices(t, o, notice.Unknown), 1)

		_, err = o.Desk.Settle(t.Context(), approval.ID, gate.SendAgain)
		require.NoError(t, err)
		o.Rest()
		assert.Len(t, effects(o), 2)
		settled, err := o.Desk.Settle(t.Context(), approval.ID, gate.Happened)
		require.NoError(t, err)
		assert.Equal(t, gate.Done, settled.Outcome)
		_, err = o.Desk.Settle(t.Context(), approval.ID, gate.SendAgain)
		require.ErrorIs(t, err, store.ErrConflict)
	})
}

func TestApprovalIsJudgedAgainByTodaysConfiguration(t *testing.T) {
	for name, change := range map[string]apptest.Setup{
		"tool taken away": {Agents: map[string]string{"chief": ""}},
		"forbidden":       {Agents: chief("3"), YAML: `authority: {rules: [{tool: mcp__shop__send_email, when: "true", then: never}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
				id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
				o.Configure(change)
				barred, err := o.Desk.Approve(t.Context(), approval.ID, "")
				require.NoError(t, err)
				assert.Regexp(t, "no longer", barred.Reason+barred.Receipt, "the owner is told at once")
				o.Ended(id, run.Done)
				assert.Regexp(t, "^Not (run|done)", told(o)[0])
				assert.Empty(t, effects(o))
			})
		})
	}
}

func TestApprovalWarnsAndThenExpires(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3"), Clock: morning()}, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		o.Pass(311 * time.Hour)
		assert.Empty(t, notices(t, o, notice.Expiring))
		o.Pass(2 * time.Hour)
		o.Pass(time.Hour)
		assert.Len(t, notices(t, o, notice.Expiring), 1)

		o.Setup.Clock.Advance(22 * time.Hour)
		_, err := o.Desk.Approve(t.Context(), approval.ID, "")
		require.ErrorIs(t, err, store.ErrConflict, "also before the sweep has noticed")
		o.Rest()
		o.Ended(id, run.Done)
		assert.Equal(t, gate.Expired, reload(t, o, approval.ID).Status)
		assert.Contains(t, told(o)[0], "expired")
		assert.Empty(t, effects(o))
	})
}

func TestForbiddenCallBecomesTheOwnersCard(t *testing.T) {
	erase := shop("delete_customer", `{"customer":"c-9"}`)
	apptest.Each(t, apptest.Setup{Script: steps(erase, erase, say("Yours.")), Agents: chief("4")}, func(t *testing.T, o *apptest.Office) {
		o.Done("Forget them.")
		cards, err := o.Desk.Cards(t.Context(), board.Filter{}, store.Page{})
		require.NoError(t, err)
		require.Len(t, cards, 1)
		assert.Equal(t, config.Owner, cards[0].Assignee)
		assert.Contains(t, cards[0].Context, "customer: c-9")
		_, err = o.Desk.Approve(t.Context(), cards[0].Action+1, "")
		require.ErrorIs(t, err, store.ErrNotFound)
		done, err := o.Desk.Accept(t.Context(), cards[0].ID, "")
		require.NoError(t, err)
		assert.Equal(t, board.Done, done.Status)
		o.Rest()
		assert.Empty(t, effects(o))
	})
}

func TestPauseHoldsAnApprovedAction(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		first, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		require.NoError(t, o.Desk.Pause(t.Context()))
		approve(t, o, approval.ID)
		second := o.Ask("And again.")
		o.Restart()
		o.Rest()
		assert.Empty(t, effects(o))
		assert.Len(t, o.Model.Turns(), 1)
		assert.Equal(t, run.ForResume, o.Run(second).WaitingFor)

		require.NoError(t, o.Desk.Resume(t.Context()))
		o.Ended(first, run.Done)
		assert.Equal(t, second, o.Approval(gate.Pending).Run)
		assert.Len(t, effects(o), 1)
	})
}

func TestLostDatabaseFailsClosed(t *testing.T) {
	var full atomic.Bool
	fault := func() error {
		if full.Load() {
			return errors.New("database or disk is full")
		}
		return nil
	}
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3"), Fault: fault}, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail Dana."), o.Approval(gate.Pending)
		full.Store(true)
		_, err := o.Desk.Approve(t.Context(), approval.ID, "")
		require.ErrorIs(t, err, store.ErrUnavailable)
		status, _ := o.Request("GET", "/health", nil)
		assert.Equal(t, 503, status)
		full.Store(false)
		o.Rest()
		assert.Empty(t, effects(o))
		approve(t, o, approval.ID)
		o.Ended(id, run.Done)
		assert.Len(t, effects(o), 1)
	})
}

func TestTenUneditedApprovalsProposeARuleThatOnlyTheOwnerAdopts(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3"), Shop: "trusted: true"}, func(t *testing.T, o *apptest.Office) {
		rules := func() desk.Rules {
			rules, err := o.Desk.Rules(t.Context())
			require.NoError(t, err)
			return rules
		}
		for range 10 {
			assert.Empty(t, rules().Proposed)
			id := o.Ask("Mail Dana.")
			approve(t, o, o.Approval(gate.Pending).ID)
			o.Ended(id, run.Done)
		}
		require.Len(t, rules().Proposed, 1)
		proposed := rules().Proposed[0]
		assert.Len(t, proposed.Passed, 10)
		assert.Empty(t, rules().Items)
		assert.Len(t, notices(t, o, notice.Suggestion), 1)

		proposal := desk.Proposal{Agent: proposed.Agent, Tool: proposed.Tool, When: "true"}
		require.ErrorIs(t, o.Desk.AdoptRule(t.Context(), proposal), store.ErrConflict)
		proposal.When = proposed.When
		require.NoError(t, o.Desk.AdoptRule(t.Context(), proposal))
		assert.Empty(t, rules().Proposed)
		o.Done("Mail Dana.")
		assert.Len(t, effects(o), 11)

		o.Model.SetScript(steps(shop("send_email", emailWith("to", "lee@shop.example"))))
		o.Ask("Mail Lee.")
		testenv.Until(t, "question about a new recipient", func() bool { return len(o.Approvals(gate.Pending)) == 1 })
	})
}

func TestApprovalsThatNoRuleWouldSpareProposeNone(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: send, Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		for range 10 {
			id := o.Send(run.Message{Text: "Answer it.", Trigger: run.ByMail, Attachment: "Hello?", Outside: "a mail"})
			approve(t, o, o.Approval(gate.Pending).ID)
			o.Ended(id, run.Done)
		}
		assert.Empty(t, notices(t, o, notice.Suggestion))
	})
}
