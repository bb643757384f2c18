// Package watchdog notices what is broken, and tells the owner once when it breaks and
// once when it is over. It never calls a model.
package watchdog

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"office/internal/config"
	"office/internal/outbound"
	"office/internal/pace"
	"office/internal/store"
)

const (
	roundEvery = 30 * time.Second

	// A link that is down is tried again this often, since no work may come to try it.
	retryEvery = 2 * time.Minute
	tryLimit   = time.Minute

	pingLimit = 10 * time.Second
)

// Finding is how one part of the office stands.
type Finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`

	announced bool // something else tells the owner
}

// Link is a server that the office depends on.
type Link struct {
	Name   string
	Err    error // why its last use in this process failed
	Remedy string

	// Try reaches it without acting. Its outcome shows in the next Err.
	Try func(context.Context) error
}

// Channel is somewhere that notices go.
type Channel struct {
	Name   string // as the owner knows it
	Outbox string // its name in notice.Deliver
}

// Parts are what a [Watchdog] looks at.
type Parts struct {
	DB       *store.DB
	Config   config.Source
	Problems func() error  // why the folder's edits are not in force
	Links    func() []Link // does no I/O

	// Channels returns those that a configuration turns on, whose notices must not be late.
	Channels func(*config.Config) []Channel
}

// Watchdog watches one office.
type Watchdog struct {
	parts Parts
	tried sync.Map // a link's name to the time.Time of this process's last try

	round       sync.Mutex // held for a round, and guards the rest
	pinged      time.Time
	pingFailing bool
}

// New returns a watchdog.
func New(parts Parts) *Watchdog { return &Watchdog{parts: parts} }

// Serve makes rounds until ctx ends. Only the leading node does, as two nodes that saw
// a disk or a server differently would contradict each other.
func (w *Watchdog) Serve(ctx context.Context) {
	db := w.parts.DB
	db.WhileLeading(ctx, func(ctx context.Context) {
		if pace.Sleep(ctx, roundEvery) { // what it watches has to start first
			pace.Every(ctx, roundEvery, w.Round, func(err error) { db.Log().Error("the watchdog cannot look", "error", err) })
		}
	})
}

// Round looks at everything once, tells the owner what has changed, and pings if all is well.
func (w *Watchdog) Round(ctx context.Context) error {
	w.round.Lock()
	defer w.round.Unlock()
	known, err := faults(ctx, w.parts.DB)
	if err != nil {
		return err
	}
	w.retry(ctx, known)
	findings, err := w.Check(ctx)
	if err != nil {
		return err
	}
	if len(known) == 0 && !slices.ContainsFunc(findings, func(f Finding) bool { return !f.OK }) {
		w.ping(ctx)
		return nil
	}
	return w.parts.DB.Write(ctx, func(tx *store.Tx) error { return record(ctx, tx, findings) })
}

// retry tries the links that are down, or were before a restart.
func (w *Watchdog) retry(ctx context.Context, known []Fault) {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	var tries sync.WaitGroup
	now := w.parts.DB.Now().Time
	for _, link := range w.parts.Links() {
		last, tried := w.tried.Load(link.Name)
		_, wasDown := standing(known, link.Name)
		if link.Err == nil && (tried || !wasDown) || tried && now.Sub(last.(time.Time)) < retryEvery {
			continue
		}
		tries.Go(func() {
			if err := link.Try(ctx); err == nil || ctx.Err() == nil { // a try that was cut short shows nothing
				w.tried.Store(link.Name, now)
			}
		})
	}
	tries.Wait()
}

func (w *Watchdog) ping(ctx context.Context) {
	db, settings := w.parts.DB, w.parts.Config().Watchdog
	// Half a round early is nearer to the time asked for than up to a whole one late.
	if settings.Ping == "" || db.Now().Sub(w.pinged) < settings.PingEvery-roundEvery/2 {
		return
	}
	err := fetch(ctx, string(settings.Ping))
	if err == nil {
		w.pinged = db.Now().Time
	} else if !w.pingFailing && ctx.Err() == nil {
		db.Log().Warn("the watchdog's ping failed, and will be tried again", "error", err)
	}
	w.pingFailing = err != nil
}

// fetch returns errors without the URL, which is a secret.
func fetch(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, pingLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	var answer *http.Response
	if err == nil {
		request.Close = true
		answer, err = (&http.Client{Transport: outbound.Transport}).Do(request)
	}
	if err != nil {
		return outbound.WithoutURL(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the server answered %d", answer.StatusCode)
	}
	return nil
}
