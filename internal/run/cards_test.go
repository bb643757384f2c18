package run_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/board"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/run"
	"office/internal/store"
)

var studio = map[string]string{
	"chief":  "tools: [delegate, create_cards, read_board]\ndelegates_to: [pm, writer]",
	"pm":     "tools: [create_cards]\ndelegates_to: [writer]",
	"writer": "tier: 3\ntools: [ask_owner, mcp__shop__*]",
}

// card is one card of a plan, as JSON, with more keys if given.
func card(title string, more ...string) string {
	keys := append([]string{fmt.Sprintf(`"title":%q,"assignee":"writer","context":"About %[1]s.","success_criteria":["Short."]`, title)}, more...)
	return "{" + strings.Join(keys, ",") + "}"
}

func plan(cards ...string) llmtest.Answer {
	return use("create_cards", `{"cards":[`+strings.Join(cards, ",")+`]}`)
}

var yourCard = regexp.MustCompile(`# Your card: (.*)`)

func cardOf(turn llmtest.Turn) string { return yourCard.FindStringSubmatch(turn.Text)[1] }

func write(turn llmtest.Turn) llmtest.Answer { return say("Wrote " + cardOf(turn)) }

func TestGoalBecomesCardsFilesAndOneReport(t *testing.T) {
	scripts := byAgent(map[string]script{
		"chief":  relay(use("delegate", `{"to":"pm","objective":"Launch the scent"}`)),
		"pm":     relay(plan(card("Post", `"after":["name"]`), card("Name"), card("Shops"))),
		"writer": write,
	})
	apptest.Each(t, apptest.Setup{Script: scripts, Agents: studio}, func(t *testing.T, o *apptest.Office) {
		report := o.Done("Launch it, and never say cosy.").Output
		made := cards(t, o)
		for _, title := range []string{"Name", "Post", "Shops"} {
			assert.Contains(t, report, "Wrote "+title)
			assert.Equal(t, board.Review, made[title].Status)
			assert.Equal(t, made["Launch the scent"].ID, made[title].Parent)
			assert.Equal(t, "Wrote "+title+"\n", o.Read(made[title].ResultPath))
		}
		assert.Equal(t, board.Done, made["Launch the scent"].Status, "it only coordinated")
		assert.Len(t, o.Model.Turns(), 7)
		for _, turn := range o.Model.Turns() {
			if agentOf(turn) == "writer" && cardOf(turn) == "Post" {
				assert.Contains(t, turn.Text, "Wrote Name")
				assert.Contains(t, turn.Text, "never say cosy")
				assert.NotContains(t, turn.Text, "Shops")
			}
		}
	})
}

func TestFaultyPlanMakesNoCard(t *testing.T) {
	faults := []struct {
		call llmtest.Answer
		told string
	}{
		{plan(card("Fine"), strings.Replace(card("Lost"), "writer", "ghost", 1)), `"ghost"`},
		{plan(strings.Replace(card("Up"), "writer", "chief", 1)), "only to: pm, writer"},
		{plan(card("A", `"after":["B"]`), card("B", `"after":["A"]`)), "circle"},
		{plan(card("A", `"after":["Z"]`)), `"Z"`},
		{plan(card("A"), card("a")), "same title"},
		{plan(card("A", `"due_date":"03/04/2027"`)), "2027-01-31"},
		{plan(card("A"), card("B"), card("C")), "may have 2 cards"},
		{plan(card(strings.Repeat("long ", 20))), "title"},
	}
	var calls []llmtest.Answer
	for _, fault := range faults {
		calls = append(calls, fault.call)
	}
	setup := apptest.Setup{Script: steps(append(calls, say("Sorry."))...), Agents: studio, YAML: "limits: {cards: 2}"}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		o.Done("Plan it.")
		for i, fault := range faults {
			assert.Contains(t, lastTurn(o).Results[i], fault.told)
		}
		assert.Empty(t, cards(t, o))
	})
}

