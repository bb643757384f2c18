package memory

import (
	"context"
	"errors"
	"sync"
	"time"

	"office/internal/pace"
)

const (
	tick = time.Second

	// idleRest is how many times as long as a scan took the next one waits, when
	// nobody has asked for it.
	idleRest = 1000
)

// Serve does the background work until ctx ends: the mirror, watched folders and
// embedding. Without it, only vectors and watched folders fall behind.
func (l *Library) Serve(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { l.db.WhileLeading(ctx, l.keepEmbedding) })
	work.Go(func() { l.db.WhileLeading(ctx, l.keepWatching) })
	l.keepMirroring(ctx)
	work.Wait()
}

func (l *Library) keepMirroring(ctx context.Context) {
	l.survey.use(openFeed())
	defer l.survey.use(nil)

	// The first scan covers the versions up to here. If this fails, follow covers them again.
	var followed int64
	_ = l.db.Get(ctx, &followed, `SELECT coalesce(max(id), 0) FROM document_versions`)
	pace.Every(ctx, tick, func(ctx context.Context) (err error) {
		looked := l.look(ctx, func(last scan) bool { return time.Since(last.at) > idleRest*last.took })
		followed, err = l.follow(ctx, followed)
		return errors.Join(looked, err, l.finishIndex(ctx))
	}, func(err error) { l.db.Log().Warn("the folder or the search index is falling behind", "error", err) })
}

// Close puts the last files written on record, so that one which the owner deletes or
// reverts while the office is down counts as their change.
func (l *Library) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), tick)
	defer cancel()
	if err := l.settle(ctx, l.mirror.unrecorded()); err != nil {
		l.db.Log().Debug("the last files written are not on record", "error", err)
	}
}

// use replaces the feed, after which every folder needs a scan.
func (s *survey) use(f *feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feed != nil {
		s.feed.close()
	}
	s.feed = f
	clear(s.scans)
}
