package pace_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"office/internal/pace"
)

func TestEveryKeepsToTheClockAndComplainsOncePerOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		midnight, down := time.Now(), errors.New("down")
		time.Sleep(300 * time.Millisecond)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		outcomes := []error{down, down, nil, down, down}
		var rounds []time.Duration
		var complaints int
		pace.Every(ctx, time.Second, func(context.Context) error {
			if rounds = append(rounds, time.Since(midnight)); len(rounds) == len(outcomes) {
				stop()
			}
			return outcomes[len(rounds)-1]
		}, func(error) { complaints++ })
		assert.Equal(t, []time.Duration{300 * time.Millisecond, time.Second, 2 * time.Second, 3 * time.Second, 4 * time.Second}, rounds)
		assert.Equal(t, 2, complaints)
	})
}
