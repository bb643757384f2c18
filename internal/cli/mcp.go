package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"office/internal/app"
	"office/internal/config"
	"office/internal/outbound"
	"office/internal/pace"
	"office/internal/surface/mcp"
)

type mcpCommand struct {
	Config string `help:"Print a client's configuration instead: stdio, or http with the token." enum:",stdio,http" default:"" placeholder:"KIND"`
}

func (mcpCommand) Help() string {
	return `The client can give goals and read. It cannot approve anything. Examples:

    office mcp --config stdio     for Claude Desktop
    office mcp --config http      for n8n`
}

func (c mcpCommand) Run(s *session) error {
	if c.Config != "" {
		return c.printConfig(s)
	}
	l := &lender{session: s.working()}
	ctx, stop := context.WithCancel(s.ctx)
	var tidying sync.WaitGroup
	defer tidying.Wait()
	defer stop()
	tidying.Go(func() {
		for pace.Sleep(ctx, time.Second) {
			l.letGo()
		}
	})
	return mcp.ServeStdio(ctx, app.Version(), outbound.Client(0), l.lend)
}

// lender finds the office anew for each call, since a client keeps this command running
// for days. One that it had to open is closed when idle, so that "office serve" can start.
type lender struct {
	*session
	mu    sync.Mutex
	calls int
}

func (l *lender) lend() (at mcp.Endpoint, done func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.local == nil {
		l.url = ""
	}
	if err := l.connect(); err != nil {
		return at, nil, err
	}
	token, err := app.StateOf(l.dir).MCPToken()
	if err != nil {
		return at, nil, err
	}
	l.calls++
	return mcp.Endpoint{URL: l.url + mcp.Path, Token: token}, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.calls--
	}, nil
}

func (l *lender) letGo() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.local == nil || l.calls > 0 {
		return
	}
	if idle, _ := l.local.DB.Idle(l.ctx); idle { // after an error it is asked again
		if err := l.close(); err != nil {
			l.note("office: %v", err)
		}
		l.local = nil
	}
}

func (c mcpCommand) printConfig(s *session) error {
	cfg, err := config.Load(s.dir, os.Getenv)
	if err != nil {
		return err
	}
	var server struct {
		Type string `json:"type,omitempty"`
		config.Server
	}
	if state := app.StateOf(s.dir); c.Config == "http" {
		created := state.Create()
		token, err := state.MCPToken()
		if err := errors.Join(created, err); err != nil {
			return err
		}
		if server.URL = state.URL(); server.URL == "" {
			server.URL = "http://" + cfg.Listen
		}
		server.Type, server.URL = "http", server.URL+mcp.Path
		server.Headers = map[string]string{"Authorization": "Bearer " + string(token)}
	} else {
		server.Args = []string{"mcp", "--dir", cfg.Dir}
		if server.Command, err = os.Executable(); err != nil {
			return err
		}
	}
	printed, err := json.MarshalIndent(map[string]map[string]any{"mcpServers": {"office": server}}, "", "  ")
	if err == nil {
		fmt.Println(string(printed))
	}
	return err
}
