//go:build unix

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/budget"
	"office/internal/llm/llmtest"
	"office/internal/run"
	"office/internal/store"
	"office/internal/store/storetest"
	"office/internal/surface/api"
	"office/internal/testenv"
)

// server is a Postgres of the test's own, which it may crash.
type server struct {
	t       *testing.T
	dir     string
	address string
	user    *syscall.Credential
}

func startServer(t *testing.T) *server {
	dir, err := os.MkdirTemp("", "office-postgres-") //nolint:usetesting // another user cannot enter t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &server{t: t, dir: dir, address: testenv.FreeAddress(t)}
	if os.Getuid() == 0 { // Postgres refuses to run as root
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		require.NoError(t, os.Chown(dir, uid, gid))
		s.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	s.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
	s.start()
	t.Cleanup(s.crash)
	return s
}

func (s *server) run(name string, args ...string) {
	command := exec.CommandContext(context.Background(), testenv.Program(s.t, name), append(args, "--pgdata", filepath.Join(s.dir, "data"))...)
	command.Dir, command.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.user}
	said, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s", said)
}

func (s *server) start() {
	host, port, _ := net.SplitHostPort(s.address)
	s.run("pg_ctl", "start", "--log=log", "--options", fmt.Sprintf("-h %s -p %s -k '' -c fsync=off", host, port))
}

func (s *server) crash() { s.run("pg_ctl", "stop", "--mode=immediate") }

// newNodes returns processes with a folder each, and one database, model and shop.
func newNodes(t *testing.T, count int, setup apptest.Setup) (nodes []*process) {
	for i := range count {
		node := newProcess(t, setup)
		if i > 0 {
			node.folder.Model, node.folder.Shop = nodes[0].folder.Model, nodes[0].folder.Shop
			node.folder.Configure(setup)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (p *process) signal(signal syscall.Signal) {
	require.NoError(p.t, p.command.Process.Signal(signal))
}

func TestThreeNodesRepeatNoActionAndLoseNone(t *testing.T) {
	postgres := startServer(t)
	nodes := newNodes(t, 3, mailEachJob(store.Options{URL: "postgres://postgres@" + postgres.address + "/postgres"}))
	for _, node := range nodes {
		node.start()
	}
	var turn atomic.Int64
	owner := startLoad(t, func() *process { // who does not wait for a frozen node
		return &process{t: t, address: nodes[turn.Add(1)%3].address, client: http.Client{Timeout: time.Second}}
	})
	owner.node, owner.cutOff = func() *process { return nodes[0] }, true
	shop, random := nodes[0].folder.Shop, rand.New(rand.NewPCG(2027, 3))
	work := func() {
		sent := len(shop.Effects())
		testenv.Until(t, "emails", func() bool { return len(shop.Effects()) > sent+3 })
		time.Sleep(time.Duration(random.Int64N(int64(100 * time.Millisecond))))
	}
	const pastSilence = 4 * time.Second
	faults := map[string]func(*process){
		"restart": func(p *process) { p.kill(); p.start() },
		"death":   func(p *process) { p.kill(); time.Sleep(pastSilence); p.start() },
		"stutter": func(p *process) { p.signal(syscall.SIGSTOP); time.Sleep(time.Second); p.signal(syscall.SIGCONT) },
		"freeze":  func(p *process) { p.signal(syscall.SIGSTOP); time.Sleep(pastSilence); p.signal(syscall.SIGCONT) },
		"crash":   func(*process) { postgres.crash(); postgres.start() },
	}
	plan := strings.Fields("restart restart restart restart death stutter freeze freeze freeze crash")
	random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for _, fault := range plan {
		work()
		faults[fault](nodes[random.IntN(len(nodes))])
	}
	work()
	owner.finish(shop)
}

func (p *process) ask(text string) (started api.Started) {
	require.NoError(p.t, p.call(http.MethodPost, "/messages", "", api.Message{Text: text, Fresh: true}, &started))
	return started
}

func TestDeadNodesRunMoves(t *testing.T) {
	calls := make(chan time.Time, 2)
	nodes := newNodes(t, 2, apptest.Setup{Database: storetest.Postgres(t), Script: func(llmtest.Turn) llmtest.Answer {
		calls <- time.Now()
		<-t.Context().Done()
		return llmtest.Say("Hello.")
	}})
	nodes[0].start().ask("Hello?")
	<-calls
	nodes[1].start()
	nodes[0].kill()
	died := time.Now()
	testenv.Until(t, "second call", func() bool { return len(calls) > 0 })
	t.Logf("the run moved in %s", (<-calls).Sub(died).Round(time.Millisecond))
}

func TestBudgetHoldsAndScheduleFiresOnceAcrossNodes(t *testing.T) {
	ctx, database := t.Context(), storetest.Postgres(t)
	nodes := newNodes(t, 3, apptest.Setup{
		Database: database, Model: "max_output: 1000, price: {input: 0, output: 1000}", // each call costs a dollar
		YAML:   "budget: {day: 5}\nschedules: [{name: yearly, cron: '0 0 1 1 *', prompt: Look back.}]",
		Script: llmtest.Steps(llmtest.Say("Hello.").Tokens(1000)),
	})
	for _, node := range nodes {
		node.start()
	}
	db := storetest.Open(t, database)
	count := func(filter run.Filter) int {
		n, err := run.Count(ctx, db, filter)
		require.NoError(t, err)
		return n
	}
	require.NoError(t, nodes[0].call(http.MethodPost, "/pause", "", nil, nil))
	testenv.Until(t, "schedule", func() bool { n, _ := store.Count(ctx, db, "schedules", store.Filter{}); return n == 1 })
	storetest.Write(t, db, func(tx *store.Tx) error { return tx.Exec(ctx, `UPDATE schedules SET next_at = $1`, tx.Now()) })
	for node := range slices.Values(slices.Repeat(nodes, 4)) {
		node.ask("Hello?")
	}
	require.NoError(t, nodes[1].call(http.MethodPost, "/resume", "", nil, nil))
	testenv.Until(t, "end of the money", func() bool {
		return count(run.Filter{Status: run.Done}) == 5 && count(run.Filter{WaitingFor: run.ForBudget}) == 8
	})
	time.Sleep(1500 * time.Millisecond) // each node sweeps meanwhile
	assert.Equal(t, 13, count(run.Filter{}))
	assert.Len(t, nodes[0].folder.Model.Turns(), 5)
	var spent budget.Money
	require.NoError(t, db.Get(ctx, &spent, `SELECT cost FROM spent`))
	assert.Equal(t, budget.USD(5), spent)
}
