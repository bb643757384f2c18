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

// bind panics if row lacks a field, which is a mistake in the program.
func (tx *Tx) bind(statement string, row any) (string, []any) {
	named, value := compileNamed(statement), reflect.Indirect(reflect.ValueOf(row))
	args := make([]any, len(named.fields))
	for i, field := range tx.conn.Mapper.TraversalsByName(value.Type(), named.fields) {
		if len(field) == 0 {
			panic(fmt.Sprintf("%T has no field for :%s", row, named.fields[i]))
		}
		args[i] = reflectx.FieldByIndexesReadOnly(value, field).Interface()
	}
	return named.sql, args
}

type namedStatement struct {
	sql    string
	fields []string
}

// namedStatements spares each call the parsing that sqlx would repeat.
var namedStatements sync.Map

func compileNamed(statement string) *namedStatement {
	if named, ok := namedStatements.Load(statement); ok {
		return named.(*namedStatement)
	}
	named := &namedStatement{}
	named.sql = regexp.MustCompile(`:[a-z_]+`).ReplaceAllStringFunc(statement, func(name string) string {
		named.fields = append(named.fields, name[1:])
		return "$" + strconv.Itoa(len(named.fields))
	})
	namedStatements.Store(statement, named)
	return named
}
