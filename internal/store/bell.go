package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// restAfter is how long River goes on after the last job. It wakes twenty times a second
// and writes every five, which would be most of what an idle office does.
const restAfter = 15 * time.Second

// answerBell runs River while there are jobs, and returns once ctx has ended and those in
// progress have finished. River hears the bell only from here, so it takes no job as it stops.
func (db *DB) answerBell(ctx context.Context) {
	j, running := db.jobs, false
	var quiet <-chan time.Time
	for ctx.Err() == nil {
		select {
		case <-j.bell:
			if !running {
				err := j.client.Start(ctx)
				if running = err == nil; !running { // tendJobs rings again
					db.Log().Debug("cannot start jobs", "error", err)
					continue
				}
			}
			j.fetch.ring()
		case <-quiet:
			if idle, err := db.Idle(ctx); idle && err == nil && j.client.Stop(ctx) == nil {
				running, quiet = false, nil
				continue
			}
		case <-ctx.Done():
		}
		quiet = time.After(cmp.Or(db.options.RestAfter, restAfter))
	}
	if running {
		<-j.client.Stopped()
	}
}

// belledDriver wakes River in this process as soon as a job is committed. River's
// own listener polls on SQLite, and costs a NOTIFY per job on Postgres. Other nodes
// find a job in [DB.tendJobs], which matters only if this node has died.
type belledDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell bell
}

func (belledDriver) SupportsListener() bool     { return true }
func (belledDriver) SupportsListenNotify() bool { return false }

func (d belledDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.bell
}

// bell is a [riverdriver.Listener] that hears only "there are new jobs".
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func (b bell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-b:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"default"}`}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (bell) Close(context.Context) error            { return nil }
func (bell) Connect(context.Context) error          { return nil }
func (bell) Listen(context.Context, string) error   { return nil }
func (bell) Unlisten(context.Context, string) error { return nil }
func (bell) Ping(context.Context) error             { return nil }
func (bell) Schema() string                         { return "" }
func (bell) SetAfterConnectExec(string)             {}
