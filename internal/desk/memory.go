package desk

import (
	"context"

	"office/internal/config"
	"office/internal/memory"
	"office/internal/store"
)

// Memory is what the owner may do with the library as it is. See [memory.Library].
type Memory interface {
	Get(ctx context.Context, path string) (memory.Document, error)
	List(ctx context.Context, which memory.Listing, page store.Page) ([]memory.Document, error)
	Edit(ctx context.Context, path, content string, from int) (memory.Document, error)
	Delete(ctx context.Context, path string, from int) (memory.Document, error)
	Vouch(ctx context.Context, path string, from int) (memory.Document, error)
	History(ctx context.Context, path string, page store.Page) ([]memory.Document, error)
	Version(ctx context.Context, path string, version int) (memory.Document, error)
	Undo(ctx context.Context, path string, to int) (memory.Document, error)
	Note(ctx context.Context, note string) (memory.Document, error)
	AddPaths(ctx context.Context, paths []string, options memory.AddOptions, progress func(memory.Added)) error

	Decisions(ctx context.Context, business string, page store.Page) ([]memory.Decision, error)
	Meetings(ctx context.Context, business string, page store.Page) ([]memory.Meeting, error)
	TeamContext(ctx context.Context, category memory.Category, business string, page store.Page) ([]memory.TeamNote, error)
}

// Memory returns the library.
func (d *Desk) Memory() Memory { return d.parts.Library }

// Search finds documents.
func (d *Desk) Search(ctx context.Context, query memory.Query) (memory.Results, error) {
	return d.parts.Library.Search(ctx, query)
}

// AddFiles adds files to the library. A bad one fails alone.
func (d *Desk) AddFiles(ctx context.Context, files []memory.File, options memory.AddOptions) ([]memory.Added, error) {
	return d.parts.Library.Add(ctx, files, options)
}

// NewDecision is a decision that the owner records.
type NewDecision struct {
	Title       string   `json:"title"`
	Options     []string `json:"options,omitempty"`
	Choice      string   `json:"choice"`
	Rationale   string   `json:"rationale"`
	Reverses    int64    `json:"reverses,omitempty" doc:"An earlier decision."`
	WhyReversed string   `json:"why_reversed,omitempty"`
	Business    string   `json:"business,omitempty"`
}

// RecordDecision records a decision of the owner's.
func (d *Desk) RecordDecision(ctx context.Context, n NewDecision) (memory.Decision, error) {
	return write(ctx, d, func(tx *store.Tx) (memory.Decision, error) {
		return d.parts.Library.RecordDecision(ctx, tx, memory.Decision{
			Title: n.Title, Options: n.Options, Choice: n.Choice, Rationale: n.Rationale,
			Reverses: n.Reverses, WhyReversed: n.WhyReversed, Business: n.Business, Author: config.Owner,
		})
	})
}
