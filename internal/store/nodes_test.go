package store_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/store"
	"office/internal/store/storetest"
	"office/internal/testenv"
)

// cable stands between a node and Postgres, and can fail as a network does.
type cable struct {
	cut      sync.RWMutex           // held, nothing passes
	loseNext atomic.Pointer[[]byte] // the answer that holds these bytes is lost, with its connection
	silent   atomic.Bool            // and that connection stays open
}

func (c *cable) lose(answer string) { c.loseNext.Store(new([]byte(answer))) }

func (c *cable) connect(t *testing.T, options store.Options, node string) store.Options {
	address, err := url.Parse(options.URL)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func(server string) {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := new(net.Dialer).DialContext(context.WithoutCancel(t.Context()), "tcp", server); err == nil {
				go c.carry(far, near)
				go c.carry(near, far)
			}
		}
	}(address.Host)
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable&connect_timeout=1"
	return store.Options{URL: address.String(), Node: node}
}

func (c *cable) carry(to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		c.cut.RLock()
		c.cut.RUnlock() //nolint:staticcheck // it only waits
		if lost := c.loseNext.Load(); lost != nil && bytes.Contains(buffer[:n], *lost) && c.loseNext.CompareAndSwap(lost, nil) {
			if c.silent.Load() {
				_, _ = io.Copy(io.Discard, from)
			}
			return
		}
		if _, failure := to.Write(buffer[:n]); err != nil || failure != nil {
			return
		}
	}
}

// startNode works jobs until the test ends.
func startNode(t *testing.T, options store.Options, work func(context.Context, *store.DB, store.Job) error) *store.DB {
	db := storetest.Open(t, options)
	store.Handle(db, func(ctx context.Context, job store.Job, _ store.Advance) error { return work(ctx, db, job) })
	wait, err := db.Work(t.Context())
	require.NoError(t, err)
	t.Cleanup(wait)
	return db
}

func enqueue(t *testing.T, db *store.DB) {
	storetest.Write(t, db, func(tx *store.Tx) error { return tx.Enqueue(t.Context(), store.Advance{Run: 1}) })
}

func idle(t *testing.T, db *store.DB) bool {
	idle, err := db.Idle(t.Context())
	return idle && err == nil
}

func TestFrozenNodeLosesItsJobAndCannotEndIt(t *testing.T) {
	t.Parallel()
	options, line := storetest.Postgres(t), &cable{}
	started, owns := make(chan store.Job, 2), make(chan error, 2)
	worker := func(goOn chan struct{}) func(context.Context, *store.DB, store.Job) error {
		return func(ctx context.Context, db *store.DB, job store.Job) error {
			started <- job
			<-goOn
			owns <- db.Write(ctx, func(tx *store.Tx) error { return tx.MustOwnJob(ctx) })
			return nil
		}
	}
	wake, finish := make(chan struct{}), make(chan struct{})
	frozen := startNode(t, line.connect(t, options, "frozen"), worker(wake))
	enqueue(t, frozen)
	assert.False(t, (<-started).Again)
	other := startNode(t, options, worker(finish))

	// It freezes with the write lock and the job's row, and the server does not time it out.
	require.Error(t, frozen.Write(t.Context(), func(tx *store.Tx) error {
		assert.NoError(t, tx.Exec(t.Context(), `SET LOCAL idle_in_transaction_session_timeout = 0`))
		assert.NoError(t, tx.Exec(t.Context(), `SELECT id FROM river_job FOR UPDATE`))
		line.cut.Lock()
		defer line.cut.Unlock()
		assert.True(t, (<-started).Again)
		assert.False(t, frozen.Leads())
		return nil
	}))
	testenv.Until(t, "new leader", other.Leads)
	testenv.Until(t, "return of the frozen node", func() bool { return other.Nodes() == 2 })

	close(wake)
	assert.ErrorContains(t, <-owns, "taken over")
	assert.Never(t, func() bool { return idle(t, other) }, time.Second, 50*time.Millisecond, "the old attempt ended the job")
	assert.False(t, frozen.Leads())
	close(finish)
	assert.NoError(t, <-owns)
	testenv.Until(t, "end of the job", func() bool { return idle(t, other) })
}

func TestNoNodeIsGivenUpWhenTheDatabaseWasAway(t *testing.T) {
	t.Parallel()
	options, lines := storetest.Postgres(t), [2]cable{}
	var attempts atomic.Int32
	work := func(context.Context, *store.DB, store.Job) error {
		attempts.Add(1)
		<-t.Context().Done()
		return nil
	}
	first := startNode(t, lines[0].connect(t, options, "first"), work)
	enqueue(t, first)
	testenv.Until(t, "start of the job", func() bool { return attempts.Load() == 1 })
	second := startNode(t, lines[1].connect(t, options, "second"), work)

	lines[0].cut.Lock()
	lines[1].cut.Lock()
	time.Sleep(4 * time.Second)
	lines[1].cut.Unlock()
	time.Sleep(1200 * time.Millisecond) // the second is back, and the first has been silent for long
	lines[0].cut.Unlock()
	testenv.Until(t, "the same leader", first.Leads)
	assert.False(t, second.Leads())
	assert.Equal(t, int32(1), attempts.Load())
}

func TestJobWhoseFetchWasNeverAnsweredIsWorked(t *testing.T) {
	t.Parallel()
	line, worked := &cable{}, make(chan store.Job, 1)
	db := startNode(t, line.connect(t, storetest.Postgres(t), "node"), func(_ context.Context, _ *store.DB, job store.Job) error {
		worked <- job
		return nil
	})
	storetest.Write(t, db, func(tx *store.Tx) error {
		tx.OnCommit(func() { line.lose(`{"run": 1}`) })
		return tx.Enqueue(t.Context(), store.Advance{Run: 1})
	})
	assert.True(t, (<-worked).Again)
}

func TestWriteOnADeadConnectionEnds(t *testing.T) {
	t.Parallel()
	line := &cable{}
	db := storetest.Open(t, line.connect(t, storetest.Postgres(t), "node"))
	line.silent.Store(true)
	line.lose("C\x00\x00\x00\x0bCOMMIT") // the server's word that it is done
	err := db.Write(t.Context(), func(tx *store.Tx) error { return tx.Set(t.Context(), "first", "written") })
	require.ErrorIs(t, err, store.ErrUnavailable)

	storetest.Write(t, db, func(tx *store.Tx) error {
		value, err := tx.Setting(t.Context(), "first")
		assert.Equal(t, "written", value, "only the answer was lost")
		return err
	})
}

func TestJobsAreWorkedWheneverTheyComeThoughRiverRests(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, options store.Options) {
		options.RestAfter = 5 * time.Millisecond
		worked := make(chan error, 1)
		db := startNode(t, options, func(ctx context.Context, _ *store.DB, job store.Job) error {
			time.Sleep(2 * options.RestAfter)
			assert.False(t, job.Again)
			worked <- ctx.Err()
			return nil
		})
		resting := func() (none bool) {
			return db.Get(t.Context(), &none, `SELECT NOT EXISTS (SELECT 1 FROM river_leader)`) == nil && none
		}
		for i := range 10 { // from while it stops to well after
			enqueue(t, db)
			require.NoError(t, <-worked)
			testenv.Until(t, "the job's end", func() bool { return idle(t, db) })
			time.Sleep(time.Duration(i) * time.Millisecond)
		}
		testenv.Until(t, "rest", resting)
	})
}
