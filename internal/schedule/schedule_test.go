package schedule_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app"
	"office/internal/app/apptest"
	"office/internal/llm/llmtest"
	"office/internal/memory"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/store/storetest"
)

const day = 24 * time.Hour

// monday is 10:00 on 8 March 2027 in New York, six days before its clocks go forward.
func monday() *storetest.Clock {
	return storetest.NewClock(time.Date(2027, 3, 8, 15, 0, 0, 0, time.UTC))
}

func job(keys string) string {
	return "brief: off\nschedules: [{name: job, prompt: Go., " + keys + "}]"
}

func each(t *testing.T, keys string, test func(t *testing.T, o *apptest.Office)) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		o := apptest.New(t, apptest.Setup{Database: database, Clock: monday(), YAML: job(keys), Agents: map[string]string{
			"chief":  "tools: [ask_owner, workspace_write, delegate, mcp__shop__list_orders]\ndelegates_to: [writer]",
			"writer": "",
		}}).Start()
		o.Rest()
		test(t, o)
	})
}

func runs(t *testing.T, o *apptest.Office, name string) []run.Run {
	found, err := o.Desk.Runs(t.Context(), run.Filter{StartedBy: "schedule:" + name}, store.Page{})
	require.NoError(t, err)
	return found
}

func notices(t *testing.T, o *apptest.Office, kind notice.Kind) []notice.Notice {
	found, err := o.Desk.Notices(t.Context(), kind, store.Page{})
	require.NoError(t, err)
	return found
}

func meetings(t *testing.T, o *apptest.Office) []memory.Meeting {
	found, err := store.All[memory.Meeting](t.Context(), o.DB, `SELECT * FROM meetings ORDER BY id DESC`)
	require.NoError(t, err)
	return found
}

func lastPrompt(o *apptest.Office) string {
	turns := o.Model.Turns()
	return turns[len(turns)-1].LastUser
}

func TestTimes(t *testing.T) {
	each(t, `cron: "0 9 * * *"`, func(t *testing.T, o *apptest.Office) {
		assert.Empty(t, runs(t, o, "job"), "nothing for the past")
		o.Pass(23 * time.Hour)
		assert.Len(t, runs(t, o, "job"), 1)

		o.Stop()
		o.Setup.Clock.Advance(3*day + time.Hour)
		o.Start().Rest()
		assert.Len(t, runs(t, o, "job"), 2, "three were missed")

		o.Setup.YAML = job(`cron: "30 9,11 * * *"`)
		o.Configure(o.Setup)
		o.Rest()
		assert.Len(t, runs(t, o, "job"), 2)
		o.Pass(90 * time.Minute)
		assert.Len(t, runs(t, o, "job"), 3)

		o.Write("office.yaml", strings.Replace(o.Read("office.yaml"), "America/New_York", "America/Los_Angeles", 1))
		o.Rest()
		o.Pass(time.Hour)
		assert.Len(t, runs(t, o, "job"), 4, "it is 09:30 there")

		require.NoError(t, o.Desk.Pause(t.Context()))
		o.Pass(day)
		o.Pass(day)
		assert.Len(t, runs(t, o, "job"), 4)
		require.NoError(t, o.Desk.Resume(t.Context()))
		o.Rest()
		assert.Len(t, runs(t, o, "job"), 5)
	})
}

func TestOnlyTheServingOfficeFires(t *testing.T) {
	t.Parallel()
	o := apptest.New(t, apptest.Setup{Clock: monday(), YAML: job(`cron: "@hourly"`)}).Start()
	o.Rest()
	o.Stop()
	o.Setup.Clock.Advance(day)
	opened, err := app.Open(t.Context(), app.Options{Dir: o.Dir, Getenv: func(string) string { return "" }, Clock: o.Setup.Clock.Now})
	require.NoError(t, err)
	defer opened.Close()
	for _, step := range []struct {
		duty app.Duty
		runs int
	}{{app.Working, 0}, {app.Serving, 1}} {
		require.NoError(t, opened.Sweep(t.Context(), step.duty))
		count, err := run.Count(t.Context(), opened.DB, run.Filter{})
		require.NoError(t, err)
		assert.Equal(t, step.runs, count)
	}
}

