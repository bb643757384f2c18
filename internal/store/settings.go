package store

import (
	"context"
	"sync"
	"time"
)

const selectSetting = `SELECT COALESCE((SELECT value FROM settings WHERE name = $1), '')`

// Setting implements [Querier].
func (r reader) Setting(ctx context.Context, name string) (value string, err error) {
	err = r.Get(ctx, &value, selectSetting, name)
	return value, err
}

// Setting implements [Querier]. The writes that share a commit read each setting once,
// until one of them sets any.
func (tx *Tx) Setting(ctx context.Context, name string) (value string, err error) {
	value, known := tx.settings[name]
	if !known {
		if value, err = tx.reader.Setting(ctx, name); err == nil && tx.settings != nil {
			tx.settings[name] = value
		}
	}
	return value, err
}

// Set stores a small value that needs no table of its own, such as a poller's cursor.
// An empty one is no value.
func (tx *Tx) Set(ctx context.Context, name, value string) error {
	tx.settings = nil // this write may yet be undone
	tx.OnCommit(tx.db.recent.forget)
	if value == "" {
		return tx.Exec(ctx, `DELETE FROM settings WHERE name = $1`, name)
	}
	return tx.Exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// moment is how long a setting that another node has changed can go unnoticed by [DB.Recent].
const moment = 20 * time.Millisecond

// recentSetting is the setting that was last read through [DB.Recent].
type recentSetting struct {
	mu          sync.Mutex
	name, value string
	at          time.Time // just before it was read
	changed     time.Time // when this node last changed any setting
}

func (r *recentSetting) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed = time.Now()
}

// Recent returns the database for reading a setting that is asked for all the time.
// It sees this node's changes at once, and another node's after a moment.
func (db *DB) Recent() Querier { return recentReader{db} }

type recentReader struct{ *DB }

func (db recentReader) Setting(ctx context.Context, name string) (string, error) {
	r, now := &db.recent, time.Now()
	r.mu.Lock()
	value, fresh := r.value, r.name == name && r.at.After(r.changed) && now.Sub(r.at) < moment
	r.mu.Unlock()
	if fresh {
		return value, nil
	}
	value, err := db.DB.Setting(ctx, name)
	if err == nil {
		r.mu.Lock()
		r.name, r.value, r.at = name, value, now
		r.mu.Unlock()
	}
	return value, err
}
