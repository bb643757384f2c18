// Package trace sends ended runs to an OpenTelemetry receiver. It builds them from their
// stored transcripts, so a run never waits for it, and an outage or a restart loses nothing.
package trace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"office/internal/config"
	"office/internal/outbound"
	"office/internal/pace"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
)

const (
	interval    = time.Second
	maxBackoff  = 5 * time.Minute
	lastChance  = 2 * time.Second // to send what is left when the office stops
	runsAtOnce  = 100
	spansAtOnce = 25 // keeps a request to about a megabyte
)

// errRejected is a request that the receiver would refuse however often it came.
var errRejected = errors.New("the receiver rejects this trace")

// Exporter sends traces. One node should run it at a time: see [store.DB.WhileLeading].
type Exporter struct {
	db      *store.DB
	cfg     config.Source
	version string
	client  *http.Client
}

// New returns an exporter. It reads no OTEL_* variable, so that traces and keys go only
// to the address that the owner wrote.
func New(db *store.DB, cfg config.Source, version string) *Exporter {
	return &Exporter{db: db, cfg: cfg, version: version, client: outbound.Client(30 * time.Second)}
}

// Serve sends each run soon after it ends, until ctx does. It calls failed each time that it cannot.
func (e *Exporter) Serve(ctx context.Context, failed func(error)) {
	var (
		tried         *config.Config
		backoff, wait time.Duration
	)
	for pace.Tick(ctx, interval) {
		cfg := e.cfg()
		if wait -= interval; wait > 0 && cfg == tried { // an edit may have mended it
			continue
		}
		if err := e.flush(ctx, cfg); err == nil {
			backoff = 0
		} else if ctx.Err() == nil {
			backoff = min(max(2*backoff, interval), maxBackoff)
			failed(errors.New(cfg.Redact(err.Error())))
		}
		tried, wait = cfg, backoff
	}
	if backoff == 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
		defer cancel()
		_ = e.flush(ctx, e.cfg()) // the next start sends the rest
	}
}

// flush sends every run that has ended since it was last sent.
func (e *Exporter) flush(ctx context.Context, cfg *config.Config) error {
	for cfg.Tracing != nil {
		due, err := run.Untraced(ctx, e.db, runsAtOnce)
		for _, id := range due {
			if err := e.export(ctx, cfg, id); err != nil {
				return err
			}
		}
		if len(due) < runsAtOnce {
			return err
		}
	}
	return nil
}

func (e *Exporter) export(ctx context.Context, cfg *config.Config, id int64) error {
	transcript, err := run.Read(ctx, e.db, id)
	if err != nil || !transcript.Run.Status.Ended() {
		return err
	}
	goal, err := run.Get(ctx, e.db, transcript.Run.Goal)
	if errors.Is(err, store.ErrNotFound) {
		goal = transcript.Run
	} else if err != nil {
		return err
	}
	for spans := range slices.Chunk(builder{transcript, cfg, goal}.spans(), spansAtOnce) {
		if err := e.post(ctx, cfg, encode(e.version, spans)); errors.Is(err, errRejected) {
			e.db.Log().Warn("part of a trace was dropped", "run", id, "error", err)
		} else if err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx) // it has been sent
	return e.db.Write(ctx, func(tx *store.Tx) error { return transcript.MarkTraced(ctx, tx) })
}

func (e *Exporter) post(ctx context.Context, cfg *config.Config, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, cfg.Tracing.Endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	for name, value := range cfg.Tracing.Headers {
		request.Header.Set(name, string(value))
	}
	response, err := e.client.Do(request)
	if err != nil {
		return fmt.Errorf("%s cannot be reached: %w", request.URL.Host, outbound.WithoutURL(err))
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status is enough to go on
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	err = fmt.Errorf("%s answered %d: %s", request.URL.Host, response.StatusCode,
		cmp.Or(text.Line(cfg.Redact(string(said)), 200), http.StatusText(response.StatusCode)))
	if slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, response.StatusCode) {
		return fmt.Errorf("%w: %w", errRejected, err)
	}
	return err
}
