package run_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/budget"
	"office/internal/llm/llmtest"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
)

// Each call costs its worst case, 30 cents.
const dear = "max_output: 1000, price: {input: 0, output: 300}"

func TestRunsParkAtTheLimitAndGoOnWhenItIsRaisedOrResets(t *testing.T) {
	setup := apptest.Setup{Script: steps(say("Hello.").Tokens(1000)), Model: dear, YAML: "budget: {day: 1}", Clock: clock()}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		var ids []int64
		for range 8 {
			ids = append(ids, o.Ask("Hi."))
		}
		o.Rest()
		o.Restart()
		o.Rest()
		assert.Len(t, o.Model.Turns(), 3)
		parked := slices.DeleteFunc(ids, func(id int64) bool { return o.Run(id).Status == run.Done }) // they race for the money
		require.Len(t, parked, 5)
		for _, id := range parked {
			assert.Contains(t, o.Run(id).Detail, "$0.10 is left of the office's limit of $1.00 a day")
		}
		told, err := o.Desk.Notices(t.Context(), notice.Budget, store.Page{})
		require.NoError(t, err)
		assert.Len(t, told, 2, "once at 80%, and once at the limit")

		raised := o.Setup
		raised.YAML = "budget: {day: 1.5}"
		o.Configure(raised)
		o.Rest()
		assert.Len(t, o.Model.Turns(), 5)

		o.Pass(15 * time.Hour) // midnight in the office's zone
		for _, id := range parked {
			assert.Equal(t, budget.USD(0.3), o.Ended(id, run.Done).Cost)
		}
		costs, err := o.Desk.Costs(t.Context(), budget.Query{By: "day"})
		require.NoError(t, err)
		require.Len(t, costs.Items, 2)
		assert.Equal(t, []budget.Money{budget.USD(1.5), budget.USD(0.9)}, []budget.Money{costs.Items[0].Cost, costs.Items[1].Cost})
	})
}

func TestAgentsOwnLimitHoldsOnlyThatAgent(t *testing.T) {
	setup := apptest.Setup{Model: dear, Agents: map[string]string{"intern": "budget: {day: 0.1}"}}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		held := o.Send(run.Message{Text: "Hi.", Agent: "intern"})
		assert.Equal(t, budget.USD(0.006), o.Done("Hi.").Cost, "settled at what was used")
		o.Rest()
		assert.Contains(t, o.Run(held).Detail, "intern's limit")
	})
}

func TestRefusedCallCostsNothing(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: steps(llmtest.Status(401)), Model: dear}, func(t *testing.T, o *apptest.Office) {
		assert.Zero(t, o.Ended(o.Ask("Hi."), run.Failed).Cost)
		costs, err := o.Desk.Costs(t.Context(), budget.Query{By: "goal"})
		require.NoError(t, err)
		assert.Zero(t, costs.Limits[0].Spent)
	})
}