func TestNodesShareTheDay(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		setup := apptest.Setup{Database: database, Clock: monday(), YAML: `schedules: [{name: job, prompt: Go., cron: "@daily"}]`}
		first := apptest.New(t, setup).Start()
		nodes := []*apptest.Office{first, first}
		if database.URL != "" {
			nodes[1] = apptest.New(t, setup).Start()
		}
		for range 4 {
			var sweeps sync.WaitGroup
			for _, node := range nodes {
				sweeps.Go(func() { assert.NoError(t, node.Sweep(t.Context(), app.Serving)) })
			}
			sweeps.Wait()
			first.Rest()
			setup.Clock.Advance(day)
		}
		first.Rest()
		assert.Len(t, runs(t, first, "job"), 4)
		assert.Len(t, notices(t, first, notice.Brief), 4)
	})
}

func TestNoOverlap(t *testing.T) {
	each(t, `cron: "@hourly"`, func(t *testing.T, o *apptest.Office) {
		o.Model.SetScript(llmtest.Steps(llmtest.Use("ask_owner", map[string]string{"question": "Which?"})))
		for range 4 {
			o.Pass(time.Hour)
		}
		require.Len(t, runs(t, o, "job"), 1)
		require.Len(t, notices(t, o, notice.Skipped), 1)
		assert.Contains(t, notices(t, o, notice.Skipped)[0].Text, "job did not run: its last run, 1, has not ended")
		for path, want := range map[string]int{"job/run": http.StatusConflict, "other/run": http.StatusNotFound} {
			status, _ := o.Request(http.MethodPost, "/api/v1/schedules/"+path, nil)
			assert.Equal(t, want, status)
		}

		_, err := o.Desk.CancelRun(t.Context(), 1)
		require.NoError(t, err)
		o.Model.SetScript(llmtest.Steps(llmtest.Status(400)))
		status, _ := o.Request(http.MethodPost, "/api/v1/schedules/job/run", nil)
		assert.Equal(t, http.StatusAccepted, status)
		o.Rest()
		assert.Len(t, notices(t, o, notice.RunFailed), 1)
		_, listed := o.Request(http.MethodGet, "/api/v1/schedules?count=2", nil)
		assert.Contains(t, listed, `"next":["2027-03-08T15:00:00-05:00","2027-03-08T16:00:00-05:00"]`)
		assert.Contains(t, listed, "Run 2 failed")
	})
}

func TestMeetingsAreStoredWhateverTheModelDoes(t *testing.T) {
	each(t, `cron: "@daily", only_if: activity, meeting: Review`, func(t *testing.T, o *apptest.Office) {
		o.Pass(day)
		assert.Empty(t, o.Model.Turns())

		o.Done("Plan the winter scent.")
		o.Model.SetScript(func(turn llmtest.Turn) llmtest.Answer {
			if strings.Contains(turn.System, "ROLE:chief") && len(turn.Results) == 0 {
				return llmtest.Use("delegate", map[string]string{"to": "writer", "objective": "Write the label"})
			}
			return llmtest.Say("- A good week.\n\n**Actions:**\n\n1. Order wax\n- Call Dana\n\nThat is all.\n- Bye")
		})
		o.Pass(day)
		require.Len(t, meetings(t, o), 1)
		assert.Equal(t, []string{"Order wax", "Call Dana", "card 1 “Write the label”, for writer"}, []string(meetings(t, o)[0].Actions))
		o.Pass(day)
		assert.Len(t, runs(t, o, "job"), 1, "its own run and card are no work")

		o.Model.SetScript(llmtest.Steps(llmtest.Status(400)))
		o.Ended(o.Ask("Price the candles."), run.Failed)
		o.Pass(day)
		require.Len(t, meetings(t, o), 2)
		assert.Contains(t, meetings(t, o)[0].Notes, "Price the candles.")
		assert.NotContains(t, meetings(t, o)[0].Notes, "winter")
	})
}

