// Package gate decides every tool call, and is the only code that makes one.
//
// A call becomes an [Action] in the transaction that records the model's turn. One
// that may act outside is claimed, then made, then recorded, each step on disk
// before the next. A claim with no record is unknown, and only the owner repeats it.
package gate

import (
	"context"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/memory"
	"office/internal/store"
	"office/internal/tool"
)

// Gate judges calls by the configuration in force at that moment.
type Gate struct {
	db      *store.DB
	config  config.Source
	tools   tool.Provider
	library *memory.Library // keeps results that are too long to show
	schemas schemas
}

// New returns a gate in front of tools.
func New(db *store.DB, source config.Source, tools tool.Provider, library *memory.Library) *Gate {
	return &Gate{db: db, config: source, tools: tools, library: library}
}

// Offer returns what a model is told of one of its agent's tools. It may have to
// start a server.
func (g *Gate) Offer(ctx context.Context, agent, name string) (llm.Tool, error) {
	t, err := g.tools.Tool(ctx, agent, name)
	return t.Tool, err
}

// InErrors names the outside text that a tool's errors may hold, as they can quote its server.
func (g *Gate) InErrors(name string) (outside string) {
	if connection, _, remote := config.SplitTool(name); remote && !g.config().Connections[connection].Trusted {
		return connection
	}
	return ""
}

const pauseSetting = "paused"

// Paused reports whether the owner has stopped the office. While it is paused no
// action starts, and no model call.
func Paused(ctx context.Context, q store.Querier) (bool, error) {
	value, err := q.Setting(ctx, pauseSetting)
	return value != "" || err != nil, err
}

// Pause stops the office.
func Pause(ctx context.Context, tx *store.Tx) error {
	tx.Publish(store.Event{Kind: store.OfficeEvent, Status: "paused"})
	return tx.Set(ctx, pauseSetting, "yes")
}

// Resume ends a pause, and starts the actions that it held back.
func Resume(ctx context.Context, tx *store.Tx) error {
	tx.Publish(store.Event{Kind: store.OfficeEvent, Status: "resumed"})
	if err := tx.Set(ctx, pauseSetting, ""); err != nil {
		return err
	}
	return each(ctx, tx, func(a *Action) error { return a.enqueue(ctx, tx) }, `stage = 'ready'`)
}
