package store

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"sync"

	"github.com/jmoiron/sqlx/reflectx"
)

// Save runs a statement whose :name parameters are row's fields, and scans what it
// returns into dest, which for a statement that changed nothing is ErrNotFound.
// The statement must be a constant.
func (tx *Tx) Save(ctx context.Context, dest any, statement string, row any) error {
	statement, args := tx.bind(statement, row)
	return tx.Get(ctx, dest, statement, args...)
}

// SaveLater is [Tx.Save] by [Tx.Later], or with no dest by [Tx.Queue].
func (tx *Tx) SaveLater(ctx context.Context, dest any, statement string, row any) error {
	statement, args := tx.bind(statement, row)
	return tx.Later(ctx, dest, statement, args...)
}

// SaveIf is [Tx.Save] by [Tx.Require], for a statement that returns true if it saved the row.
func (tx *Tx) SaveIf(ctx context.Context, failure error, statement string, row any) error {
	statement, args := tx.bind(statement, row)
	return tx.Require(ctx, failure, statement, args...)
}

func (tx *Tx) bind(statement string, row any) (string, []any) {
	value := reflect.Indirect(reflect.ValueOf(row))
	named := compileNamed(tx.conn.Mapper, namedKey{statement, value.Type()})
	args := make([]any, len(named.fields))
	for i, field := range named.fields {
		args[i] = reflectx.FieldByIndexesReadOnly(value, field).Interface()
	}
	return named.sql, args
}

type namedKey struct {
	statement string
	row       reflect.Type
}

type namedStatement struct {
	sql    string
	fields [][]int
}

// namedStatements spares each call the parsing that sqlx would repeat.
var namedStatements sync.Map

// compileNamed panics if the row lacks a field, which is a mistake in the program.
func compileNamed(mapper *reflectx.Mapper, key namedKey) *namedStatement {
	if named, ok := namedStatements.Load(key); ok {
		return named.(*namedStatement)
	}
	named := &namedStatement{}
	named.sql = regexp.MustCompile(`:[a-z_]+`).ReplaceAllStringFunc(key.statement, func(name string) string {
		field := mapper.TypeMap(key.row).GetByPath(name[1:])
		if field == nil {
			panic(fmt.Sprintf("%v has no field for %s", key.row, name))
		}
		named.fields = append(named.fields, field.Index)
		return "$" + strconv.Itoa(len(named.fields))
	})
	namedStatements.Store(key, named)
	return named
}
