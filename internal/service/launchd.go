package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"office/internal/pace"
)

// launchd runs the office as an agent of the owner's login.
type launchd struct{ Service }

func (launchd) template() string { return "launchd.plist" }
func (launchd) domain() string   { return "gui/" + strconv.Itoa(os.Getuid()) }
func (l launchd) target() string { return l.domain() + "/" + l.Name() }

func (l launchd) file() string {
	return filepath.Join(l.Home, "Library", "LaunchAgents", l.Name()+".plist")
}

func (l launchd) start(ctx context.Context) (advice string, err error) {
	if err := l.stop(ctx); err != nil {
		return "", err
	}
	for _, args := range [][]string{{"enable", l.target()}, {"bootstrap", l.domain(), l.file()}} {
		if _, err := run(ctx, "launchctl", args...); err != nil {
			return "", fmt.Errorf("launchctl %s: %w; it needs you to be logged in at the Mac's screen", args[0], err)
		}
	}
	return "", nil
}

// stop waits, as bootout returns while the office is still finishing its calls.
func (l launchd) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Duration(l.StopSeconds())*time.Second)
	defer cancel()
	var refusal error
	for asked := false; ; asked = true {
		if status, err := l.status(ctx); err != nil || status.State == notLoaded {
			return err
		}
		if !asked {
			_, refusal = run(ctx, "launchctl", "bootout", l.target())
		} else if !pace.Sleep(ctx, time.Second/4) {
			return errors.Join(errors.New("launchd did not stop the office"), refusal)
		}
	}
}

const notLoaded = "not loaded"

func (l launchd) status(ctx context.Context) (Status, error) {
	said, err := run(ctx, "launchctl", "print", l.target())
	if _, refused := errors.AsType[*exec.ExitError](err); refused && ctx.Err() == nil {
		return Status{State: notLoaded}, nil
	}
	state := property(said, "state")
	return Status{Running: state == "running", State: state}, err
}

func (l launchd) logs(lines int, follow bool) []string {
	words := []string{"tail", "-n", strconv.Itoa(lines)}
	if follow {
		words = append(words, "-F")
	}
	return append(words, l.Log)
}

// WakeCommand returns the command that has a Mac wake each day five minutes before
// a time. pmset goes by the Mac's own zone, which need not be the office's.
func WakeCommand(before time.Time, mac *time.Location) string {
	return "sudo pmset repeat wakeorpoweron MTWRFSU " + before.Add(-5*time.Minute).In(mac).Format(time.TimeOnly)
}
