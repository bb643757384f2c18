package app_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app"
	"office/internal/app/apptest"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/store"
	"office/internal/testenv"
	"office/internal/watchdog"
)

// faultsIn returns the detail of each fault, by its name.
func faultsIn(t *testing.T, findings []watchdog.Finding) map[string]string {
	faults := map[string]string{}
	for _, finding := range findings {
		if !finding.OK {
			assert.NotEmpty(t, finding.Remedy, finding.Name)
			faults[finding.Name] = finding.Detail
		}
	}
	return faults
}

func getenvOf(o *apptest.Office) func(string) string {
	env := o.Env()
	return func(name string) string { return env[name] }
}

func TestDoctorFindsASoundOfficeSoundAndSpendsNothing(t *testing.T) {
	apptest.Each(t, apptest.Setup{YAML: "watchdog: {min_free_mb: 1}"}, func(t *testing.T, o *apptest.Office) {
		assert.Empty(t, faultsIn(t, o.Desk.Doctor(t.Context())))
		_, answer := o.Request(http.MethodPost, "/api/v1/doctor", nil)
		assert.Regexp(t, `"folder".*"database".*"clock".*"model default".*"connection shop".*"disk"`, answer)
		assert.Empty(t, o.Model.Turns())
		assert.Empty(t, o.Shop.Effects())
	})
}

