package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

const (
	sqliteReaders = 4

	// maxPrepared bounds each connection's cache, against queries built at run time.
	maxPrepared = 400
)

func openSQLite(options Options) (engine, error) {
	file := "file:" + (&url.URL{Path: filepath.ToSlash(options.Path)}).EscapedPath() +
		"?_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)"
	// Without temp_store, each commit with savepoints makes and deletes a file.
	writer, err := sqlitePool(file+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=temp_store(MEMORY)&_txlock=immediate", 1)
	if err != nil {
		return engine{}, err
	}
	readers, err := sqlitePool(file+"&_pragma=query_only(1)", sqliteReaders)
	if err != nil {
		return engine{}, errors.Join(err, writer.Close())
	}
	readers.SetConnMaxIdleTime(time.Minute)
	return engine{begin: []string{"BEGIN IMMEDIATE"}, readers: readers, writer: writer, bulk: writer, river: riversqlite.New(writer.DB)}, nil
}

func sqlitePool(dsn string, size int) (*sqlx.DB, error) {
	connector, err := sqlite.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(preparingConnector{connector})
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return sqlx.NewDb(pool, "sqlite"), nil
}

// preparingConnector makes connections that keep their prepared statements, ours
// and River's alike. Parsing SQL would otherwise be half of the office's CPU time.
type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{sqliteConn: conn.(sqliteConn), prepared: map[string]sqliteStmt{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStmt
}

// respelling suits a query to SQLite. Its LIKE already ignores case, and it would plan a
// statement anew for each value of a bare parameter after LIMIT.
var respelling = strings.NewReplacer(" ILIKE ", " LIKE ", "LIMIT $", "LIMIT +$", "LIMIT ?", "LIMIT +?")

func (c *preparingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	return c.sqliteConn.PrepareContext(ctx, respelling.Replace(query))
}

// statement returns driver.ErrSkip once the cache is full, and database/sql then
// prepares the query for that one use.
func (c *preparingConn) statement(ctx context.Context, query string) (sqliteStmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	if len(c.prepared) == maxPrepared {
		return nil, driver.ErrSkip
	}
	stmt, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	c.prepared[query] = stmt.(sqliteStmt)
	return c.prepared[query], nil
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args)
}

func (c *preparingConn) Close() error {
	var err error
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}
