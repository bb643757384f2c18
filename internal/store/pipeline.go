package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// pipelinedConnector makes the connection that writes to Postgres. Writes run one at a
// time, so the round trips that they wait for bound the whole office's throughput.
type pipelinedConnector struct{ driver.Connector }

func (c pipelinedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &pipeline{Conn: conn.(*stdlib.Conn)}, nil
}

// pipeline is a connection that holds statements back, and sends them with the next
// one whose answer is needed.
type pipeline struct {
	*stdlib.Conn
	held []heldStatement

	// lost is the failure of a held statement. Its write may have been told of success
	// already, so nothing but a rollback of the whole transaction may follow.
	lost error
}

type heldStatement struct {
	sql  string
	args []any
	dest any // where its one value goes, or nil

	// These are set on the last statement of a write that its answers may yet undo.
	stands    func() bool
	savepoint string
}

func (s heldStatement) read(results pgx.BatchResults) error {
	if s.dest == nil {
		_, err := results.Exec()
		return err
	}
	if err := results.QueryRow().Scan(s.dest); !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	return nil
}

func (p *pipeline) hold(dest any, statement string, args []any) error {
	p.held = append(p.held, heldStatement{sql: statement, args: args, dest: dest})
	return p.lost
}

// confirmLater lets other writes follow the one that began at savepoint and has just
// ended. Once its answers have come, and before anybody sees a later one, it is undone
// unless it stands. It reports false if there is nothing to wait for.
func (p *pipeline) confirmLater(savepoint string, stands func() bool) bool {
	if p == nil || len(p.held) == 0 {
		return false
	}
	last := &p.held[len(p.held)-1]
	last.stands, last.savepoint = stands, savepoint
	return true
}

// send sends what is held, and reads the results of all but the last few statements.
func (p *pipeline) send(ctx context.Context, unread int) (pgx.BatchResults, error) {
	held, conn := p.held, p.Conn.Conn()
	if p.held = nil; p.lost != nil {
		return nil, p.lost
	}
	var batch pgx.Batch
	for _, s := range held {
		batch.Queue(s.sql, s.args...)
	}
	results := conn.SendBatch(ctx, &batch)
	for i, s := range held[:len(held)-unread] {
		if p.lost = s.read(results); p.lost != nil {
			_ = results.Close() // it repeats the error
			return nil, p.lost
		}
		if s.stands != nil && !s.stands() {
			_ = results.Close() // the rest ran on top of that write, so it is undone too, and sent again
			_, p.lost = conn.Exec(ctx, rollbackTo+s.savepoint)
			p.held = held[i+1:]
			return p.send(ctx, unread)
		}
	}
	return results, nil
}

// await sends what is held, if the answer to any of it is wanted. Without a pipeline,
// every answer has come.
func (p *pipeline) await(ctx context.Context, wanted func(heldStatement) bool) error {
	if p == nil {
		return nil
	}
	if !slices.ContainsFunc(p.held, wanted) {
		return databaseError(p.lost)
	}
	results, err := p.send(context.WithoutCancel(ctx), 0)
	if err == nil {
		err = results.Close()
	}
	return databaseError(err)
}

func hasValue(s heldStatement) bool    { return s.dest != nil }
func unconfirmed(s heldStatement) bool { return s.stands != nil }

// sendWith sends what is held and one more statement, whose result is the next to be read.
func (p *pipeline) sendWith(ctx context.Context, statement string, args []driver.NamedValue) (pgx.BatchResults, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	p.held = append(p.held, heldStatement{sql: statement, args: values})
	return p.send(ctx, 1)
}

func (p *pipeline) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if statement == rollback {
		p.held, p.lost = nil, nil
		return p.Conn.ExecContext(ctx, statement, nil)
	}
	results, err := p.sendWith(ctx, statement, args)
	if err != nil {
		return nil, err
	}
	tag, err := results.Exec()
	if statement == commit && tag.String() == rollback { // how Postgres answers after an error
		err = errors.New("the transaction had failed")
	}
	return driver.RowsAffected(tag.RowsAffected()), errors.Join(err, results.Close())
}

func (p *pipeline) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	results, err := p.sendWith(ctx, query, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		return nil, errors.Join(err, results.Close())
	}
	return &pipelinedRows{rows, results}, nil
}

type pipelinedRows struct {
	rows    pgx.Rows
	results pgx.BatchResults
}

func (r *pipelinedRows) Columns() []string {
	fields := r.rows.FieldDescriptions()
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

func (r *pipelinedRows) Next(dest []driver.Value) (err error) {
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	types, fields := r.rows.Conn().TypeMap(), r.rows.FieldDescriptions()
	for i, raw := range r.rows.RawValues() {
		known, ok := types.TypeForOID(fields[i].DataTypeOID)
		if !ok {
			return fmt.Errorf("the column %s is of no plain type", fields[i].Name)
		}
		if dest[i], err = known.Codec.DecodeDatabaseSQLValue(types, known.OID, fields[i].Format, raw); err != nil {
			return err
		}
	}
	return nil
}

func (r *pipelinedRows) Close() error {
	r.rows.Close()
	return r.results.Close()
}
