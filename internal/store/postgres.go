package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"office/internal/text"
)

const (
	postgresConnections = 6
	jobConnections      = 3
	connectTimeout      = 5 * time.Second

	// answerTimeouts is how long a statement may go unanswered, in connect timeouts.
	answerTimeouts = 6
)

func openPostgres(options Options) (engine, error) {
	config, err := pgx.ParseConfig(options.URL)
	if err != nil {
		// The parser's error can quote the password.
		return engine{}, errors.New("the database setting is not a Postgres URL like postgres://user:password@host:5432/name")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.RuntimeParams["application_name"] = sessionName(options.Node)
	bulk := poolOf(postgresConnector(config), 2)

	dial, patience := config.DialFunc, answerTimeouts*config.ConnectTimeout
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, patience}, nil
	}
	chores := postgresConnector(config, byIndex, neverFreeze, planOnce, noFlush)
	jobs := poolOf(chores, jobConnections)
	return engine{
		postgres: true,
		begin:    []string{"BEGIN", writeLock},
		readers:  poolOf(postgresConnector(config, byIndex), postgresConnections),
		writer:   poolOf(pipelinedConnector{postgresConnector(config, byIndex, neverFreeze)}, 1),
		bulk:     bulk,
		heart:    poolOf(chores, 1),
		jobs:     jobs,
		river:    riverdatabasesql.New(jobs.DB),
	}, nil
}

// The settings of a session. They are statements, as a pooler refuses them at log-in.
const (
	// Compiling a query takes longer than running any of ours.
	noJIT = "SET jit = off"

	// A process that freezes in a transaction holds locks that every node needs.
	// The server ends its session instead, which also undoes the transaction.
	neverFreeze = "SET idle_in_transaction_session_timeout = 2500"

	// Postgres would keep a plan that it made while a table was small, and read all
	// of the table as that grows, until it next analyses it.
	byIndex = "SET enable_seqscan = off"

	// Planning a fetch of jobs takes longer than making it. Our own queries cannot do without
	// their values: most cards have no parent, so a plan for any parent reads every card.
	planOnce = "SET plan_cache_mode = force_generic_plan"

	// Taking and completing a job need not wait for the disk: the next write of ours
	// flushes it too, and a job may run twice. Nor must a slow disk stop a node's heart.
	noFlush = "SET synchronous_commit = off"
)

func postgresConnector(config *pgx.ConnConfig, settings ...string) driver.Connector {
	return stdlib.GetConnector(*config.Copy(),
		stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, strings.Join(slices.Concat(settings, []string{noJIT}), "; "))
			return err
		}),
		stdlib.OptionShouldPing(func(_ context.Context, p stdlib.ShouldPingParams) bool {
			return p.IdleDuration > 2*time.Second // longer than the office's own ticks leave a connection
		}))
}

func poolOf(connector driver.Connector, size int) *sqlx.DB {
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(time.Minute)
	return sqlx.NewDb(pool, "pgx")
}

// sessionName is how the server knows a node's sessions. It must be short, and ASCII.
func sessionName(node string) string { return "office " + text.Digest(node) }

// impatientConn closes itself when the server falls silent. Neither a write nor River's
// fetch has a deadline, so a connection that died without a word would stall the node.
type impatientConn struct {
	net.Conn
	patience time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	defer time.AfterFunc(c.patience, c.hangUp).Stop()
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	defer time.AfterFunc(c.patience, c.hangUp).Stop()
	return c.Conn.Write(p)
}

func (c impatientConn) hangUp() { _ = c.Close() } // the call that waits reports it
