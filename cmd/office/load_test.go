package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/board"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/pace"
	"office/internal/run"
	"office/internal/store"
	"office/internal/surface/api"
	"office/internal/testenv"
	"office/internal/tool/mcp/mcptest"
)

// mailEachJob is an office in which every goal ends in one email, with the goal's
// job as its subject. The chief hands every other goal to a clerk.
func mailEachJob(database store.Options) apptest.Setup {
	job := regexp.MustCompile(`job-\d+`)
	const tools = "tier: 3\ntools: [delegate, mcp__shop__list_orders, mcp__shop__send_email]\n"
	return apptest.Setup{
		Database: database,
		Agents:   map[string]string{"chief": tools + "delegates_to: [clerk]", "clerk": tools + "delegates_to: [chief]"},
		Script: func(turn llmtest.Turn) llmtest.Answer {
			name := job.FindString(turn.LastUser)
			if strings.Contains(turn.System, "ROLE:chief") && name[len(name)-1]%2 == 0 {
				return llmtest.Steps(llmtest.Use("delegate", `{"to":"clerk","objective":"Mail them."}`), llmtest.Say("Done."))(turn)
			}
			return llmtest.Steps(
				llmtest.Use("mcp__shop__list_orders", `{}`),
				llmtest.Use("mcp__shop__send_email", `{"to":"dana@shop.example","subject":"`+name+`","body":"Hello."}`),
				llmtest.Say("Sent."),
			)(turn)
		},
	}
}

// load is an owner who keeps giving goals and approving, whether the office answers or not.
type load struct {
	t    testing.TB
	node func() *process // the one to ask next
	jobs int

	// cutOff says that a node can lose its database between a claim and its call. It
	// then does not call, and tells the owner that the action failed.
	cutOff bool

	stopAsking, stopApproving context.CancelFunc
	asking, approving         sync.WaitGroup
}

func startLoad(t testing.TB, node func() *process) *load {
	return startLoadEvery(t, 2*time.Millisecond, node)
}

func startLoadEvery(t testing.TB, pause time.Duration, node func() *process) *load {
	const inFlight = 12
	l := &load{t: t, node: node}
	var asking, approving context.Context
	asking, l.stopAsking = context.WithCancel(t.Context())
	approving, l.stopApproving = context.WithCancel(t.Context())
	l.asking.Go(func() {
		for pace.Sleep(asking, pause) {
			if busy, err := all[run.Run](node(), "/runs?unfinished=true"); err != nil || len(busy) >= inFlight {
				continue
			}
			l.jobs++
			name := fmt.Sprint("job-", l.jobs)
			for node().call(http.MethodPost, "/messages", name, api.Message{Text: name, Fresh: true}, nil) != nil {
				if !pace.Sleep(t.Context(), pause) {
					return
				}
			}
		}
	})
	l.approving.Go(func() {
		for pace.Sleep(approving, pause) {
			pending, _ := all[gate.Action](node(), "/approvals?status=pending")
			for _, action := range pending {
				_ = node().call(http.MethodPost, fmt.Sprintf("/approvals/%d/approve", action.ID), "", nil, nil) // it will be listed again
			}
		}
	})
	return l
}

// finish lets the work end, and checks that each goal's email went out once, or is
// before the owner as unknown.
func (l *load) finish(shop *mcptest.Shop) {
	t := l.t
	l.stopAsking()
	l.asking.Wait()
	testenv.Until(t, "end of all runs", func() bool {
		busy, err := all[run.Run](l.node(), "/runs?unfinished=true")
		return err == nil && len(busy) == 0
	})
	l.stopApproving()
	l.approving.Wait()

	subject := func(payload []byte) string {
		var email struct{ Subject string }
		require.NoError(t, json.Unmarshal(payload, &email))
		return email.Subject
	}
	sent, unknown := map[string]int{}, 0
	for _, effect := range shop.Effects() {
		sent[subject(effect.Args)]++
	}
	approvals, err := all[gate.Action](l.node(), "/approvals?")
	require.NoError(t, err)
	require.Len(t, approvals, l.jobs, "each goal asks once")
	for _, action := range approvals {
		job := subject([]byte(action.Payload))
		switch {
		case action.Outcome == gate.Unknown:
			unknown++
			assert.LessOrEqual(t, sent[job], 1, job)
		case l.cutOff && strings.Contains(action.Receipt, "could not confirm"):
			t.Logf("%s was not sent: %s", job, action.Receipt)
			assert.Zero(t, sent[job], job)
		default:
			assert.Equal(t, gate.Done, action.Outcome, "%s: %s", job, action.Receipt)
			assert.Equal(t, 1, sent[job], job)
		}
	}
	done, err := all[run.Run](l.node(), "/runs?status=done")
	require.NoError(t, err)
	cards, err := all[board.Card](l.node(), "/cards?status=review")
	require.NoError(t, err)
	assert.Len(t, cards, l.jobs/2)
	assert.Len(t, done, l.jobs+l.jobs/2)
	t.Logf("%d goals, %d emails, %d outcomes unknown", l.jobs, len(shop.Effects()), unknown)
}
