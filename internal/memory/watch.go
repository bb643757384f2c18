package memory

import (
	"context"
	"time"

	"office/internal/config"
	"office/internal/pace"
)

// watchRest is how many times as long as a look at a watched folder took the next one waits.
const watchRest = 300

// watched is what is remembered of a watched folder between looks.
type watched struct {
	next   time.Time
	failed map[string]string // the stamps of bad files, so that each is read and reported once
}

// keepWatching adds the files of the watched folders as they appear or change. It
// polls, because such folders are often on shared or synced disks that report nothing.
func (l *Library) keepWatching(ctx context.Context) {
	folders := map[config.Watch]*watched{}
	for ; ctx.Err() == nil; pace.Tick(ctx, tick) {
		previous := folders
		folders = map[config.Watch]*watched{}
		for _, watch := range l.cfg().Watch {
			w := previous[watch]
			if w == nil {
				w = &watched{}
			}
			if folders[watch] = w; time.Now().After(w.next) {
				l.addWatched(ctx, watch, w)
			}
		}
	}
}

func (l *Library) addWatched(ctx context.Context, watch config.Watch, w *watched) {
	began, busy := time.Now(), false
	failed, pending := map[string]string{}, map[string]string{}
	due := func(yield func(input) bool) {
		for in := range l.inputs([]string{watch.Path}) {
			if in.failure != nil {
				in.stamp = in.failure.Error()
			}
			switch in.stamp {
			case "": // still being written
			case w.failed[in.name]:
				failed[in.name] = in.stamp
			default:
				if pending[in.name] = in.stamp; !yield(in) {
					return
				}
			}
		}
	}
	err := l.add(ctx, due, AddOptions{Trusted: watch.Trusted, Business: watch.Business, watching: true}, func(a Added) {
		if a.Outcome == OutcomeFailed {
			failed[a.Name] = pending[a.Name]
			l.db.Log().Warn("a watched file was not added", "file", a.Name, "why", a.Error)
		}
		busy = busy || a.Outcome != OutcomeUnchanged
		delete(pending, a.Name)
	})
	switch w.failed = failed; {
	case err != nil && ctx.Err() == nil:
		w.next = time.Now().Add(time.Minute)
		l.db.Log().Warn("a watched folder was not added", "folder", watch.Path, "error", err)
	case !busy: // else the time went on reading, not on looking
		w.next = began.Add(watchRest * time.Since(began))
	}
}
