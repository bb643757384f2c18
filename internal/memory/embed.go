package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"office/internal/llm"
	"office/internal/pace"
	"office/internal/store"
	"office/internal/text"
)

// embedBatch is small, so that a search's query never queues long behind it.
const embedBatch = 16

// vectorsPerWrite is smaller still: Postgres can take 20 ms to index one, and an approval would wait.
const vectorsPerWrite = 4

// embed returns vectors of length 1. A text that is too long for the model is embedded
// by its start, which keywords make up for.
func embed(ctx context.Context, client llm.Embedder, texts []string) ([][]float32, error) {
	const shortest = 64
	vectors, _, err := client.Embed(ctx, texts)
	failure, _ := errors.AsType[*llm.Error](err)
	switch tooLong := failure != nil && failure.Fault == llm.TooLong; {
	case tooLong && len(texts) > 1:
		vectors = nil
		for one := range slices.Chunk(texts, 1) {
			vector, err := embed(ctx, client, one)
			if err != nil {
				return nil, err
			}
			vectors = append(vectors, vector...)
		}
	case tooLong && len(texts[0]) > shortest:
		return embed(ctx, client, []string{text.Head(texts[0], len(texts[0])*2/3)})
	case failure != nil:
		return nil, fmt.Errorf("the embedder failed: %w", err)
	case err != nil:
		return nil, err
	}
	for _, vector := range vectors {
		normalize(vector)
	}
	return vectors, nil
}

// probe returns the embedder's dimension, if it answers at all.
func probe(ctx context.Context, client llm.Embedder) (int, error) {
	vectors, err := embed(ctx, client, []string{"office"})
	if err != nil {
		return 0, err
	}
	return len(vectors[0]), nil
}

// embedSingly gives no vector for a text that the embedder keeps refusing while it
// answers for others, since that one would hold up all that come after it.
func embedSingly(ctx context.Context, client llm.Embedder, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range texts {
		one, err := embed(ctx, client, texts[i:i+1])
		if refused(err) {
			if _, err := probe(ctx, client); err != nil {
				return nil, err
			}
			if one, err = embed(ctx, client, texts[i:i+1]); refused(err) {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		vectors[i] = one[0]
	}
	return vectors, nil
}

// refused reports whether the embedder itself failed, and did not just ask for patience.
func refused(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.RetryAfter == 0
}

func normalize(vector []float32) {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	length := cmp.Or(math.Sqrt(squares), 1)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
}

// keepEmbedding gives every chunk a vector, until ctx ends.
func (l *Library) keepEmbedding(ctx context.Context) {
	for wait := time.Duration(0); pace.Tick(ctx, wait); {
		more, err := l.embedNext(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			if wait <= tick {
				l.db.Log().Warn("search is by keywords only", "error", err)
			}
			wait = min(2*max(wait, tick), embedderRest/2)
		case more:
			wait = 0
		default:
			wait = tick
		}
	}
}

// embedNext embeds one batch, and reports whether there may be more. After trouble it
// asks the embedder even with nothing to embed: unlike a search, it can wait for a
// model to load.
func (l *Library) embedNext(ctx context.Context) (more bool, err error) {
	model := l.cfg().Embedder
	if model == nil {
		return false, nil
	}
	client, trouble := l.client(*model)
	defer func() {
		if more || err != nil {
			l.meaning.report(err)
		}
	}()
	s, err := currentSpace(ctx, l.db)
	if err != nil {
		return false, err
	}
	var chunks []struct {
		ID          int64
		Position    int
		Title, Text string
	}
	err = l.db.Select(ctx, &chunks, `SELECT c.id, c.position, v.title, c.text FROM`+currentVersions+`JOIN
		(SELECT * FROM search_chunks WHERE id > $1 ORDER BY id LIMIT $2) c ON c.document_id = d.id ORDER BY c.id`, s.EmbeddedTo, embedBatch)
	switch {
	case err != nil:
		return false, err
	case s.Embedder != spaceName(*model), len(chunks) == 0 && trouble != nil:
		dimensions, err := probe(ctx, client)
		if err != nil {
			return false, err
		}
		return true, l.adopt(ctx, s, spaceName(*model), dimensions)
	case len(chunks) == 0:
		return false, nil
	}
	ids, texts := make([]int64, len(chunks)), make([]string, len(chunks))
	for i, c := range chunks {
		if ids[i], texts[i] = c.ID, c.Text; !strings.Contains(c.Text, c.Title) {
			texts[i] = c.Title + "\n\n" + c.Text
		}
	}
	vectors, err := embed(ctx, client, texts)
	if refused(err) && trouble != nil {
		vectors, err = embedSingly(ctx, client, texts)
	}
	if err != nil {
		return false, err
	}
	for i, vector := range vectors {
		if vector == nil {
			l.db.Log().Warn("the embedder refuses a passage, so only keywords find it", "document", chunks[i].Title, "offset", chunks[i].Position)
		} else if len(vector) != s.Dimensions {
			return true, l.adopt(ctx, s, s.Embedder, len(vector))
		}
	}
	for from := 0; from < len(ids) && err == nil; from += vectorsPerWrite {
		to := min(from+vectorsPerWrite, len(ids))
		err = l.db.Write(ctx, func(tx *store.Tx) error { return l.addVectors(ctx, tx, s, ids[from:to], vectors[from:to]) })
		s.EmbeddedTo = ids[to-1]
	}
	return true, err
}

// adopt starts an empty space for an embedder, unless s is its own.
func (l *Library) adopt(ctx context.Context, s space, embedder string, dimensions int) error {
	if s.Embedder == embedder && s.Dimensions == dimensions {
		return nil
	}
	return l.db.Write(ctx, func(tx *store.Tx) error {
		for _, statement := range []string{`DROP TABLE IF EXISTS search_vectors`, `DELETE FROM search_space`} {
			if err := tx.Exec(ctx, statement); err != nil {
				return err
			}
		}
		if err := l.vectors().create(ctx, tx, dimensions); err != nil {
			return err
		}
		return tx.Exec(ctx, `INSERT INTO search_space (embedder, dimensions, embedded_to) VALUES ($1, $2, 0)`, embedder, dimensions)
	})
}

// addVectors does nothing if s has moved on while the embedder worked.
func (l *Library) addVectors(ctx context.Context, tx *store.Tx, s space, chunks []int64, vectors [][]float32) error {
	ours, err := tx.Changes(ctx, `UPDATE search_space SET embedded_to = $1 WHERE id = $2 AND embedded_to = $3`, chunks[len(chunks)-1], s.ID, s.EmbeddedTo)
	for i := 0; i < len(chunks) && ours && err == nil; i++ {
		if vectors[i] != nil {
			err = l.vectors().add(ctx, tx, chunks[i], vectors[i])
		}
	}
	return err
}