func TestHigherPriorityStartsFirst(t *testing.T) {
	var drafts []string
	for _, priority := range []string{"P3", "P1", "P2", "P0"} {
		drafts = append(drafts, card(priority, `"priority":"`+priority+`"`))
	}
	scripts := byAgent(map[string]script{"chief": relay(plan(drafts...)), "writer": write})
	apptest.Each(t, apptest.Setup{Script: scripts, Agents: studio, Model: "parallel: 1"}, func(t *testing.T, o *apptest.Office) {
		o.Model.SetScript(steps(use("mcp__shop__list_orders", nil), say("Ready.")))
		o.Ended(o.Send(run.Message{Text: "Start your tools.", Agent: "writer"}), run.Done)
		o.Model.SetScript(scripts)
		o.Done("Do them.")
		var order []string
		for _, turn := range o.Model.Turns()[3:7] {
			order = append(order, cardOf(turn))
		}
		assert.Equal(t, []string{"P0", "P1", "P2", "P3"}, order)
	})
}

func TestFailedCardBlocksThoseAfterItUntilItIsRetried(t *testing.T) {
	chief := relay(plan(card("Name"), card("Post", `"after":["Name"]`), card("Ad", `"after":["Post"]`)))
	broken := byAgent(map[string]script{"chief": chief, "writer": steps(llmtest.Status(401))})
	apptest.Each(t, apptest.Setup{Script: broken, Agents: studio}, func(t *testing.T, o *apptest.Office) {
		assert.Equal(t, 3, strings.Count(o.Done("Launch.").Output, "blocked)"))
		made := cards(t, o)
		assert.Contains(t, made["Name"].Reason, "401")
		assert.Contains(t, made["Ad"].Reason, "“Post”")
		waiting, err := o.Desk.Waiting(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 1, waiting, "the cause, not its consequences")

		o.Model.SetScript(write)
		_, err = o.Desk.RetryCard(t.Context(), made["Post"].ID)
		require.ErrorIs(t, err, store.ErrConflict)
		_, err = o.Desk.RetryCard(t.Context(), made["Name"].ID)
		require.NoError(t, err)
		o.Rest()
		assert.Equal(t, board.Review, cards(t, o)["Ad"].Status)
	})
}

func TestCardSentBackIsWorkedAgainWithTheComment(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: write, Agents: studio}, func(t *testing.T, o *apptest.Office) {
		added, err := o.Desk.AddCard(t.Context(), desk.NewCard{Draft: board.Draft{Title: "Post", Assignee: "writer"}})
		require.NoError(t, err)
		o.Rest()
		o.Model.SetScript(steps(say("Shorter now.")))
		_, err = o.Desk.SendBack(t.Context(), added.ID, " ")
		require.ErrorIs(t, err, store.ErrInvalid)
		_, err = o.Desk.SendBack(t.Context(), added.ID, "Halve it.")
		require.NoError(t, err)
		o.Rest()
		assert.Equal(t, "writer", agentOf(lastTurn(o)))
		assert.Regexp(t, `(?s)Wrote Post.*Halve it\.`, lastTurn(o).Text)
		assert.Equal(t, "Shorter now.\n", o.Read(cards(t, o)["Post"].ResultPath))

		accepted, err := o.Desk.Accept(t.Context(), added.ID, "My words.\r\n")
		require.NoError(t, err)
		assert.Equal(t, board.Done, accepted.Status)
		assert.Equal(t, "My words.\n", o.Read(accepted.ResultPath))
		_, edited := o.Request(http.MethodGet, "/api/v1/document?path="+accepted.ResultPath, nil)
		assert.Contains(t, edited, `"author":"owner","agent":"writer"`, "an edit does not make the rest the owner's word")
		_, err = o.Desk.Accept(t.Context(), added.ID, "")
		require.ErrorIs(t, err, store.ErrConflict)
	})
}

func TestQuestionComesInTheChiefsNameAndOutlastsARestart(t *testing.T) {
	scripts := byAgent(map[string]script{"chief": relay(plan(card("Price"))), "writer": relay(use("ask_owner", `{"question":"How much?"}`))})
	apptest.Each(t, apptest.Setup{Script: scripts, Agents: studio}, func(t *testing.T, o *apptest.Office) {
		id := o.Ask("Price it.")
		o.Rest()
		o.Restart()
		inbox, err := o.Desk.Inbox(t.Context(), 10)
		require.NoError(t, err)
		require.Len(t, inbox.Questions, 1)
		assert.Equal(t, "chief", inbox.Questions[0].From)
		_, err = o.Desk.Answer(t.Context(), inbox.Questions[0].ID, "19 dollars")
		require.NoError(t, err)
		_, err = o.Desk.Answer(t.Context(), inbox.Questions[0].ID, "20 dollars")
		require.ErrorIs(t, err, store.ErrConflict)
		assert.Contains(t, o.Ended(id, run.Done).Output, "19 dollars")
	})
}

