package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// ErrBusy says that another process has the office open.
var ErrBusy = errors.New("another office process has this folder open")

// State is the folder .office, which is the office's and not the owner's.
type State string

// StateOf returns the state of the office in a folder.
func StateOf(dir string) State { return State(filepath.Join(dir, config.StateDir)) }

// File returns the path of a file in the folder.
func (s State) File(name string) string { return filepath.Join(string(s), name) }

func (s State) database() string { return s.File("office.db") }

// node is the same after a restart, and the lock keeps two processes from sharing it.
func (s State) node() string {
	host, _ := os.Hostname() // without one, the path alone must tell nodes apart
	return text.Head(host, 40) + "-" + text.Digest(string(s))[:8]
}

// Create makes the folder, for its owner alone.
func (s State) Create() error {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	return os.Chmod(string(s), 0o700)
}

// lock is released by the system if the process dies.
func (s State) lock() (unlock func() error, err error) {
	if err := s.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(s.File("lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock the office's folder: %w", err)
	case !locked:
		return nil, ErrBusy
	}
	s.withdrawURL()
	return lock.Unlock, nil
}

// URL returns where the process that has the office open serves its API. It is
// empty if none has, or if that one does not serve yet.
func (s State) URL() string {
	url, err := os.ReadFile(s.File("url"))
	if err != nil {
		return ""
	}
	// The file outlives a crash, and the port may now be another program's.
	lock := flock.New(s.File("lock"))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return ""
	}
	return string(url)
}

func (s State) publishURL(url string) error { return os.WriteFile(s.File("url"), []byte(url), 0o600) }

func (s State) withdrawURL() { _ = os.Remove(s.File("url")) } // see URL for why a leftover does no harm

// Token returns the owner's token, for a client: OFFICE_TOKEN, or else the one that
// the office made. It works while the folder has a mistake in it.
func (s State) Token(getenv func(string) string) (config.Secret, error) {
	token := config.Secret(getenv(config.TokenVariable))
	if cfg, err := config.Load(filepath.Dir(string(s)), getenv); err == nil {
		token = cfg.Token // it may be in .env
	}
	if token != "" {
		return token, nil
	}
	return s.readSecret(tokenFile)
}

const tokenFile = "token"

// withOwnToken returns the environment with [config.OwnToken], so that the configuration
// hides that as it does every other secret. The token is made when it is first needed.
func (s State) withOwnToken(getenv func(string) string) func(string) string {
	return func(name string) string {
		if name != config.OwnToken {
			return getenv(name)
		}
		token, err := s.Secret(tokenFile)
		if err != nil {
			return ""
		}
		return string(token)
	}
}

// Secret returns the random secret in the named file, and makes it the first time.
func (s State) Secret(name string) (config.Secret, error) {
	if secret, err := s.readSecret(name); !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	secret := rand.Text() + rand.Text()
	return config.Secret(secret), os.WriteFile(s.File(name), []byte(secret+"\n"), 0o600)
}

func (s State) readSecret(name string) (config.Secret, error) {
	content, err := os.ReadFile(s.File(name))
	secret := strings.TrimSpace(string(content))
	if err == nil && secret == "" {
		err = fmt.Errorf("%s is empty: %w", s.File(name), fs.ErrNotExist)
	}
	return config.Secret(secret), err
}

// MCPToken returns the token for /mcp, which opens nothing else.
func (s State) MCPToken() (config.Secret, error) { return s.Secret("mcp-token") }

// databaseAt returns the folder's database: the Postgres at url, or else its SQLite file.
func (s State) databaseAt(url config.Secret) store.Options {
	return store.Options{Path: s.database(), URL: string(url), Node: s.node()}
}
