// Package app wires the office together, and starts and stops it. It is the only
// package that knows every adapter.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/llm"
	"office/internal/memory"
	"office/internal/run"
	"office/internal/service"
	"office/internal/store"
	"office/internal/tool"
	"office/internal/tool/builtin"
	"office/internal/tool/mail"
	"office/internal/tool/mcp"
	"office/internal/tool/web"
)

// Options say which office to open.
type Options struct {
	Dir    string
	Getenv func(string) string // default: the process's environment
	Log    *slog.Logger        // default: discard

	// Scripted, for the tour, answers in place of every model. Every page then says so.
	Scripted llm.Client

	// Clock and Fault are for tests; see [store.Options].
	Clock func() time.Time
	Fault func() error
}

// Office is an open office. One process at a time can open a folder.
type Office struct {
	Desk *desk.Desk
	Day  desk.Day
	DB   *store.DB

	state   State
	config  config.Source
	models  models
	mirrors mirrors
	bridge  *mcp.Bridge
	mailbox *mail.Mailbox
	library *memory.Library
	gate    *gate.Gate
	engine  *run.Engine
	unlock  func() error

	mcpToken config.Secret

	voicePeriod atomic.Int64 // in which sweepVoice last looked
	checkout    service.Checkout
	liveCommit  atomic.Pointer[string]
}

// Open opens an office, and starts nothing. It returns [ErrBusy] if another process has it.
func Open(ctx context.Context, options Options) (*Office, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	dir, err := config.Locate(options.Dir)
	if err != nil {
		return nil, err
	}
	o := &Office{state: StateOf(dir), models: models{scripted: options.Scripted}}
	if o.unlock, err = o.state.lock(); err != nil {
		return nil, err
	}
	if err := o.open(ctx, options); err != nil {
		return nil, errors.Join(err, o.unlock())
	}
	return o, nil
}

func (o *Office) open(ctx context.Context, options Options) error {
	options.Getenv = o.state.withOwnToken(options.Getenv)
	live, err := config.Open(options.Dir, options.Getenv)
	if err != nil {
		return err
	}
	if o.config = live.Current; o.config().Token == "" {
		_, err := o.state.Secret(tokenFile)
		return fmt.Errorf("make the owner's token: %w", err)
	}
	if o.mcpToken, err = o.state.MCPToken(); err != nil {
		return err
	}
	o.checkout = service.Checkout{Config: live, Getenv: options.Getenv}
	database := o.state.databaseAt(o.config().Database)
	database.Log, database.Clock, database.Fault = redacted(options.Log, o.config), options.Clock, options.Fault
	database.BeforeMigrating = o.backUpBeforeMigrating(database)
	if o.DB, err = store.Open(ctx, database); err != nil {
		return err
	}
	o.wire(live, options.Getenv)
	if err := o.settleRestore(ctx); err != nil {
		return errors.Join(err, o.DB.Close())
	}
	return nil
}

func (o *Office) wire(live *config.Live, getenv func(string) string) {
	ledger := budget.New(o.DB, o.config)
	o.library = memory.New(o.DB, o.config, func(model config.Model) llm.Embedder { return newEmbedder(o.DB, o.config, ledger, model) })
	o.bridge = mcp.New(o.config, o.DB.Log())
	o.mailbox = mail.New(o.DB, o.config)
	tools := tool.Providers{
		o.bridge,
		builtin.Board(o.DB, o.config),
		builtin.Memory(o.library, o.config),
		builtin.Notify(o.DB, o.config, o.consult),
		web.Tools(o.config),
		o.mailbox.Tools(),
	}
	o.gate = gate.New(o.DB, o.config, tools, o.library)
	o.engine = run.New(run.Parts{DB: o.DB, Config: o.config, Gate: o.gate, Ledger: ledger, Library: o.library, Models: o.models.client})
	o.wireDay(live, ledger)
	o.Desk = desk.New(desk.Parts{
		DB: o.DB, Config: live, Getenv: getenv, Host: Ollama{State: o.state}, Connector: connector{o}, Examine: Examine,
		Gate: o.gate, Engine: o.engine, Ledger: ledger, Library: o.library,
		Day:      o.Day,
		Builtins: scratchTools,
	})
}

// Token is the owner's, for the API.
func (o *Office) Token() config.Secret { return o.config().Token }

// Close ends the office's child processes, and lets the folder go. [Office.Serve] must have returned.
func (o *Office) Close() error {
	o.Desk.Close()
	o.models.close()
	o.bridge.Close()
	o.library.Close()
	return errors.Join(o.DB.Close(), o.unlock())
}
