package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"office/internal/pace"
	"office/internal/surface/api"
	"office/internal/surface/hook"
	"office/internal/surface/mcp"
	"office/internal/surface/web"
)

// Duty is how much an open office does besides answering requests.
type Duty int

// Each duty includes the one before.
const (
	// Answering is for a command that only reads or writes records.
	Answering Duty = iota
	// Working also works runs and actions, for a command that starts some.
	Working
	// Serving also keeps the clock and talks to the outside: the office proper.
	Serving
)

const (
	sweepEvery = time.Second

	// requestGrace is how long a stopping office lets requests finish.
	requestGrace = 2 * time.Second
)

// Serve does its duty until ctx ends, and then lets the calls under way finish.
func (o *Office) Serve(ctx context.Context, listener net.Listener, duty Duty) error {
	ctx, stop := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop()

	if duty >= Working {
		context.AfterFunc(ctx, o.engine.Stop)
		wait, err := o.DB.Work(ctx)
		if err == nil {
			tasks.Go(wait)
			err = errors.Join(o.engine.Reconsider(ctx), o.state.publishURL(URL(listener)))
		}
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		defer o.state.withdrawURL()
	}
	for _, task := range o.tasks(duty) {
		tasks.Go(func() { task(ctx) })
	}
	server := &http.Server{
		Handler:           o.handler(),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // ends the event streams
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	tasks.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
		defer cancel()
		if server.Shutdown(grace) != nil {
			_ = server.Close() // the stragglers' own errors say enough
		}
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// tasks returns what runs in the background, each until its context ends.
func (o *Office) tasks(duty Duty) (tasks []func(context.Context)) {
	if duty >= Working {
		tasks = append(tasks, o.sendTraces, o.sweeping(duty))
	}
	if duty >= Serving {
		tasks = append(tasks,
			o.library.Serve,
			o.serveNotion, o.servePlanka,
			o.watchMail,
			o.Day.Watchdog.Serve,
			o.serveTelegram,
			o.sendWebhooks,
			o.keepUp, o.followBranch, o.logEvents, o.returnMemory,
		)
	}
	return tasks
}

// Sweep does once what the passing of time asks for. Every node sweeps: each duty is
// a write that finds out for itself whether it is still due.
func (o *Office) Sweep(ctx context.Context, duty Duty) error {
	o.bridge.Prune()
	return errors.Join(o.Desk.Reload(ctx), o.gate.Sweep(ctx), o.engine.Sweep(ctx), o.sweepDay(ctx, duty), o.sweepVoice(ctx, duty))
}

func (o *Office) sweeping(duty Duty) func(context.Context) {
	return func(ctx context.Context) {
		pace.Every(ctx, sweepEvery, func(ctx context.Context) error { return o.Sweep(ctx, duty) },
			func(err error) { o.DB.Log().Error("timed work is held up", "error", err) })
	}
}

func (o *Office) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", o.health)
	mux.Handle(hook.Pattern, hook.Receiver(o.Desk))
	mux.Handle("GET /metrics", api.Metrics(o.Desk, Version()))
	mux.Handle(api.Prefix+"/", api.New(o.Desk, Version()))
	mux.Handle("/", web.New(o.Desk, web.Options{Demo: o.models.scripted != nil}))
	mux.Handle(mcp.Path, mcp.New(o.Desk, o.mcpToken, Version()))
	return mux
}

// URL returns how this machine reaches a listener.
func URL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
