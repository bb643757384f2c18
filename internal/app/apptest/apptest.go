// Package apptest runs a whole office for a test: a real folder, database, engine and
// HTTP server, with a scripted model and a shop on MCP.
package apptest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"office/internal/app"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/run"
	"office/internal/store"
	"office/internal/store/storetest"
	"office/internal/testenv"
	"office/internal/tool/mcp/mcptest"
	"office/internal/watchdog"
)

// Token is the owner's.
const Token = "owner-token-0123456789abcdef"

// Setup says what office to make. Its texts are YAML.
type Setup struct {
	Script func(llmtest.Turn) llmtest.Answer // default: it says "Hello."

	// Agents has each agent's front matter, such as "tier: 3\ntools: [read_board]".
	// There is always a chief. An agent's prompt is "ROLE:" and its name.
	Agents map[string]string

	Model string // more keys for the model, such as "parallel: 1, price: {input: 1, output: 1}"
	Shop  string // more keys for the connection, such as "trusted: true"
	Tools string // the classes of tools that the test adds to the shop, such as "peek: read"
	YAML  string // more lines for office.yaml

	Env      map[string]string
	Database store.Options // only its URL is used; default: SQLite
	Clock    *storetest.Clock
	Fault    func() error
}

// Office is a test's office. After [Office.Start] it is open and serving.
type Office struct {
	*app.Office
	Setup Setup
	Dir   string
	URL   string
	Model *llmtest.Server
	Shop  *mcptest.Shop

	tb   testing.TB
	stop func()
}

// Each runs test on an office on each database.
func Each(t *testing.T, setup Setup, test func(t *testing.T, o *Office)) {
	t.Helper()
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		setup := setup
		setup.Database = database
		if setup.Clock != nil { // each database gets its own, from the same start
			setup.Clock = storetest.NewClock(setup.Clock.Now())
		}
		test(t, New(t, setup).Start())
	})
}

// New writes an office's folder.
func New(tb testing.TB, setup Setup) *Office {
	tb.Helper()
	if setup.Script == nil {
		setup.Script = llmtest.Steps(llmtest.Say("Hello."))
	}
	o := &Office{tb: tb, Dir: tb.TempDir(), Model: llmtest.New(tb, setup.Script), Shop: mcptest.NewShop(tb)}
	o.Configure(setup)
	tb.Cleanup(o.Stop)
	return o
}

// Configure writes office.yaml and the agents, and has an open office reload them.
func (o *Office) Configure(setup Setup) {
	o.tb.Helper()
	o.Setup = setup
	o.Write("office.yaml", fmt.Sprintf(`name: Ember & Co
timezone: America/New_York
models:
  default: {provider: openai, base_url: %q, model: scripted, %s}
connections:
  shop: {url: %q, tools: {list_orders: read, echo: read, show_env: read,
    tag_order: reversible, send_email: public, refund: paid, delete_customer: delete, %s}, %s}
%s
`, o.Model.URL, setup.Model, o.Shop.URL, setup.Tools, setup.Shop, setup.YAML))
	agents := map[string]string{"chief": ""}
	maps.Copy(agents, setup.Agents)
	for name, front := range agents {
		o.Write("agents/"+name+".md", fmt.Sprintf("---\ndescription: The %s.\n%s\n---\nROLE:%[1]s\n", name, front))
	}
	if o.stop != nil {
		require.NoError(o.tb, o.Desk.Reload(o.tb.Context()))
	}
}