func TestCancellingAGoalWithdrawsAllThatWaitsUnderIt(t *testing.T) {
	wait := use("ask_owner", `{"question":"Sure?"}`).And(use("mcp__shop__refund", `{"order":"1","amount":5}`))
	scripts := byAgent(map[string]script{"chief": relay(plan(card("Pay"), card("Tell", `"after":["Pay"]`))), "writer": relay(wait)})
	apptest.Each(t, apptest.Setup{Script: scripts, Agents: studio}, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Refund."), o.Approval(gate.Pending)
		_, err := o.Desk.CancelRun(t.Context(), id)
		require.NoError(t, err)
		_, err = o.Desk.Approve(t.Context(), approval.ID, "")
		require.ErrorIs(t, err, store.ErrConflict)
		o.Rest()
		for _, card := range cards(t, o) {
			assert.Equal(t, board.Cancelled, card.Status)
		}
		waiting, err := o.Desk.Waiting(t.Context())
		require.NoError(t, err)
		assert.Zero(t, waiting)
		assert.Len(t, o.Model.Turns(), 2)
		assert.Empty(t, o.Shop.Effects())
	})
}

func TestDelegationStopsAtItsDepth(t *testing.T) {
	pass := func(to string) script { return relay(use("delegate", `{"to":"`+to+`","objective":"You do it."}`)) }
	setup := apptest.Setup{
		Script: byAgent(map[string]script{"chief": pass("twin"), "twin": pass("chief")}),
		Agents: map[string]string{"chief": "tools: [delegate]\ndelegates_to: [twin]", "twin": "tools: [delegate]\ndelegates_to: [chief]"},
	}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		assert.Contains(t, o.Done("Go.").Output, "handed on 5 times")
		count, err := o.Desk.CountCards(t.Context(), board.Filter{})
		require.NoError(t, err)
		assert.Equal(t, 5, count)
	})
}

func TestResearchNeedsAnOutsideSourceAndUnopenedURLsAreFlagged(t *testing.T) {
	writer := func(turn llmtest.Turn) llmtest.Answer {
		if cardOf(turn) == "Diligent" && len(turn.Results) == 0 && strings.Contains(turn.LastUser, "you have not fetched") {
			return use("mcp__shop__list_orders", nil)
		}
		return say("See https://made.example/up.")
	}
	chief := relay(plan(card("Lazy", `"research":true`), card("Diligent", `"research":true`)))
	apptest.Each(t, apptest.Setup{Script: byAgent(map[string]script{"chief": chief, "writer": writer}), Agents: studio}, func(t *testing.T, o *apptest.Office) {
		report := o.Done("Find out.").Output
		lazy, diligent := cards(t, o)["Lazy"], cards(t, o)["Diligent"]
		assert.Equal(t, board.Blocked, lazy.Status)
		assert.Contains(t, lazy.Reason, "no outside source")
		assert.Equal(t, board.Review, diligent.Status)
		assert.Equal(t, "outside", diligent.Sources[0].Kind)
		assert.Equal(t, []string{"It cites https://made.example/up, which was never opened."}, []string(diligent.Flags))
		assert.Contains(t, report, "[INTERNAL SOURCE]")
		assert.Contains(t, report, "never opened")
	})
}

func TestPromptsRepeatAStablePrefixForCaches(t *testing.T) {
	t.Parallel()
	writer := steps(use("mcp__shop__list_orders", nil), use("mcp__shop__show_env", nil), say("Written."))
	scripts := byAgent(map[string]script{"chief": relay(plan(card("Name"), card("Post", `"after":["Name"]`))), "writer": writer})
	o := apptest.New(t, apptest.Setup{Script: scripts, Agents: studio})
	o.Write("brain/MEMORY.md", "Noir costs 19 dollars.")
	o.Start().Done("Launch it.")

	last := map[string]llmtest.Turn{}
	for _, turn := range o.Model.Turns() {
		if before, again := last[agentOf(turn)]; again {
			assert.Equal(t, before.Tools, turn.Tools)
			assert.Equal(t, before.System, turn.System, "also from one card to the next")
			assert.True(t, len(turn.Results) == 0 || strings.HasPrefix(turn.Text, before.Text), "a run's prompt only grows")
		}
		last[agentOf(turn)] = turn
	}
	assert.Len(t, o.Model.Turns(), 8)
}
