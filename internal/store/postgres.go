package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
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
	bulk := postgresPool(config, 2)

	// A process that freezes in a write holds the lock that every node needs.
	// The server ends its session instead, which also undoes the write.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "2500"
	dial, patience := config.DialFunc, answerTimeouts*config.ConnectTimeout
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, patience}, nil
	}
	readers := postgresPool(config, postgresConnections)

	// Writes and jobs find their rows by key, and planning that anew takes longer than doing it.
	config.RuntimeParams["plan_cache_mode"] = "force_generic_plan"
	writer := poolOf(pipelinedConnector{postgresConnector(config)}, 1)

	// Taking and completing a job need not wait for the disk: the next write of ours
	// flushes it too, and a job may run twice. Nor must a slow disk stop a node's heart.
	config.RuntimeParams["synchronous_commit"] = "off"
	jobs := postgresPool(config, jobConnections)
	return engine{
		postgres: true,
		begin:    []string{"BEGIN", writeLock},
		readers:  readers,
		writer:   writer,
		bulk:     bulk,
		heart:    postgresPool(config, 1),
		jobs:     jobs,
		river:    riverdatabasesql.New(jobs.DB),
	}, nil
}

func postgresPool(config *pgx.ConnConfig, size int) *sqlx.DB {
	return poolOf(postgresConnector(config), size)
}

// postgresConnector pings a connection before use only if it has been idle for longer
// than the office's own ticks leave it.
func postgresConnector(config *pgx.ConnConfig) driver.Connector {
	return stdlib.GetConnector(*config.Copy(), stdlib.OptionShouldPing(func(_ context.Context, p stdlib.ShouldPingParams) bool {
		return p.IdleDuration > 2*time.Second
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
