package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
)

const eventChannel = "office_events"

type relayedEvent struct {
	Node  string
	Event Event
}

// tellPeers passes a transaction's events to the other nodes, if there are any.
func (tx *Tx) tellPeers(ctx context.Context) error {
	if tx.db.Nodes() == 1 {
		return nil
	}
	if err := tx.Await(ctx); err != nil {
		return err
	}
	const maxText = 1000 // a notification holds 8,000 bytes, and JSON can grow text sixfold
	for _, event := range tx.finalEvents() {
		event.Text = event.Text[:min(len(event.Text), maxText)]
		payload, err := json.Marshal(relayedEvent{tx.db.Node(), event})
		if err != nil {
			return err
		}
		if err := tx.Queue(ctx, `SELECT pg_notify($1, $2)`, eventChannel, string(payload)); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) hearPeers(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, db.options.URL)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+eventChannel); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		var relayed relayedEvent
		if json.Unmarshal([]byte(notification.Payload), &relayed) == nil && relayed.Node != db.Node() {
			db.Publish(relayed.Event)
		}
	}
}
