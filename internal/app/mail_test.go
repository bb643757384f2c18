package app_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/memory"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/store/storetest"
	"office/internal/testenv"
	"office/internal/tool/mail/mailtest"
)

// connectMail has the chief take new mail, and returns once the mailbox is watched.
func connectMail(t *testing.T, o *apptest.Office, imap, smtp string) {
	o.Write("office.yaml", o.Read("office.yaml")+fmt.Sprintf("mail: {address: old@example.com, imap: %q, smtp: %q, security: none, poll: 20ms}\n", imap, smtp))
	plan := desk.Plan{Preset: "mail", Agents: []string{"chief"}, Answers: map[string]string{
		"ADDRESS": mailtest.Address, "PASSWORD": mailtest.Password, "IMAP": imap, "SMTP": testenv.FreeAddress(t), "SECURITY": "none", "AGENT": "chief",
	}}
	_, err := o.Desk.SaveConnection(t.Context(), plan)
	require.ErrorContains(t, err, "the SMTP server")
	require.NotContains(t, o.Read(".env"), mailtest.Password)

	plan.Answers["SMTP"] = smtp
	connectTo(t, o, plan)
	require.NotContains(t, o.Read("office.yaml"), mailtest.Password)
	testenv.Until(t, "watch", func() bool {
		cursor, _ := o.DB.Setting(t.Context(), "mail.cursor")
		return cursor != ""
	})
}

// connectOrders gives the chief the real postgres-mcp on a database of orders, as a role that may write.
func connectOrders(t *testing.T, o *apptest.Office) *sql.DB {
	testenv.Program(t, "postgres-mcp")
	url := storetest.Postgres(t).URL
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	t.Cleanup(o.Stop) // before the database is dropped
	_, err = db.ExecContext(t.Context(), `CREATE TABLE orders (id int, status text); INSERT INTO orders VALUES (1042, 'shipped on Monday')`)
	require.NoError(t, err)
	offersAll(t, "postgres", connectTo(t, o, desk.Plan{Preset: "postgres", Answers: map[string]string{"URL": url}, Agents: []string{"chief"}}))
	return db
}

func mailRuns(t *testing.T, o *apptest.Office) []run.Run {
	runs, err := o.Desk.Runs(t.Context(), run.Filter{StartedBy: "mail"}, store.Page{Limit: 10})
	require.NoError(t, err)
	return runs
}

func TestPostgresRefusesEveryWrite(t *testing.T) {
	t.Parallel()
	o := apptest.New(t, apptest.Setup{}).Start()
	db := connectOrders(t, o)
	for _, write := range []string{
		`DELETE FROM orders`, `DROP TABLE orders`, `COMMIT; UPDATE orders SET status = 'lost'`,
		`WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone`, `EXPLAIN ANALYZE DELETE FROM orders`,
	} {
		assert.Contains(t, resultOf(o, "mcp__postgres__execute_sql", map[string]string{"sql": write}), "Error", write)
	}
	var status string
	require.NoError(t, db.QueryRowContext(t.Context(), `SELECT status FROM orders`).Scan(&status))
	assert.Equal(t, "shipped on Monday", status)
}

func TestAWrongDatabaseIsNotSaved(t *testing.T) {
	t.Parallel()
	o := apptest.New(t, apptest.Setup{}).Start()
	for _, password := range []string{"hush", "hu#sh/hush"} {
		url := fmt.Sprintf("postgresql://reader:%s@%s/shop", password, testenv.FreeAddress(t))
		_, err := o.Desk.SaveConnection(t.Context(), desk.Plan{Preset: "postgres", Answers: map[string]string{"URL": url}})
		require.ErrorContains(t, err, "the database's URL")
		assert.NotContains(t, err.Error(), "hush")
	}
	assert.Empty(t, o.Read(".env"))
}

func TestACustomersMailIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	dovecot, mailpit := mailtest.StartDovecot(t, mailtest.Plain), mailtest.StartMailpit(t, mailtest.Plain)
	reply := map[string]string{"to": "dana@example.org", "subject": "Re: My order"}
	o := apptest.New(t, apptest.Setup{Agents: map[string]string{"chief": "tier: 3"}, Script: func(turn llmtest.Turn) llmtest.Answer {
		found := func(pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(turn.Text)[1] }
		switch len(turn.Results) {
		case 0:
			return llmtest.Use("mcp__postgres__execute_sql", map[string]string{"sql": "SELECT status FROM orders WHERE id = " + found(`order (\d+)`)})
		case 1:
			reply["in_reply_to"], reply["body"] = found(`Id: (\S+)`), "It was "+found(`'status': '(.*?)'`)+"."
			return llmtest.Use("mail_send", reply)
		}
		return llmtest.Say("Answered.")
	}}).Start()
	dovecot.Append(t, mailtest.Message("old", "Old", "From before the office."))
	connectOrders(t, o)
	connectMail(t, o, dovecot.IMAP, mailpit.SMTP)
	dovecot.Append(t, mailtest.Message("question", "My order", "Where is order 1042?"))

	waiting := o.Approval(gate.Pending)
	assert.Contains(t, string(waiting.Payload), "It was shipped on Monday.")
	assert.Equal(t, "mail from dana@example.org", waiting.Outside)
	assert.Empty(t, mailpit.Received(t))

	o.Restart()
	edited := strings.Replace(string(waiting.Payload), "Monday.", "Monday. Sorry for the wait!", 1)
	for _, want := range []int{http.StatusOK, http.StatusConflict} {
		status, _ := o.Request(http.MethodPost, fmt.Sprintf("/api/v1/approvals/%d/approve", waiting.ID), `{"payload":`+edited+`}`)
		require.Equal(t, want, status)
	}
	o.Ended(waiting.Run, run.Done)
	sent := mailpit.Received(t)
	require.Len(t, sent, 1)
	assert.Equal(t, "It was shipped on Monday. Sorry for the wait!", sent[0].Body)
	assert.Equal(t, "<question@example.org>", sent[0].Header.Get("In-Reply-To"))
	assert.Equal(t, "<question@example.org>", sent[0].Header.Get("References"))
	assert.Len(t, mailRuns(t, o), 1)
	assert.Equal(t, 2, dovecot.Unread(t))
}

func TestNoMailIsLostToALimit(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		dovecot, mailpit := mailtest.StartDovecot(t, mailtest.Plain), mailtest.StartMailpit(t, mailtest.Plain)
		o := apptest.New(t, apptest.Setup{Database: database, YAML: "limits: {runs_per_hour: 1}", Clock: storetest.NewClock(time.Now())}).Start()
		connectMail(t, o, dovecot.IMAP, mailpit.SMTP)
		dovecot.Append(t,
			mailtest.Message("away", "Out of office", "Back in March.", "Auto-Submitted: auto-replied"),
			mailtest.Message("huge", "Huge", strings.Repeat("A very long story.\n", 2*run.MaxMessage/19)),
			mailtest.Message("late", "Late", "One over the limit."),
		)
		testenv.Until(t, "alert", func() bool {
			alerts, _ := o.Desk.Notices(t.Context(), notice.Alert, store.Page{Limit: 10})
			return slices.ContainsFunc(alerts, func(n notice.Notice) bool { return strings.Contains(n.Text, "runs_per_hour") })
		})
		require.Len(t, mailRuns(t, o), 1)
		o.Ended(mailRuns(t, o)[0].ID, run.Done)

		o.Setup.Clock.Advance(time.Hour + time.Minute)
		testenv.Until(t, "the held mail", func() bool { return len(o.Model.Turns()) == 2 })
		assert.Contains(t, o.Model.Turns()[0].Text, "A very long story.")
		assert.Contains(t, o.Model.Turns()[1].Text, "One over the limit.")

		found, err := o.Desk.Search(t.Context(), memory.Query{Text: "back in March", Kind: memory.KindMail})
		require.NoError(t, err)
		require.NotEmpty(t, found.Hits)
		assert.Equal(t, []string{"Out of office", "mail from dana@example.org"}, []string{found.Hits[0].Title, found.Hits[0].Outside})
	})
}
