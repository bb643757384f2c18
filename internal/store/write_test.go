package store_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/store"
	"office/internal/store/storetest"
)

var errUnmet, errRefused = errors.New("unmet"), errors.New("refused")

// slots is what the table of that name should hold: who has taken each slot.
type slots map[int]int64

// trial is one random write, which does to a model whatever it does to the table.
type trial struct {
	id        int64
	want      error
	committed bool
}

func (w *trial) change(ctx context.Context, t *testing.T, tx *store.Tx, random *rand.Rand, model slots) error {
	tx.OnCommit(func() { w.committed = true })
	for range 1 + random.IntN(4) {
		var err error
		slot := random.IntN(4)
		holder, taken := model[slot]
		switch random.IntN(12) {
		case 0, 1, 2:
			err = tx.Require(ctx, errUnmet, `SELECT TRUE FROM slots WHERE slot = $1`, slot)
			if !taken {
				w.want = errUnmet
			}
		case 3, 4:
			err = tx.Queue(ctx, `DELETE FROM slots WHERE slot = $1`, slot)
			delete(model, slot)
		case 5, 6, 7, 8: // this fails on top of a write that is yet to be undone, and must be sent again
			if !taken {
				err = tx.Queue(ctx, `INSERT INTO slots (slot, holder) VALUES ($1, $2)`, slot, w.id)
				model[slot] = w.id
			}
		case 9:
			var got int64
			err = errors.Join(tx.Later(ctx, &got, `SELECT holder FROM slots WHERE slot = $1`, slot), tx.Await(ctx))
			assert.Equal(t, holder, got, "write %d read slot %d", w.id, slot)
		case 10:
			if taken {
				w.want = store.ErrUnavailable
				return tx.Exec(ctx, `INSERT INTO slots (slot, holder) VALUES ($1, $2)`, slot, w.id)
			}
		default:
			w.want = errRefused
			return errRefused
		}
		assert.NoError(t, err, "write %d", w.id)
	}
	return nil
}

func TestWritesThatShareACommitActAsIfEachHadItsOwn(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		storetest.Write(t, db, func(tx *store.Tx) error {
			return tx.Exec(ctx, `CREATE TABLE slots (slot BIGINT PRIMARY KEY, holder BIGINT NOT NULL)`)
		})
		// Writes run one at a time, so these need no lock, and the seed fixes their order.
		random, model, count := rand.New(rand.NewPCG(2027, 1)), slots{}, int64(0)
		var writers sync.WaitGroup
		for range 20 {
			writers.Go(func() {
				for range 100 {
					var w trial
					err := db.Write(ctx, func(tx *store.Tx) error {
						count++
						w.id = count
						changed := maps.Clone(model)
						err := w.change(ctx, t, tx, random, changed)
						if w.want == nil {
							model = changed
						}
						return err
					})
					assert.ErrorIs(t, err, w.want, "write %d", w.id)
					assert.Equal(t, w.want == nil, w.committed, "the hook of write %d", w.id)
				}
			})
		}
		writers.Wait()
		rows, err := store.All[struct{ Slot, Holder int64 }](ctx, db, `SELECT slot, holder FROM slots`)
		require.NoError(t, err)
		stored := slots{}
		for _, row := range rows {
			stored[int(row.Slot)] = row.Holder
		}
		assert.Equal(t, model, stored)
	})
}
