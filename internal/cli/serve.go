package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"office/internal/app"
	"office/internal/config"
	"office/internal/pace"
)

// startCommand is "office" alone.
type startCommand struct {
	serveCommand `embed:""`

	Web bool `help:"Set a new office up in the browser, and ask nothing here."`
}

func (c startCommand) Run(s *session) error {
	cfg, err := config.Load(s.dir, os.Getenv)
	if errors.Is(err, config.ErrNoOffice) {
		if s.interactive && !c.Web {
			where, err := s.choose("Set up a new office in the browser, or here?", "browser", "browser", "here")
			if err != nil {
				return err
			}
			c.Web = where == "browser"
		}
		// For the browser this makes the default office, which its first pages replace.
		cfg, err = initCommand{Yes: c.Web}.create(s)
	}
	if err == nil && !c.Web {
		err = s.readyModels(cfg, s.interactive)
	}
	if err != nil {
		return err
	}
	c.byHand = true
	return c.serveCommand.Run(s)
}

type serveCommand struct {
	Listen string `help:"The address to serve on, in place of the one in office.yaml." placeholder:"HOST:PORT"`

	Log        logging `embed:""`
	Supervised bool    `help:"Exit when the binary is replaced, for a supervisor to start the new one."`

	byHand bool // a person started it, whatever its output is
}

func (c serveCommand) Run(s *session) error {
	office, err := c.open(s)
	if err != nil {
		return err
	}
	return errors.Join(c.serve(s, office), office.Close())
}

// lockPatience outlasts an office that is stopping, or a brief command that does work.
const lockPatience = 2 * time.Second

// open waits for a command that has the folder, but not for another office.
func (c serveCommand) open(s *session) (*app.Office, error) {
	options := app.Options{Dir: s.dir, Log: c.Log.logger()}
	for waited := time.Duration(0); ; waited += lockPoll {
		office, err := app.Open(s.ctx, options)
		if !errors.Is(err, app.ErrBusy) {
			return office, err
		}
		if url := app.StateOf(s.dir).URL(); url != "" && waited >= lockPatience {
			return nil, fmt.Errorf("the office in %s is already running at %s", s.dir, url)
		}
		if waited == lockPatience {
			s.note(waitingForLock)
		}
		if !pace.Sleep(s.ctx, lockPoll) {
			return nil, s.ctx.Err()
		}
	}
}

func (c serveCommand) serve(s *session, office *app.Office) error {
	cfg := office.Desk.Config()
	listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", cmp.Or(c.Listen, cfg.Listen))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen, or listen in office.yaml", err)
	}
	s.say("%s is open at %s, from %s.", cmp.Or(cfg.Name, "The office"), app.URL(listener), s.dir)
	if !c.byHand && !term.IsTerminal(int(os.Stdout.Fd())) { // a service's log is no place for a key
		s.say("\"office login\" prints a link that signs you in.")
	} else if err := s.offerLink(office, app.URL(listener)); err != nil {
		return errors.Join(err, listener.Close())
	}
	s.say("In another terminal: office ask \"What can you do for me?\"")
	ctx, stop := context.WithCancel(s.ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer stop()
	if binary, err := ownPath(); c.Supervised && err == nil {
		watching.Go(func() {
			if office.AwaitUpdate(ctx, binary) {
				office.DB.Log().Info("the binary has been replaced, so the office restarts", "path", binary)
				stop()
			}
		})
	}
	return office.Serve(ctx, listener, app.Serving)
}
