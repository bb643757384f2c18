package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A statement loads at most this much on Postgres. On SQLite it loads one row, which is fastest.
const (
	loadRows  = 200
	loadBytes = 4 << 20
)

// Dump is what [Snapshot] read of some database.
type Dump struct {
	Format int64
	Tables []Table
	Rows   func(table Table, visit func([]any) error) error
}

// Load fills a database that has no records: with all of dump and what finish writes,
// or with nothing. It loads in the dump's own format, and then migrates.
func Load(ctx context.Context, options Options, dump Dump, finish func(*Tx) error) (err error) {
	db, err := connect(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	bulk := reader{source: db.engine.bulk, cancellable: true}
	if _, err := db.emptyTables(ctx, bulk); err != nil {
		return err
	}
	switch format, err := formatOf(ctx, bulk, db.Postgres()); {
	case err != nil:
		return err
	case format > dump.Format:
		return Errorf(ErrConflict, "the database is already set up in a later format than the backup's; restore into a new one")
	}
	if err := db.migrateTo(ctx, dump.Format); err != nil {
		return err
	}
	if err := db.fill(ctx, dump, finish); err != nil {
		return err
	}
	return db.migrateTo(ctx, Format())
}

func (db *DB) fill(ctx context.Context, dump Dump, finish func(*Tx) error) error {
	tx, err := db.begin(ctx, db.engine.bulk)
	if err != nil {
		return err
	}
	defer tx.end(ctx)
	if err := tx.load(ctx, dump); err != nil {
		return err
	}
	if err := finish(tx); err != nil {
		return err
	}
	return tx.commit(ctx)
}

// emptyTables returns the tables of records, or ErrConflict if one has a row.
func (db *DB) emptyTables(ctx context.Context, q Querier) ([]Table, error) {
	tables, err := catalogueOf(db.Postgres()).records(ctx, q)
	for i := 0; err == nil && i < len(tables); i++ {
		var used bool
		if err = q.Get(ctx, &used, `SELECT EXISTS (SELECT 1 FROM `+quote(tables[i].Name)+`)`); used {
			err = Errorf(ErrConflict, "the database already has records (in %s), and a restore never overwrites any; restore into a new one", tables[i].Name)
		}
	}
	return tables, err
}

func (tx *Tx) load(ctx context.Context, dump Dump) error {
	own, err := tx.db.emptyTables(ctx, tx)
	if err != nil {
		return err
	}
	for _, table := range dump.Tables {
		i := slices.IndexFunc(own, func(t Table) bool { return t.Name == table.Name })
		if i < 0 {
			tx.db.Log().Warn("a table in the backup is not the office's, and is left out", "table", table.Name)
			continue
		}
		table.id = own[i].id
		if err := tx.loadTable(ctx, table, dump); err != nil {
			return fmt.Errorf("load %s: %w", table.Name, err)
		}
	}
	return nil
}

func (tx *Tx) loadTable(ctx context.Context, table Table, dump Dump) error {
	var (
		values Filter
		tuples []string
		size   int
	)
	flush := func() error {
		if len(tuples) == 0 {
			return nil
		}
		err := tx.Exec(ctx, "INSERT INTO "+quote(table.Name)+" ("+table.columnList()+") VALUES "+strings.Join(tuples, ", "), values.Args...)
		values, tuples, size = Filter{}, tuples[:0], 0
		return err
	}
	err := dump.Rows(table, func(row []any) error {
		places := make([]string, len(row))
		for i, value := range row {
			places[i] = values.Bind(value)
			switch value := value.(type) {
			case string:
				size += len(value)
			case []byte:
				size += len(value)
			}
		}
		tuples = append(tuples, "("+strings.Join(places, ", ")+")")
		if tx.db.Postgres() && len(tuples) < loadRows && size < loadBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil || table.id == "" {
		return err
	}
	var highest int64
	if err := tx.Get(ctx, &highest, "SELECT COALESCE(MAX("+quote(table.id)+"), 0) FROM "+quote(table.Name)); err != nil {
		return err
	}
	if highest = max(highest, table.LastID); highest == 0 {
		return nil
	}
	return tx.setLastID(ctx, table, highest)
}