func TestDoctorNamesEachFaultOfAStoppedOffice(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour+time.Minute).UTC().Format(http.TimeFormat))
		switch r.Method + " " + r.URL.Path {
		case "GET /v1/models":
			fmt.Fprint(w, `{"data":[{"id":"large"},{"id":"models/small"}]}`)
		case "GET /v1/models/claude-sonnet-5-5", "POST /bot1:good-token/getMe":
			fmt.Fprint(w, `{"ok":true}`)
		case "POST /bot2:bad-token/getMe":
			http.Error(w, `{"ok":false,"error_code":401,"description":"Unauthorized"}`, http.StatusUnauthorized)
		default:
			http.Error(w, `{"error":{"message":"wrong-key-123 is wrong"}}`, http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	o, closed := apptest.New(t, apptest.Setup{}), testenv.FreeAddress(t)
	office := fmt.Sprintf(`models:
  default: {provider: openai, base_url: "%[1]s/v1", model: small}
  misnamed: {provider: openai, base_url: "%[1]s/v1", model: tiny}
  locked: {provider: openai, base_url: "%[1]s/other", model: small, api_key: wrong-key-123, price: {input: 0, output: 0}}
  claude: {provider: anthropic, runtime: api, base_url: "%[1]s", model: claude-sonnet-5-5}
  absent: {provider: anthropic, runtime: sdk, command: no-such-command, model: claude-sonnet-5-5}
embedder: {provider: ollama, base_url: "http://%[2]s", model: bge-m3}
connections:
  gone: {command: no-such-command}
  shop: {url: %[3]q, tools: {list_ordres: read}}
mail: {address: me@ember.example, imap: %[2]q, smtp: %[2]q, security: none}
telegram: {api_url: %[1]q, token: "1:good-token", bots: {chief: "2:bad-token"}}
notion: {api_url: %[1]q, token: wrong-key-123, page: 0123456789abcdef0123456789abcdef}
planka: {board: "%[1]s/boards/1234", api_key: wrong-key-123, owner: me}
`, server.URL, closed, o.Shop.URL)
	o.Write("office.yaml", office)
	o.Write(".office/office.db", "This is no database, though it is long enough to be taken for the start of one.")
	faults := faultsIn(t, app.Examine(t.Context(), o.Dir, getenvOf(o)))
	assert.NotRegexp(t, "wrong-key|bad-token", fmt.Sprint(faults))
	for name, detail := range map[string]string{
		"database": "not a database", "clock": "1 hour apart", "model misnamed": "is not among", "model locked": "401", "model absent": "no-such-command",
		"embedder": "not ready", "connection gone": "no-such-command", "connection shop": "list_ordres", "mail": "IMAP", "Telegram bot of chief": "401",
		"Notion": "401", "Planka": "401",
	} {
		assert.Contains(t, faults[name], detail, name)
		delete(faults, name)
	}
	assert.Empty(t, faults)

	o.Write("office.yaml", office+"bugdet: 5\n")
	o.Setup.Database = store.Options{URL: "postgres://me:the-password@" + closed + "/office"}
	faults = faultsIn(t, app.Examine(t.Context(), o.Dir, getenvOf(o)))
	assert.Len(t, faults, 2)
	assert.Contains(t, faults["folder"], "bugdet")
	assert.Contains(t, faults["database"], "refused")
	assert.NotContains(t, faults["database"], "the-password")
}

func TestMetricsNeedTheToken(t *testing.T) {
	apptest.Each(t, apptest.Setup{
		Agents: map[string]string{"chief": "tier: 3\ntools: [mcp__shop__refund]"},
		Model:  "max_output: 100, price: {input: 0, output: 1000}",
		Script: llmtest.Steps(llmtest.Use("mcp__shop__refund", `{"order":"1042","amount":5}`)),
	}, func(t *testing.T, o *apptest.Office) {
		o.Ask("Refund it.")
		o.Approval(gate.Pending)
		status, _ := o.Request(http.MethodGet, "/metrics", nil, "Authorization", "")
		assert.Equal(t, http.StatusUnauthorized, status)

		_, metrics := o.Request(http.MethodGet, "/metrics", nil)
		assert.Regexp(t, `^(# HELP \w+ .+\n# TYPE \w+ (gauge|counter)\n(office_\w+(\{\w+="[^"]+"\})? [\d.]+\n)+)+$`, metrics)
		for _, sample := range []string{
			`office_approvals{status="pending"} 1`, `office_runs{status="waiting"} 1`, `office_spent_dollars{period="day"} 0.02`, `office_leader 1`,
		} {
			assert.Contains(t, metrics, sample+"\n")
		}
	})
}

func TestNoSecretReachesTheLog(t *testing.T) {
	t.Parallel()
	var written bytes.Buffer
	o := apptest.New(t, apptest.Setup{})
	office, err := app.Open(t.Context(), app.Options{Dir: o.Dir, Getenv: getenvOf(o), Log: slog.New(slog.NewJSONHandler(&written, nil))})
	require.NoError(t, err)
	const secret = apptest.Token
	office.DB.Log().With("kept", secret).WithGroup("group").Warn("it is "+secret,
		"error", errors.New(secret), "bytes", []byte(secret), slog.Group("inner", "list", []string{secret}), "count", 3)
	require.NoError(t, office.Close())
	assert.Contains(t, written.String(),
		`"msg":"it is [secret]","kept":"[secret]","group":{"error":"[secret]","bytes":"[secret]","inner":{"list":"[[secret]]"},"count":3}`)
}

func TestChangedTokenIsInForceAtOnce(t *testing.T) {
	t.Parallel()
	o := apptest.New(t, apptest.Setup{Env: map[string]string{"OFFICE_TOKEN": ""}})
	o.Write(".env", "OFFICE_TOKEN="+apptest.Token)
	o.Start()
	admits := func(token string) (admitted []bool) {
		for _, path := range []string{"/api/v1/status", "/metrics", "/board"} {
			_, answer := o.Request(http.MethodGet, path, nil, "Authorization", "Bearer "+token)
			admitted = append(admitted, !strings.Contains(answer, "owner's token") && !strings.Contains(answer, "office login"))
		}
		return slices.Compact(admitted)
	}
	assert.Equal(t, []bool{true}, admits(apptest.Token))

	o.Write(".env", "")
	require.NoError(t, o.Desk.Reload(t.Context()))
	made := strings.TrimSpace(o.Read(".office/token"))
	assert.Equal(t, []bool{false}, admits(apptest.Token))
	assert.Equal(t, []bool{true}, admits(made))
	assert.NotContains(t, o.Desk.Config().Redact(made), made)

	o.Write(".env", "OFFICE_TOKEN=another-token-0123456789")
	require.NoError(t, o.Desk.Reload(t.Context()))
	assert.Equal(t, []bool{false}, admits(made))
	assert.Equal(t, []bool{true}, admits("another-token-0123456789"))
}

func TestAFallbackDoesNotPassAModelsTest(t *testing.T) {
	t.Parallel()
	o := apptest.New(t, apptest.Setup{})
	o.Write("office.yaml", fmt.Sprintf(`models:
  default: {provider: openai, base_url: "http://%s", model: away, fallback: spare}
  spare: {provider: openai, base_url: %q, model: scripted}`, testenv.FreeAddress(t), o.Model.URL))
	assert.ErrorContains(t, o.Start().Desk.TestModel(t.Context()), "did not answer")
	assert.Empty(t, o.Model.Turns())
}
