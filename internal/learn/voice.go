package learn

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/config"
	"office/internal/memory"
	"office/internal/store"
)

const (
	voiceSetting = "learn:voice"

	// maxStudied is how many of the latest corrections one proposal rests on.
	maxStudied = 12

	voiceTitle = "Propose additions to " + memory.VoicePath
	voiceTask  = "Below is how the owner has lately corrected the team's work. Write at most five short rules about tone, wording " +
		"and format that would have spared them those corrections, one on each line, each starting with \"- \". Leave out what " +
		memory.VoicePath + " already says, and any name, address or price. Reply with the rules alone, or with " + noRules +
		" if there are none. Once the owner accepts them, they are added to that file, which every agent reads."
	noRules = "NONE"
)

// studied is how far the proposals have got.
type studied struct {
	Through int64      // the last example
	At      store.Time // of the last proposal
}

// ProposeVoice gives the chief a card to propose additions to the voice, if there are
// new corrections and a week has passed since the last card, or the first correction.
// Otherwise it writes nothing.
func ProposeVoice(ctx context.Context, db *store.DB, cfg *config.Config) error {
	if _, due, err := voiceDue(ctx, db, db.Now()); !due {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		last, due, err := voiceDue(ctx, tx, tx.Now())
		if !due {
			return err
		}
		examples, err := store.All[Example](ctx, tx, `SELECT * FROM examples WHERE id > $1 AND kind <> 'accepted' ORDER BY id DESC LIMIT $2`, last.Through, lookBack)
		if err != nil {
			return err
		}
		mark, _ := json.Marshal(studied{Through: examples[0].ID, At: tx.Now()}) // a number and a time
		if err := tx.Set(ctx, voiceSetting, string(mark)); err != nil {
			return err
		}
		return addVoiceCard(ctx, tx, cfg, examples)
	})
}

func voiceDue(ctx context.Context, q store.Querier, now store.Time) (last studied, due bool, err error) {
	setting, err := q.Setting(ctx, voiceSetting)
	if err == nil && setting != "" {
		err = json.Unmarshal([]byte(setting), &last)
	}
	if err != nil || now.Sub(last.At.Time) < week {
		return last, false, err
	}
	var first store.Time
	err = q.Get(ctx, &first, `SELECT created_at FROM examples WHERE id > $1 AND kind <> 'accepted' ORDER BY id LIMIT 1`, last.Through)
	if errors.Is(err, store.ErrNotFound) {
		return last, false, nil
	}
	return last, err == nil && (last.Through > 0 || now.Sub(first.Time) >= week), err
}

func addVoiceCard(ctx context.Context, tx *store.Tx, cfg *config.Config, examples []Example) error {
	model := cfg.ModelOf(cfg.Chief)
	room := model.Context - model.MaxOutput // in bytes, about a third of the prompt
	var lessons []string
	for _, example := range examples {
		if lesson := example.lesson(false); lesson != "" && len(lesson) < room && len(lessons) < maxStudied && !slices.Contains(lessons, lesson) {
			lessons, room = append(lessons, lesson), room-len(lesson)
		}
	}
	if len(lessons) == 0 {
		return nil
	}
	_, err := board.Create(ctx, tx, board.Plan{
		Drafts:    []board.Draft{{Title: voiceTitle, Assignee: cfg.Chief, Priority: "P3", Context: voiceTask + "\n\n" + strings.Join(lessons, "\n")}},
		Assignees: []string{cfg.Chief}, Author: config.Office, AppendsTo: memory.VoicePath,
	})
	return err
}

// ProposesNothing reports whether a result says that there is nothing to add.
func ProposesNothing(result string) bool {
	return strings.EqualFold(strings.Trim(result, "-*. \n"), noRules)
}