func TestNewNotes(t *testing.T) {
	each(t, `cron: "@daily", only_if: new_notes`, func(t *testing.T, o *apptest.Office) {
		write := func(path string) llmtest.Answer {
			return llmtest.Use("workspace_write", map[string]string{"path": path, "content": "Wax costs more."})
		}
		o.Write("brain/INBOX.md", "# Inbox\n\nNotes that are not sorted yet.\n")
		o.Pass(day)
		assert.Empty(t, runs(t, o, "job"))

		o.Write("brain/INBOX.md", "# Inbox\n- Dana prefers mornings.\n")
		o.Model.SetScript(llmtest.Steps(llmtest.Status(400)))
		o.Pass(day)
		o.Model.SetScript(llmtest.Steps(write("merged.md"), llmtest.Say("Merged.")))
		o.Pass(day)
		assert.Contains(t, lastPrompt(o), "Dana prefers mornings.", "a failed run's notes come again")
		o.Pass(day)
		assert.Len(t, runs(t, o, "job"), 2, "its own writing is no news")

		o.Model.SetScript(llmtest.Steps(llmtest.Use("mcp__shop__list_orders", nil), write("wax.md"), llmtest.Say("Noted.")))
		o.Done("Look into wax.")
		o.Model.SetScript(llmtest.Steps(llmtest.Say("Merged.")))
		o.Pass(day)
		assert.Contains(t, lastPrompt(o), "came from outside")
		assert.NotContains(t, lastPrompt(o), "Dana")
		assert.NotEmpty(t, runs(t, o, "job")[0].Outside)
	})
}

func TestAStaleCommitmentWakesTheModelOnce(t *testing.T) {
	each(t, `cron: "0 */2 * * *", only_if: stale_commitments`, func(t *testing.T, o *apptest.Office) {
		o.Write("brain/COMMITMENTS.md", "\ufeff| Quote | Dana | 8 March | open |\r\n| Invoice | Lee | 2027-03-10 | |\r\n")
		o.Pass(2 * time.Hour)
		assert.Empty(t, o.Model.Turns())
		o.Pass(day)
		assert.Contains(t, lastPrompt(o), "Quote (to Dana)")

		o.Write("brain/COMMITMENTS.md", "| Send the quote | Dana | 2027-03-08 | late |\n| Invoice | Lee | 2027-03-10 | |\n")
		o.Pass(2 * time.Hour)
		o.Restart()
		o.Pass(2 * time.Hour)
		assert.Len(t, o.Model.Turns(), 1)

		o.Pass(2 * day)
		assert.Contains(t, lastPrompt(o), "Invoice")
		assert.NotContains(t, lastPrompt(o), "Dana")
	})
}

func TestAStaleCommitmentComesAgainAfterAFailedRun(t *testing.T) {
	each(t, `cron: "0 */2 * * *", only_if: stale_commitments`, func(t *testing.T, o *apptest.Office) {
		o.Model.SetScript(llmtest.Steps(llmtest.Status(400)))
		o.Write("brain/COMMITMENTS.md", "| Quote | Dana | 2027-03-01 | open |\n")
		o.Pass(2 * time.Hour)
		o.Model.SetScript(llmtest.Steps(llmtest.Say("Chased.")))
		o.Pass(2 * time.Hour)
		o.Pass(2 * time.Hour)
		require.Len(t, runs(t, o, "job"), 2)
		assert.Equal(t, "Chased.", runs(t, o, "job")[0].Output)
	})
}

func BenchmarkIdleSweep(b *testing.B) {
	o := apptest.New(b, apptest.Setup{Clock: monday(), YAML: job(`cron: "@daily"`)}).Start()
	for b.Loop() {
		require.NoError(b, o.Day.Scheduler.Sweep(b.Context()))
	}
}