// Write writes a file in the office's folder.
func (o *Office) Write(path, content string) {
	o.tb.Helper()
	path = filepath.Join(o.Dir, path)
	require.NoError(o.tb, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(o.tb, os.WriteFile(path, []byte(content), 0o600))
}

// Read returns a file in the office's folder, or nothing.
func (o *Office) Read(path string) string {
	content, _ := os.ReadFile(filepath.Join(o.Dir, path))
	return string(content)
}

// Env returns the office's environment.
func (o *Office) Env() map[string]string {
	env := map[string]string{"OFFICE_TOKEN": Token, "OFFICE_DATABASE_URL": o.Setup.Database.URL}
	maps.Copy(env, o.Setup.Env)
	return env
}

// Start opens the office and serves it, at the same URL each time.
func (o *Office) Start() *Office {
	o.tb.Helper()
	env := o.Env()
	options := app.Options{
		Dir: o.Dir, Getenv: func(name string) string { return env[name] }, Fault: o.Setup.Fault,
		Log: slog.New(slog.NewTextHandler(o.tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if o.Setup.Clock != nil {
		options.Clock = o.Setup.Clock.Now
	}
	ctx, cancel := context.WithCancel(context.Background())
	office, err := app.Open(ctx, options)
	require.NoError(o.tb, err)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(strings.TrimPrefix(o.URL, "http://"), testenv.FreeAddress(o.tb)))
	require.NoError(o.tb, err)
	served := make(chan error)
	go func() { served <- office.Serve(ctx, listener, app.Serving) }()
	o.Office, o.URL = office, app.URL(listener)
	o.stop = func() {
		cancel()
		require.NoError(o.tb, <-served)
		require.NoError(o.tb, office.Close())
	}
	status, _ := o.Request(http.MethodGet, "/health", nil)
	require.Equal(o.tb, http.StatusOK, status)
	return o
}

// Stop stops the office in good order, if it runs.
func (o *Office) Stop() {
	if stop := o.stop; stop != nil {
		o.stop = nil
		stop()
	}
}

// Restart stops the office and starts it again.
func (o *Office) Restart() {
	o.Stop()
	o.Start()
}

// Request calls the office with the owner's token, and the headers given as names
// and values. A body that is not a string is sent as JSON.
func (o *Office) Request(method, path string, body any, headers ...string) (status int, answer string) {
	o.tb.Helper()
	content, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		require.NoError(o.tb, err)
		content = string(encoded)
	}
	request, err := http.NewRequestWithContext(o.tb.Context(), method, o.URL+path, strings.NewReader(content))
	require.NoError(o.tb, err)
	request.Close = true // a kept connection would not survive a restart
	request.Header.Set("Authorization", "Bearer "+Token)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(o.tb, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	require.NoError(o.tb, err)
	return response.StatusCode, string(read)
}

// Ask gives the chief a message, and returns its run.
func (o *Office) Ask(text string) int64 { return o.Send(run.Message{Text: text}) }

// Send starts a run.
func (o *Office) Send(message run.Message) int64 {
	o.tb.Helper()
	started, err := o.Desk.Ask(o.tb.Context(), message)
	require.NoError(o.tb, err)
	return started.ID
}

// Run returns a run as it is now.
func (o *Office) Run(id int64) run.Run {
	o.tb.Helper()
	found, err := o.Desk.Run(o.tb.Context(), id)
	require.NoError(o.tb, err)
	return found
}

// Ended waits for a run to end with the given status.
func (o *Office) Ended(id int64, status run.Status) run.Run {
	o.tb.Helper()
	testenv.Until(o.tb, "end of the run", func() bool { return o.Run(id).Status.Ended() })
	ended := o.Run(id)
	require.Equal(o.tb, status, ended.Status, ended.Error)
	return ended
}

// Done gives the chief a message, and waits for its run to be done.
func (o *Office) Done(text string) run.Run {
	o.tb.Helper()
	return o.Ended(o.Ask(text), run.Done)
}

// Approvals returns the approvals with a status, or all, newest first.
func (o *Office) Approvals(status gate.Status) []gate.Action {
	o.tb.Helper()
	found, err := o.Desk.Actions(o.tb.Context(), gate.Filter{Approvals: true, Status: status}, store.Page{Limit: store.MaxLimit})
	require.NoError(o.tb, err)
	return found
}

// Approval waits for an approval with a status, and returns the newest.
func (o *Office) Approval(status gate.Status) gate.Action {
	o.tb.Helper()
	testenv.Until(o.tb, string(status)+" approval", func() bool { return len(o.Approvals(status)) > 0 })
	return o.Approvals(status)[0]
}

// Rest does what is due by the office's clock, and waits until no work is under way.
func (o *Office) Rest() {
	o.tb.Helper()
	for range 2 { // one duty can make the next one due
		require.NoError(o.tb, o.Sweep(o.tb.Context(), app.Serving))
		testenv.Until(o.tb, "rest", func() bool {
			status, err := o.Desk.Status(o.tb.Context())
			return err == nil && status.Idle
		})
	}
}

// Pass moves the office's clock on, and lets it [Office.Rest].
func (o *Office) Pass(d time.Duration) {
	o.tb.Helper()
	o.Setup.Clock.Advance(d)
	o.Rest()
}

// Broken returns the parts in which a watchdog's check finds a fault. Each must have a remedy.
func Broken(tb testing.TB, check func(context.Context) ([]watchdog.Finding, error)) (names []string) {
	tb.Helper()
	findings, err := check(tb.Context())
	require.NoError(tb, err)
	for _, finding := range findings {
		if !finding.OK {
			require.NotEmpty(tb, finding.Remedy)
			names = append(names, finding.Name)
		}
	}
	return names
}
