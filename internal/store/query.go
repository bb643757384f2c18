package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"
)

// Querier reads rows: a [*DB] or a [*Tx].
type Querier interface {
	// Get scans one row into a struct or scalar, or returns ErrNotFound.
	Get(ctx context.Context, dest any, query string, args ...any) error
	// Select scans every row into a slice.
	Select(ctx context.Context, dest any, query string, args ...any) error
	// Setting returns the value that [Tx.Set] stored under name, or nothing.
	Setting(ctx context.Context, name string) (string, error)
}

type reader struct {
	source sqlx.QueryerContext
	fault  func() error

	// cancellable is false where heeding a context costs more than it saves: SQLite
	// starts a goroutine per statement for it, and in a shared transaction one
	// caller's cancellation would undo the others' work.
	cancellable bool
}

// Get implements [Querier].
func (r reader) Get(ctx context.Context, dest any, query string, args ...any) error {
	ctx, err := r.prepare(ctx, args)
	if err == nil {
		err = sqlx.GetContext(ctx, r.source, dest, query, args...)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return databaseError(err)
}

// Select implements [Querier].
func (r reader) Select(ctx context.Context, dest any, query string, args ...any) error {
	ctx, err := r.prepare(ctx, args)
	if err == nil {
		err = sqlx.SelectContext(ctx, r.source, dest, query, args...)
	}
	return databaseError(err)
}

// Each calls visit on every row in turn, for results too large to hold.
func (r reader) Each(ctx context.Context, visit func(*sqlx.Rows) error, query string, args ...any) error {
	ctx, err := r.prepare(ctx, args)
	if err != nil {
		return databaseError(err)
	}
	rows, err := r.source.QueryxContext(ctx, query, args...)
	if err != nil {
		return databaseError(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return databaseError(rows.Err())
}

func (r reader) prepare(ctx context.Context, args []any) (context.Context, error) {
	for i, arg := range args {
		if plain, err := driver.DefaultParameterConverter.ConvertValue(arg); err == nil { // or else it is the driver's to convert
			args[i] = plain
		}
		if text, ok := args[i].(string); ok {
			args[i] = Text(text)
		}
	}
	if !r.cancellable {
		ctx = context.WithoutCancel(ctx)
	}
	if r.fault != nil {
		return ctx, r.fault()
	}
	return ctx, nil
}

// Text returns s as it will be stored. Postgres refuses NUL and broken UTF-8, so
// both engines get U+FFFD in their place.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// ErrUnavailable marks an error of the database itself, such as a full disk.
var ErrUnavailable = errors.New("the database failed")

func databaseError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// Find is Get for a row that a person asked for: ErrNotFound names it.
func Find[T any](ctx context.Context, q Querier, noun, query string, id int64) (T, error) {
	var row T
	err := q.Get(ctx, &row, query, id)
	if errors.Is(err, ErrNotFound) {
		err = Errorf(ErrNotFound, "there is no %s %d", noun, id)
	}
	return row, err
}

// Page asks for part of a list, newest first.
type Page struct {
	Limit  int   // default DefaultLimit, at most MaxLimit
	Before int64 // only rows with a lower id; zero starts at the newest
}

// The sizes of a Page.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// Size is the number of rows on a full page.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return DefaultLimit
	}
	return min(p.Limit, MaxLimit)
}

// Filter builds a WHERE clause from optional conditions.
type Filter struct {
	conditions []string
	Args       []any
}

// And adds a condition, with a ? for each argument.
func (f *Filter) And(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", f.Bind(arg), 1)
	}
	f.conditions = append(f.conditions, condition)
}

// Few is [Filter.And] for a condition that an index narrows to few of a table's rows.
// A list is in the order of ids, so a planner would rather read the whole table in that order.
func (f *Filter) Few(table, condition string, args ...any) {
	f.And("id IN (SELECT id FROM "+table+" WHERE "+condition+")", args...)
}

// Bind adds an argument and returns its placeholder.
func (f *Filter) Bind(arg any) string {
	f.Args = append(f.Args, arg)
	return "$" + strconv.Itoa(len(f.Args))
}

// Equal adds "column = value", unless value is its type's zero.
func Equal[T comparable](f *Filter, column string, value T) {
	if value != *new(T) {
		f.And(column+" = ?", value)
	}
}

// Unindexed returns a text column so that its index is not used, if another condition
// is narrower. SQLite keeps no statistics, and would take either.
func Unindexed(column string, narrower bool) string {
	if narrower {
		return column + " || ''"
	}
	return column
}

// Contains returns the condition "the column contains text, in either case", and its argument.
func Contains(column, text string) (condition string, arg any) {
	return column + ` ILIKE ? ESCAPE '\'`, "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text) + "%"
}

// Where returns the clause with a leading space, or nothing.
func (f *Filter) Where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(f.conditions, " AND ")
}

// Paged returns one page of "query WHERE filter", by descending id, and binds its arguments.
func (f *Filter) Paged(query string, page Page) string {
	if page.Before > 0 {
		f.And("id < ?", page.Before)
	}
	return query + f.Where() + " ORDER BY id DESC LIMIT " + f.Bind(page.Size())
}

// List returns the rows of [Filter.Paged]. It is never nil.
func List[T any](ctx context.Context, q Querier, query string, f Filter, page Page) ([]T, error) {
	query = f.Paged(query, page)
	return All[T](ctx, q, query, f.Args...)
}

// All returns every row of a query. It is never nil.
func All[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	rows := []T{}
	err := q.Select(ctx, &rows, query, args...)
	return rows, err
}

// Count returns how many rows of a table a filter picks.
func Count(ctx context.Context, q Querier, table string, f Filter) (int, error) {
	var count int
	err := q.Get(ctx, &count, "SELECT COUNT(*) FROM "+table+f.Where(), f.Args...)
	return count, err
}
