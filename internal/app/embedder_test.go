package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/budget"
	"office/internal/memory"
)

func TestEmbedderKeepsToThePauseAndTheBudgetAndGetsNoSecret(t *testing.T) {
	apptest.Each(t, apptest.Setup{}, func(t *testing.T, o *apptest.Office) {
		var calls atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request struct{ Input []string }
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
			assert.NotContains(t, strings.Join(request.Input, " "), apptest.Token)
			calls.Add(1)
			items := strings.Repeat(`,{"embedding":[1,2]}`, len(request.Input))
			fmt.Fprintf(w, `{"data":[%s],"usage":{"prompt_tokens":10}}`, items[1:])
		}))
		defer server.Close()
		limit := func(day float64) {
			o.Configure(apptest.Setup{YAML: fmt.Sprintf(
				"embedder: {provider: openai, base_url: %q, model: dear, price: {input: 1000}}\nbudget: {day: %v}", server.URL, day)})
		}
		awaitNote := func(want string) {
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				found, err := o.Desk.Search(t.Context(), memory.Query{Text: "wax " + apptest.Token})
				require.NoError(c, err)
				assert.Regexp(c, want, found.Note)
			}, time.Minute, 20*time.Millisecond)
		}

		require.NoError(t, o.Desk.Pause(t.Context()))
		limit(0.5) // under a call's worst case
		awaitNote("Keywords only: the office is paused")
		require.NoError(t, o.Desk.Resume(t.Context()))
		awaitNote("Keywords only: .* limit of")
		require.Zero(t, calls.Load())

		limit(5)
		awaitNote("^$")
		costs, err := o.Desk.Costs(t.Context(), budget.Query{By: "agent"})
		require.NoError(t, err)
		require.Len(t, costs.Items, 1)
		assert.Equal(t, "(search)", costs.Items[0].Key)
		assert.Equal(t, budget.USD(0.01)*budget.Money(calls.Load()), costs.Items[0].Cost)
	})
}
