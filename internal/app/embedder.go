package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/llm/ollama"
	"office/internal/llm/openai"
	"office/internal/run"
	"office/internal/store"
)

// embedderPayer stands in the books where an agent's name would. No agent can have it.
const embedderPayer = "(search)"

// embedder holds the calls that search makes to the rules of every model call: none
// while the office is paused, none that does not fit the budget, and none with a secret.
type embedder struct {
	client llm.Embedder
	model  config.Model
	db     *store.DB
	config config.Source
	ledger *budget.Ledger
}

func newEmbedder(db *store.DB, source config.Source, ledger *budget.Ledger, model config.Model) embedder {
	e := embedder{client: openai.New(model), model: model, db: db, config: source, ledger: ledger}
	if model.Provider == config.Ollama {
		e.client = ollama.New(model)
	}
	e.model.MaxOutput = 0 // there is no reply to pay for
	return e
}

func (e embedder) Embed(ctx context.Context, texts []string) ([][]float32, int, error) {
	if paused, err := gate.Paused(ctx, e.db); paused {
		return nil, 0, cmp.Or(err, run.ErrPaused)
	}
	texts, size := slices.Clone(texts), 0
	for i, text := range texts {
		texts[i] = e.config().Redact(text)
		size += len(texts[i])
	}
	if budget.WorstCase(e.model, size) == 0 { // so that a search needs no write
		return e.client.Embed(ctx, texts)
	}
	reservation, err := e.ledger.Hold(ctx, budget.Call{Agent: embedderPayer, Model: e.model}, size, nil)
	if err != nil {
		return nil, 0, err
	}
	vectors, tokens, failure := e.client.Embed(ctx, texts)
	ctx = context.WithoutCancel(ctx)
	err = e.db.Write(ctx, func(tx *store.Tx) error {
		if refusal, ok := errors.AsType[*llm.Error](failure); ok && !refusal.MaybeBilled && tokens == 0 {
			return e.ledger.Release(ctx, tx, reservation)
		}
		// Where the server gives no count, a token for each byte is the most that it can bill.
		_, err := e.ledger.Settle(ctx, tx, reservation, llm.Usage{Input: cmp.Or(tokens, size)})
		return err
	})
	return vectors, tokens, errors.Join(failure, err)
}
