package desk

import (
	"context"
	"time"

	"office/internal/store"
)

// Download is the latest pull of a model by this node.
type Download struct {
	PullProgress
	Model   string
	Running bool
	Problem string
}

// downloads is one pull at a time.
type downloads struct {
	background
	latest Download
}

// Download returns how the latest pull stands.
func (d *Desk) Download() Download {
	d.downloads.mu.Lock()
	defer d.downloads.mu.Unlock()
	return d.downloads.latest
}

// PullModel starts to download the default model, and returns. [Desk.Close] stops it.
func (d *Desk) PullModel(ctx context.Context) error {
	model, err := d.ollamaModel()
	all := &d.downloads
	all.mu.Lock()
	defer all.mu.Unlock()
	if err != nil || all.latest.Running {
		return err
	}
	all.latest = Download{Model: model.Model, Running: true}
	var published time.Time
	report := func(now Download) {
		all.mu.Lock()
		defer all.mu.Unlock()
		now.Model = model.Model
		if all.latest = now; !now.Running || time.Since(published) > time.Second/2 {
			published = time.Now()
			d.parts.DB.Publish(store.Event{Kind: store.DownloadEvent})
		}
	}
	all.start(ctx, func(ctx context.Context) {
		var ended Download
		if err := d.parts.Host.Pull(ctx, model, func(p PullProgress) { report(Download{PullProgress: p, Running: true}) }); err != nil {
			ended.Problem = d.Config().Redact(err.Error())
		}
		report(ended)
	})
	return nil
}
