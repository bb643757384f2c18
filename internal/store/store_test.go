package store_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/store"
	"office/internal/store/storetest"
	"office/internal/testenv"
)

func TestWritesRunAloneAndFailAlone(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, options store.Options) {
		ctx, refused := t.Context(), errors.New("refused")
		nodes := []*store.DB{storetest.Open(t, options), storetest.Open(t, options)}
		var writers sync.WaitGroup
		for i := range 90 {
			writers.Go(func() {
				err := nodes[i%2].Write(ctx, func(tx *store.Tx) error {
					text, err := tx.Setting(ctx, "count")
					assert.NoError(t, err)
					count, _ := strconv.Atoi(text)
					assert.NoError(t, tx.Set(ctx, "count", strconv.Itoa(count+1)))
					if i%3 == 0 {
						tx.OnCommit(func() { t.Error("an undone write ran its hook") })
						return refused
					}
					return nil
				})
				assert.Equal(t, i%3 == 0, errors.Is(err, refused), err)
			})
		}
		writers.Wait()
		count, err := nodes[0].Setting(ctx, "count")
		require.NoError(t, err)
		assert.Equal(t, "60", count)
	})
}

func TestAnyBytesCanBeStoredAsText(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.Set(t.Context(), "odd", "a\x00b\xffc") })
		text, err := db.Setting(t.Context(), "odd")
		require.NoError(t, err)
		assert.Equal(t, "a\uFFFDb\uFFFDc", text)
	})
}

func TestJobAndEventExistOnlyIfTheWriteCommits(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, stop := context.WithCancel(t.Context())
		worked, events := make(chan int64, 2), db.Subscribe(ctx)
		store.Handle(db, func(_ context.Context, _ store.Job, args store.Advance) error {
			worked <- args.Run
			return nil
		})
		wait, err := db.Work(ctx)
		require.NoError(t, err)
		defer wait()
		defer stop()
		for run, failure := range []error{errors.New("undone"), nil} {
			assert.Equal(t, failure, db.Write(ctx, func(tx *store.Tx) error {
				tx.Publish(store.Event{ID: int64(run)})
				assert.NoError(t, tx.Enqueue(ctx, store.Advance{Run: int64(run)}))
				return failure
			}))
		}
		assert.Equal(t, int64(1), <-worked)
		assert.Equal(t, int64(1), (<-events).ID)
		assert.True(t, db.Leads())
	})
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, options store.Options) {
		storetest.Write(t, storetest.Open(t, options), func(tx *store.Tx) error {
			return tx.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
		})
		_, err := store.Open(t.Context(), options)
		require.ErrorContains(t, err, "newer office")
	})
}

func TestQueuedStatementsKeepTheirOrderAndNeverFailUnseen(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		const insert = `INSERT INTO settings (name, value) VALUES ($1, 'queued')`
		ctx, errs := t.Context(), make([]error, 60)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() {
				errs[i] = db.Write(ctx, func(tx *store.Tx) error {
					name := strconv.Itoa(i)
					if err := tx.Queue(ctx, insert, name); err != nil {
						return err
					}
					switch i % 20 {
					case 0:
						return tx.Queue(ctx, insert, name) // breaks the key
					case 1, 2, 3:
						return errors.New("refused")
					case 4, 5, 6:
						value, err := tx.Setting(ctx, name)
						assert.True(t, err != nil || value == "queued")
						return err
					}
					return nil
				})
			})
		}
		writers.Wait()
		for i, failure := range errs {
			value, err := db.Setting(ctx, strconv.Itoa(i))
			require.NoError(t, err)
			assert.Equal(t, failure == nil, value == "queued", "write %d: %v", i, failure)
			assert.False(t, i%20 <= 3 && failure == nil)
		}
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.Queue(ctx, insert, "afterwards") })
	})
}

func TestValuesAskedForLaterComeInOrder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		const count = `SELECT COUNT(*) FROM settings`
		ctx, events := t.Context(), db.Subscribe(t.Context())
		var before, after int64
		storetest.Write(t, db, func(tx *store.Tx) error {
			tx.PublishNew(&after, store.Event{Kind: store.CardEvent})
			return errors.Join(
				tx.Later(ctx, &before, count),
				tx.Queue(ctx, `INSERT INTO settings (name, value) VALUES ('a', 'b')`),
				tx.Later(ctx, &after, count),
			)
		})
		assert.Equal(t, before+1, after)
		assert.Equal(t, after, (<-events).ID)
	})
}

func TestUnmetRequirementUndoesOnlyItsOwnWrite(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, unmet := t.Context(), errors.New("unmet")
		var writers sync.WaitGroup
		for i := range 40 {
			writers.Go(func() {
				name, met := strconv.Itoa(i), i%3 != 0
				err := db.Write(ctx, func(tx *store.Tx) error {
					assert.NoError(t, tx.Require(ctx, unmet, `SELECT $1 = 'true'`, strconv.FormatBool(met)))
					return tx.Try(ctx, func() error { return tx.Set(ctx, name, "true") })
				})
				assert.Equal(t, !met, errors.Is(err, unmet), err)
				value, err := db.Setting(ctx, name)
				assert.NoError(t, err)
				assert.Equal(t, met, value == "true")
			})
		}
		writers.Wait()
	})
}

func TestRecentSettingFollowsEveryNode(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, options store.Options) {
		ctx, here, there := t.Context(), storetest.Open(t, options), storetest.Open(t, options)
		recent := func() string {
			value, err := here.Recent().Setting(ctx, "paused")
			require.NoError(t, err)
			return value
		}
		for _, value := range []string{"yes", "", "yes"} {
			storetest.Write(t, here, func(tx *store.Tx) error { return tx.Set(ctx, "paused", value) })
			assert.Equal(t, value, recent())
		}
		storetest.Write(t, there, func(tx *store.Tx) error { return tx.Set(ctx, "paused", "") })
		testenv.Until(t, "the other node's change", func() bool { return recent() == "" })
	})
}
