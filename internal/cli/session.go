package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"time"

	"office/internal/app"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/pace"
	"office/internal/store"
	"office/internal/text"
)

// session is one command's way to the office, and to the person at the terminal.
type session struct {
	*terminal
	ctx  context.Context // ends at Ctrl-C
	dir  string
	json bool

	duty  app.Duty // of the office, if this process has to open it
	url   string
	token config.Secret
	local *localOffice
	zone  *time.Location
}

// localOffice is an office that lasts as long as the command.
type localOffice struct {
	*app.Office
	stop   context.CancelFunc
	served chan error
}

// working returns the session, for a command that starts work. If no office is
// running, the command stays until that work ends or parks.
func (s *session) working() *session {
	s.duty = app.Working
	return s
}

const (
	lockPoll       = 20 * time.Millisecond
	waitingForLock = "Waiting for another office command to finish…"
)

// connect finds the running office, or opens it here.
func (s *session) connect() (err error) {
	state := app.StateOf(s.dir)
	for tries := 0; s.url == ""; tries++ {
		if s.url = state.URL(); s.url != "" {
			s.token, err = state.Token(os.Getenv)
			if errors.Is(err, os.ErrNotExist) {
				return errors.New("the running office was given OFFICE_TOKEN; set the same here")
			}
			return err
		}
		if err := s.openLocal(); !errors.Is(err, app.ErrBusy) {
			return err
		}
		if tries == int(lockPatience/lockPoll) {
			s.note(waitingForLock)
		}
		if !pace.Sleep(s.ctx, lockPoll) {
			return s.ctx.Err()
		}
	}
	return nil
}

func (s *session) openLocal() error {
	office, err := app.Open(s.ctx, app.Options{Dir: s.dir, Log: logging{Level: slog.LevelWarn}.logger()})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return errors.Join(err, office.Close())
	}
	ctx, stop := context.WithCancel(s.ctx)
	served := make(chan error, 1)
	s.local = &localOffice{Office: office, stop: stop, served: served}
	s.url, s.token = app.URL(listener), office.Token()
	go func(duty app.Duty) { served <- office.Serve(ctx, listener, duty) }(s.duty)
	return nil
}

// close lets an office that was opened here finish its work, and closes it. A later
// request opens it again.
func (s *session) close() error {
	if s.local == nil {
		return nil
	}
	for waited := time.Duration(0); s.duty == app.Working; waited += lockPoll {
		if idle, err := s.local.DB.Idle(s.ctx); idle || err != nil || !pace.Sleep(s.ctx, lockPoll) {
			break
		}
		if waited == 2*time.Second {
			s.note("No office is running, so this command does the work. Ctrl-C leaves the rest for later.")
		}
	}
	local := s.local
	s.local, s.url = nil, ""
	local.stop()
	return errors.Join(<-local.served, local.Close())
}

// when writes a time on the office's wall clock.
func (s *session) when(t store.Time) string { return text.When(t.Time, s.location()) }

// location returns the office's time zone.
func (s *session) location() *time.Location {
	if s.zone == nil {
		s.zone = time.Local
		if status, err := get[desk.Status](s, "/status", nil); err == nil {
			if zone, err := time.LoadLocation(status.Timezone); err == nil {
				s.zone = zone
			}
		}
	}
	return s.zone
}

func age(t store.Time) string { return text.Span(time.Since(t.Time)) }
