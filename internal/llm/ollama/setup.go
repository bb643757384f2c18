package ollama

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"office/internal/llm/wire"
)

const (
	program    = "ollama"
	listLimit  = 5 * time.Second
	startLimit = time.Minute
)

// Installed reports whether the ollama program is on PATH.
func Installed() bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// Model is one that the server has.
type Model struct {
	Name string `json:"name"`
}

// Is reports whether name means this model, as "bge-m3" means "bge-m3:latest".
func (m Model) Is(name string) bool {
	return strings.EqualFold(m.Name, name) || strings.EqualFold(m.Name, name+":latest")
}

// Models lists the server's models. It is also how to ask whether a server answers.
func (c *Client) Models(ctx context.Context) ([]Model, error) {
	var response struct {
		Models []Model `json:"models"`
	}
	server := c.server
	server.Model.Timeout = listLimit
	err := server.Do(ctx, http.MethodGet, "/api/tags", nil, wire.Into(&response))
	return response.Models, err
}

// Progress is how far a pull has come. The byte counts are of the file that Status
// names, and are zero between files.
type Progress struct {
	Status    string `json:"status"`
	Completed int64  `json:"completed"`
	Total     int64  `json:"total"`
}

// Pull has the server download the client's model, for as long as that takes.
// An interrupted pull goes on from where it stopped.
func (c *Client) Pull(ctx context.Context, report func(Progress)) error {
	server := c.server
	server.Model.Timeout = 0
	body := map[string]string{"model": server.Model.Model}
	return server.Do(ctx, http.MethodPost, "/api/pull", body, readEvents(server, func(progress Progress) bool {
		report(progress)
		return progress.Status == "success"
	}))
}

// Start runs `ollama serve` at the client's address, which must be on this machine,
// and returns its process once it answers. The server writes to logFile and
// outlives the office, so start it only when the owner says so.
func (c *Client) Start(ctx context.Context, logFile string) (*os.Process, error) {
	address, err := url.Parse(c.server.URL)
	if err != nil || !local(address.Hostname()) {
		return nil, errors.New("the model's base_url is not on this machine; run `ollama serve` where it is")
	}
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open Ollama's log: %w", err)
	}
	defer log.Close()

	serve := exec.CommandContext(context.WithoutCancel(ctx), program, "serve")
	serve.Stdout, serve.Stderr, serve.SysProcAttr = log, log, detached()
	serve.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OFFICE_") })
	serve.Env = append(serve.Env, "OLLAMA_HOST="+address.Host)
	if err := serve.Start(); err != nil {
		return nil, fmt.Errorf("start Ollama, which is at https://ollama.com/download: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	go func() { // ends with the server, which it keeps from becoming a zombie
		_ = serve.Wait() // its log says why it ended
		cancel()
	}()
	for ctx.Err() == nil {
		if _, err := c.Models(ctx); err == nil {
			return serve.Process, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	_ = serve.Process.Kill() // it may have ended already
	return nil, fmt.Errorf("`ollama serve` did not come up at %s; see %s", address.Host, logFile)
}

// local refuses 0.0.0.0 too, as a server there is open to the network without a password.
func local(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
