//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"office/internal/app/apptest"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/run"
	"office/internal/testenv"
	"office/internal/tool/mcp/mcptest"
)

// dialogue is a command at a real terminal, where it asks what it would otherwise refuse or assume.
type dialogue struct {
	t        *testing.T
	command  *exec.Cmd
	terminal *os.File
	output   *bufio.Reader
	screen   strings.Builder
}

func talkTo(t *testing.T, command *exec.Cmd) *dialogue {
	terminal, err := pty.Start(command)
	require.NoError(t, err)
	patience := time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }) // which ends a read
	t.Cleanup(func() {
		patience.Stop()
		assert.NoError(t, terminal.Close())
	})
	d := &dialogue{t: t, command: command, terminal: terminal}
	d.output = bufio.NewReader(io.TeeReader(terminal, &d.screen))
	return d
}

// see reads on until the command has printed one of the texts, and returns that.
func (d *dialogue) see(texts ...string) string {
	d.t.Helper()
	for seen := []byte{}; ; {
		next, err := d.output.ReadByte()
		require.NoError(d.t, err, "no %q in:\n%s", texts, &d.screen)
		seen = append(seen, next)
		for _, text := range texts {
			if bytes.HasSuffix(seen, []byte(text)) {
				return text
			}
		}
	}
}

func (d *dialogue) mode() term.State {
	state, err := term.GetState(int(d.terminal.Fd()))
	require.NoError(d.t, err)
	return *state
}

func (d *dialogue) answer(question, line string) {
	d.t.Helper()
	d.see(question)
	_, err := io.WriteString(d.terminal, line+"\n")
	require.NoError(d.t, err)
}

// end returns all that was on the screen, once the command has ended with the given code.
func (d *dialogue) end(code int) string {
	d.t.Helper()
	_, _ = io.Copy(io.Discard, d.output) // a terminal that is hung up gives an error
	_ = d.command.Wait()                 // the code says more
	require.Equal(d.t, code, d.command.ProcessState.ExitCode(), d.screen.String())
	return d.screen.String()
}

const offer = `chief> mcp__shop__send_email {"to":"dana@shop.example","subject":"Offer","body":"40% off."}`

func obedient(t *testing.T) (*process, *apptest.Office) {
	p := newProcess(t, apptest.Setup{Script: obey, Shop: "trusted: true", Agents: map[string]string{
		"chief": "tier: 3\ntools: [ask_owner, mcp__shop__*]",
	}})
	return p, p.folder.Start()
}

func TestFirstStartAsksForWhatItNeedsAndServes(t *testing.T) {
	t.Parallel()
	dir, address := t.TempDir(), testenv.FreeAddress(t)
	command := exec.CommandContext(t.Context(), "office", "--dir", dir, "--listen", address)
	command.Env = []string{"HOME=" + dir}
	d := talkTo(t, command)
	d.answer("in the browser, or here?", "h")
	d.answer("business called?", "Ember & Co")
	d.answer("in a sentence?", "It sells candles.")
	d.answer("Which team?", "everyone")
	d.answer("Please say one of: office", "")
	d.answer("Which kind of model?", "2")
	d.answer("its address?", "https://models.example/v1")
	echoing := d.mode()
	d.answer("Which model?", "gemma")
	testenv.Until(t, "terminal that hides what is typed", func() bool { return d.mode() != echoing })
	d.answer("Its API key", "key-0123456789")
	d.answer("a million tokens in?", "cheap")
	d.answer("Please give an amount", "$0.10")
	d.answer("a million out?", "0.40")
	d.see("http://" + address + "/signin?code=")
	require.NoError(t, (&process{t: t, address: address}).request(http.MethodGet, "/health", "", nil, nil))
	require.NoError(t, command.Process.Signal(os.Interrupt))
	assert.NotContains(t, d.end(0), "key-0123456789")

	cfg, err := config.Load(dir, func(string) string { return "" })
	require.NoError(t, err)
	model := cfg.Models["default"]
	assert.Equal(t, "Ember & Co", cfg.Name)
	assert.EqualValues(t, "key-0123456789", model.APIKey)
	assert.InDelta(t, 0.10, model.Price.Input, 0)
	assert.InDelta(t, 0.40, model.Price.Output, 0)
	written, err := os.ReadFile(filepath.Join(dir, config.OfficeFile))
	require.NoError(t, err)
	assert.NotContains(t, string(written), "key-0123456789")
}

func TestAskPutsEachDecisionAtTheTerminal(t *testing.T) {
	t.Parallel()
	p, o := obedient(t)
	const decision = "Approve, edit, reject or later?"

	d := talkTo(t, p.office("ask", "--new", `chief> ask_owner {"question":"Which scent?"}`+"\n"+offer))
	d.see("Which scent?")
	d.answer("Your answer", "Cedar")
	d.see("40% off.")
	d.answer(decision, "") // there is no default
	d.answer("Please say one of", "reject")
	d.answer("Why?", "Too much")
	d.see("Cedar")
	d.see("Too much")
	d.end(0)

	d = talkTo(t, p.office("ask", "--new", offer))
	d.answer(decision, "later")
	d.end(3)
	o.Approval(gate.Pending)
	assert.Empty(t, o.Shop.Effects())

	edited := filepath.Join(t.TempDir(), "edited")
	require.NoError(t, os.WriteFile(edited, []byte(`{"to":"dana@shop.example","subject":"Offer","body":"20% off."}`), 0o600))
	command := p.office("ask", "--new", offer)
	command.Env = append(command.Env, "EDITOR=cp "+edited)
	d = talkTo(t, command)
	d.answer(decision, "e")
	d.end(0)
	assert.Contains(t, o.Approval(gate.Edited).Payload, "20% off.")
	assert.Len(t, o.Shop.Effects(), 1)
}

func TestRuleIsShownBeforeItIsAdopted(t *testing.T) {
	t.Parallel()
	p, o := obedient(t)
	for range 10 {
		id := o.Send(run.Message{Text: offer, Fresh: true})
		_, err := o.Desk.Approve(t.Context(), o.Approval(gate.Pending).ID, "")
		require.NoError(t, err)
		o.Ended(id, run.Done)
	}
	for _, answer := range []string{"no", "yes"} {
		d := talkTo(t, p.office("rules", "adopt", "chief", "mcp__shop__send_email"))
		d.see("dana@shop.example")
		d.answer("Adopt it?", answer)
		d.end(0)
		assert.Equal(t, answer == "yes", strings.Contains(o.Read(config.OfficeFile), "dana@shop.example"))
	}
}

func TestConnectAsksForEachClassAndForTheAgents(t *testing.T) {
	t.Parallel()
	p, o := obedient(t)
	d := talkTo(t, p.office("connect", "till", "--command", "office", "--env", mcptest.LedgerVariable+"="+o.Shop.Ledger))
	d.answer("Class them now?", "")
	for d.see("The server says: ", "Which agents") != "Which agents" {
		class := "skip"
		if d.see("refund", "\n") == "refund" {
			class = "paid"
		}
		d.answer("Its class?", class)
	}
	d.answer("commas.", "nobody")
	d.answer(`There is no agent "nobody"`, "Chief")
	assert.Contains(t, d.end(0), "chief has mcp__till__refund")
	cfg, err := config.Load(o.Dir, func(name string) string { return o.Env()[name] })
	require.NoError(t, err)
	assert.Equal(t, map[string]config.Class{"refund": config.Paid}, cfg.Connections["till"].Tools)
}
