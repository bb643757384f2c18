package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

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
	held  pgx.Batch
	dests []any // for each held statement, where its one value goes, or nil

	// lost is the failure of a held statement. Its write may have been told of success
	// already, so nothing but a rollback of the whole transaction may follow.
	lost error
}

func (p *pipeline) hold(dest any, statement string, args []any) error {
	p.held.Queue(statement, args...)
	p.dests = append(p.dests, dest)
	return p.lost
}

// send sends what is held, and reads the results of the first n statements.
func (p *pipeline) send(ctx context.Context, n int) (pgx.BatchResults, error) {
	batch, dests := p.held, p.dests
	if p.held, p.dests = (pgx.Batch{}), nil; p.lost != nil {
		return nil, p.lost
	}
	results := p.Conn.Conn().SendBatch(ctx, &batch)
	for _, dest := range dests[:n] {
		if dest == nil {
			_, p.lost = results.Exec()
		} else {
			p.lost = results.QueryRow().Scan(dest)
		}
		if p.lost != nil {
			_ = results.Close() // it repeats the error
			return nil, p.lost
		}
	}
	return results, nil
}

// await sends what is held, if any of it has an answer.
func (p *pipeline) await(ctx context.Context) error {
	if cmp.Or(p.dests...) == nil {
		return p.lost
	}
	results, err := p.send(ctx, p.held.Len())
	if err != nil {
		return err
	}
	return results.Close()
}

// sendWith sends what is held and one more statement, whose result is the next to be read.
func (p *pipeline) sendWith(ctx context.Context, statement string, args []driver.NamedValue) (pgx.BatchResults, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	p.held.Queue(statement, values...)
	return p.send(ctx, p.held.Len()-1)
}

func (p *pipeline) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if statement == rollback {
		p.held, p.dests, p.lost = pgx.Batch{}, nil, nil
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
