package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"office/internal/backup"
	"office/internal/config"
	"office/internal/outbound"
	"office/internal/store"
	"office/internal/text"
	"office/internal/watchdog"
)

const (
	probeLimit = 20 * time.Second

	// maxSkew is less than any service tolerates, and more than a Date header's rounding.
	maxSkew = time.Minute
)

// probe is one of the doctor's checks. look returns what is well, or what is not.
type probe struct {
	name, remedy string
	look         func(context.Context) (string, error)
}

// Examine checks the office in dir and all that it depends on, at once, whether or not
// it runs. It calls no model, and sends nothing to anyone. While the folder has a
// mistake no server is tried, as a key might then go to the wrong one.
func Examine(ctx context.Context, dir string, getenv func(string) string) []watchdog.Finding {
	cfg, mistakes := config.Load(dir, getenv)
	probes := []probe{{"folder", "Mend that, and run `office check`.", func(context.Context) (string, error) {
		if mistakes != nil {
			return "", mistakes
		}
		return examineFolder(cfg)
	}}}
	if url, err := config.LoadDatabase(dir, getenv); err == nil {
		database := StateOf(dir).databaseAt(url)
		remedy := "Restore the latest backup into a new folder, with `office restore`."
		if url != "" {
			remedy = "Check that Postgres runs, and the database setting."
		}
		probes = append(probes,
			probe{"database", remedy, func(ctx context.Context) (string, error) { return examineDatabase(ctx, database, cfg) }},
			probe{"clock", "Turn on automatic time, here and on the other machine.", func(ctx context.Context) (string, error) {
				return examineClock(ctx, database, cfg)
			}})
	}
	redact := func(s string) string { return s }
	if cfg != nil {
		probes, redact = append(probes, serverProbes(cfg)...), cfg.Redact
	}
	findings := make([]watchdog.Finding, len(probes))
	var looking sync.WaitGroup
	for i, p := range probes {
		looking.Go(func() {
			findings[i] = p.find(ctx)
			findings[i].Detail = redact(findings[i].Detail)
		})
	}
	looking.Wait()
	return findings
}

func (p probe) find(ctx context.Context) watchdog.Finding {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	detail, err := p.look(ctx)
	if err == nil {
		return watchdog.Finding{Name: p.name, OK: true, Detail: detail}
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("it did not answer within %s", text.Span(probeLimit))
	}
	finding := watchdog.Finding{Name: p.name, Detail: err.Error(), Remedy: p.remedy}
	if own, ok := errors.AsType[remedied](err); ok {
		finding.Remedy = own.remedy
	}
	return finding
}

// remedied is a fault that needs something other than its probe's usual remedy.
type remedied struct {
	error
	remedy string
}

func examineFolder(cfg *config.Config) (string, error) {
	trial, err := os.CreateTemp(cfg.Dir, ".office-doctor-")
	if err != nil {
		return "", remedied{err, "Let the user that runs the office write in " + cfg.Dir + "."}
	}
	if err := errors.Join(trial.Close(), os.Remove(trial.Name())); err != nil {
		return "", err
	}
	env := filepath.Join(cfg.Dir, config.EnvFile)
	if info, err := os.Stat(env); err == nil && info.Mode()&0o004 != 0 && runtime.GOOS != "windows" {
		return "", remedied{errors.New("anyone on this machine can read .env"), fmt.Sprintf("Run `chmod 600 %q`.", env)}
	}
	kept, err := backup.List(cfg.Backups.Dir, backup.Regular)
	if err != nil {
		return "", remedied{err, "Check backups.dir in office.yaml."}
	}
	backups := "no backup yet"
	if len(kept) > 0 {
		backups = "last backup at " + text.When(kept[0].MadeAt.Time, cfg.Location)
	}
	return fmt.Sprintf("%s, with %s; %s.", cfg.Dir, text.Count(len(cfg.Agents), "agent"), backups), nil
}

// examineDatabase gets no configuration while the folder has a mistake, and nor does examineClock.
func examineDatabase(ctx context.Context, database store.Options, cfg *config.Config) (string, error) {
	snapshot, err := store.Inspect(ctx, database)
	if database.URL == "" && errors.Is(err, fs.ErrNotExist) {
		return "SQLite, to be made at the first start.", nil
	}
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	if err := store.CheckFormat(snapshot.Format); err != nil {
		return "", remedied{err, "Or restore the backup that was made before the update."}
	}
	if database.URL == "" {
		return fmt.Sprintf("SQLite, format %d, undamaged.", snapshot.Format), snapshot.Verify(ctx)
	}
	var vectors bool
	err = snapshot.Get(ctx, &vectors, `SELECT EXISTS (SELECT 1 FROM pg_available_extensions WHERE name = 'vector')`)
	if err == nil && !vectors && cfg != nil && cfg.Embedder != nil {
		err = remedied{errors.New("the embedder needs pgvector, which the server lacks"), "Install pgvector, or remove the embedder."}
	}
	return fmt.Sprintf("Postgres, format %d.", snapshot.Format), err
}

// examineClock compares with servers that the office uses anyway, and with its own records.
func examineClock(ctx context.Context, database store.Options, cfg *config.Config) (string, error) {
	zone, ahead := time.Local, map[string]time.Duration{}
	if cfg != nil {
		zone = cfg.Location
		if now, ok := clockAt(ctx, cfg.Models[config.DefaultModel].BaseURL); ok {
			ahead["the model's server"] = time.Until(now)
		}
	}
	if snapshot, err := store.Inspect(ctx, database); err == nil { // else the database's own finding says why
		defer snapshot.Close()
		ahead["the database server"], _ = snapshot.Skew(ctx)
		var latest store.Time
		if snapshot.Get(ctx, &latest, `SELECT created_at FROM notices ORDER BY id DESC LIMIT 1`) == nil {
			ahead["the office's latest record"] = max(time.Until(latest.Time), 0)
		}
	}
	for _, other := range slices.Sorted(maps.Keys(ahead)) {
		if skew := ahead[other].Abs(); skew > maxSkew {
			return "", fmt.Errorf("this machine's clock is %s apart from %s", text.Span(skew), other)
		}
	}
	return fmt.Sprintf("It is %s in the office's zone, %s.", text.When(time.Now(), zone), zone), nil
}

func clockAt(ctx context.Context, url string) (time.Time, bool) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit/4)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return time.Time{}, false
	}
	answer, err := outbound.Transport.RoundTrip(request)
	if err != nil {
		return time.Time{}, false
	}
	defer answer.Body.Close()
	now, err := http.ParseTime(answer.Header.Get("Date"))
	return now, err == nil
}
