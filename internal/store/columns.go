package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// Time is stored as Unix milliseconds, and the zero Time as 0.
type Time struct{ time.Time }

// At returns t as it will be stored.
func At(t time.Time) Time {
	if t.IsZero() {
		return Time{}
	}
	return Time{time.UnixMilli(t.UnixMilli()).UTC()}
}

// Plus returns the time d later.
func (t Time) Plus(d time.Duration) Time { return At(t.Add(d)) }

// Value implements [driver.Valuer].
func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return int64(0), nil
	}
	return t.UnixMilli(), nil
}

// Scan implements [database/sql.Scanner].
func (t *Time) Scan(column any) error {
	millis, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a time must be stored as an integer, not %T", column)
	}
	*t = Time{}
	if millis != 0 {
		*t = At(time.UnixMilli(millis))
	}
	return nil
}

// JSON is a JSON value kept as its text, byte for byte. Empty is null.
type JSON string

// MarshalJSON implements [json.Marshaler]. Text that is not JSON after all, as a
// model may write, becomes a string.
func (j JSON) MarshalJSON() ([]byte, error) {
	switch text := []byte(j); {
	case j == "":
		return []byte("null"), nil
	case json.Valid(text):
		return text, nil
	default:
		return json.Marshal(string(j))
	}
}

// UnmarshalJSON implements [json.Unmarshaler].
func (j *JSON) UnmarshalJSON(text []byte) error {
	if *j = JSON(text); *j == "null" {
		*j = ""
	}
	return nil
}

// Slice is a list stored in one text column, as JSON. An empty one is stored as "".
type Slice[T any] []T

// Value implements [driver.Valuer].
func (s Slice[T]) Value() (driver.Value, error) {
	if len(s) == 0 {
		return "", nil
	}
	text, err := json.Marshal([]T(s))
	return string(text), err
}

// Scan implements [database/sql.Scanner].
func (s *Slice[T]) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a list must be stored as text, not %T", column)
	}
	*s = Slice[T]{}
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), s)
}

// CheckDay accepts a day as it is stored, such as 2027-01-31, or none.
func CheckDay(day string) error {
	if _, err := time.Parse(time.DateOnly, day); err != nil && day != "" {
		return Errorf(ErrInvalid, "%q is not a day written like 2027-01-31", day)
	}
	return nil
}
