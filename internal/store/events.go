package store

import (
	"context"
	"slices"
	"sync"
)

// Event says that something changed. Events are for showing progress and waking
// readers. They are not stored, and a slow reader misses some, so the rows remain
// the truth.
type Event struct {
	Kind   EventKind `json:"kind"`
	ID     int64     `json:"id,omitempty"`
	Goal   int64     `json:"goal_id,omitempty"`
	Agent  string    `json:"agent,omitempty"`
	Status string    `json:"status,omitempty"`
	Text   string    `json:"text,omitempty"` // one short line; for TextEvent, the next piece
}

// EventKind says what an Event's ID refers to.
type EventKind string

// The kinds of event.
const (
	RunEvent      EventKind = "run"
	TextEvent     EventKind = "text" // part of a reply, as a run's model writes it
	ActionEvent   EventKind = "action"
	ApprovalEvent EventKind = "approval"
	CardEvent     EventKind = "card"
	CommentEvent  EventKind = "comment" // the ID is its card's
	QuestionEvent EventKind = "question"
	NoticeEvent   EventKind = "notice"
	DocumentEvent EventKind = "document"
	TrialEvent    EventKind = "trial"    // the progress of an evaluation or a rehearsal
	DownloadEvent EventKind = "download" // the progress of a model's download
	OfficeEvent   EventKind = "office"   // paused, resumed or reconfigured
)

const eventBacklog = 256

type bus struct {
	mu      sync.Mutex
	readers map[chan Event][]EventKind
}

// Publish sends an event if the write commits.
func (tx *Tx) Publish(event Event) { tx.PublishNew(&event.ID, event) }

// PublishNew is [Tx.Publish] for an event about a row whose id comes by [Tx.Later].
func (tx *Tx) PublishNew(id *int64, event Event) { tx.events = append(tx.events, newEvent{event, id}) }

type newEvent struct {
	Event
	id *int64
}

// finalEvents returns the transaction's events, once their ids have come.
func (tx *Tx) finalEvents() []Event {
	events := make([]Event, len(tx.events))
	for i, event := range tx.events {
		event.ID = *event.id
		events[i] = event.Event
	}
	return events
}

// Publish sends events to this node's subscribers now.
func (db *DB) Publish(events ...Event) {
	db.events.mu.Lock()
	defer db.events.mu.Unlock()
	for reader, kinds := range db.events.readers {
		for _, event := range events {
			if len(kinds) > 0 && !slices.Contains(kinds, event.Kind) {
				continue
			}
			select {
			case reader <- event:
			default:
			}
		}
	}
}

// Subscribe returns the events from now on: those of the given kinds, or else all.
// The channel closes when ctx ends.
func (db *DB) Subscribe(ctx context.Context, kinds ...EventKind) <-chan Event {
	b, reader := &db.events, make(chan Event, eventBacklog)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.readers == nil {
		b.readers = map[chan Event][]EventKind{}
	}
	b.readers[reader] = kinds
	context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.readers, reader)
		close(reader)
	})
	return reader
}
