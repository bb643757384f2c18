package mail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/config"
	"office/internal/store"
	"office/internal/store/storetest"
	"office/internal/testenv"
	"office/internal/tool/mail/mailtest"
)

// rig polls when the test says so.
type rig struct {
	*mailtest.Dovecot
	t       *testing.T
	watcher watcher
	refuse  error
	got     []Incoming
}

func newRig(t *testing.T, db *store.DB) *rig {
	r := &rig{t: t, Dovecot: mailtest.StartDovecot(t, mailtest.Plain)}
	account := mailtest.Account(r.IMAP, "")
	account.Agent = "support"
	m := New(db, func() *config.Config { return &config.Config{Mail: account} })
	r.watcher = watcher{Mailbox: m, account: *account, deliver: func(_ context.Context, tx *store.Tx, in Incoming) error {
		tx.OnCommit(func() { r.got = append(r.got, in) })
		return r.refuse
	}}
	return r
}

func sqliteRig(t *testing.T) *rig { return newRig(t, storetest.Open(t, storetest.SQLite(t))) }

func (r *rig) try() error {
	r.got = nil
	w, ctx := &r.watcher, r.t.Context()
	return w.withInbox(ctx, w.account, func(in *inbox) error { return w.poll(ctx, in) })
}

// poll returns the subjects of what was delivered.
func (r *rig) poll() (subjects []string) {
	require.NoError(r.t, r.try())
	for _, in := range r.got {
		subjects = append(subjects, in.Subject)
	}
	return subjects
}

// files returns the messages on disk that hold a phrase.
func (r *rig) files(phrase string) (found []string) {
	paths, err := filepath.Glob(filepath.Join(r.Maildir, "[cn][ue][rw]", "*"))
	require.NoError(r.t, err)
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil && strings.Contains(string(content), phrase) {
			found = append(found, path)
		}
	}
	require.NotEmpty(r.t, found)
	return found
}

func note(subject string) string { return mailtest.Message(subject, subject, "Hello.") }

func TestNewMailIsHandedOverOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		t.Parallel()
		r := newRig(t, db)
		r.Append(t, note("old"))
		assert.Empty(t, r.poll())
		assert.Empty(t, r.poll())

		r.Append(t, note("first"), "Received: by another route\n"+note("first"), mailtest.Message("list", "news", "Sale!", "Precedence: bulk"))
		r.refuse = errors.New("too many runs")
		assert.ErrorContains(t, r.try(), "too many runs")
		assert.Empty(t, r.got)
		assert.NoError(t, r.watcher.Health())

		r.refuse = nil
		require.Equal(t, []string{"first", "news"}, r.poll())
		assert.Equal(t, "dana@example.org", r.got[0].From)
		assert.Regexp(t, `^Id: m2-\w+\nFrom: Dana <dana@example.org>\nTo: office@example.com\nSubject: first\n\nHello.$`, r.got[0].Text)
		assert.False(t, r.got[0].Automatic)
		assert.True(t, r.got[1].Automatic)
		assert.NotEqual(t, r.got[0].Key, r.got[1].Key)
		assert.Empty(t, r.poll())

		r.Append(t, mailtest.Message("first", "first", "Other words under the same id."))
		assert.Equal(t, []string{"first"}, r.poll())
		assert.Equal(t, 5, r.Unread(t))
	})
}

func TestRenumberingLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	r := sqliteRig(t)
	r.AppendAt(t, time.Now().AddDate(-1, 0, 0), note("ancient"))
	r.AppendAt(t, time.Now().Add(-20*time.Minute), note("forgotten"))
	var old []string
	for i := range remembered + 1 {
		old = append(old, note(fmt.Sprint("old", i)))
	}
	r.AppendAt(t, time.Now().Add(-10*time.Minute), old...)
	assert.Empty(t, r.poll())
	r.Append(t, note("before"), "Subject: no id\n\nHello.")
	assert.Equal(t, []string{"before", "no id"}, r.poll())

	r.Append(t, note("during"))
	cursor := r.watcher.stored
	require.NoError(t, os.Remove(r.files("Subject: old7\n")[0])) // so that the numbers really shift
	r.Renumber(t)
	r.Append(t, note("after"))
	assert.Equal(t, []string{"during", "after"}, r.poll())
	assert.NotEqual(t, strings.Split(cursor, ",")[1], strings.Split(r.watcher.stored, ",")[1], "UIDVALIDITY")

	r.AppendAt(t, time.Now().AddDate(0, 0, -1), note("restored late"))
	assert.Empty(t, r.poll())
}

func TestRenumberingThatAlsoLosesTheDates(t *testing.T) {
	t.Parallel()
	r := sqliteRig(t)
	var old []string
	for i := range remembered + 5 {
		old = append(old, note(fmt.Sprint("old", i)))
	}
	r.AppendAt(t, time.Now().AddDate(0, -1, 0), old...)
	assert.Empty(t, r.poll())
	for _, path := range r.files("Subject") {
		require.NoError(t, os.Chtimes(path, time.Now(), time.Now()))
	}
	r.Renumber(t)
	r.Append(t, note("new"))
	assert.Equal(t, []string{"new"}, r.poll())
}

func TestBadMailBlocksNoOther(t *testing.T) {
	t.Parallel()
	r := sqliteRig(t)
	assert.Empty(t, r.poll())
	r.Append(t, "\x01\x02 not mail at all", mailtest.Message("huge", "huge", strings.Repeat(strings.Repeat("word ", 199)+"\n", maxMessage/990)))
	require.Equal(t, []string{"", "huge"}, r.poll())
	assert.Contains(t, r.got[0].Text, "[Not read: ")
	assert.Contains(t, r.got[1].Text, "only the first 40 MB")
	assert.Less(t, len(r.got[1].Text), 2*maxIncoming)

	r.Append(t, note("locked"), note("fine"))
	require.NoError(t, os.Chmod(r.files("Subject: locked")[0], 0))
	for range maxAttempts {
		assert.Error(t, r.try())
	}
	assert.Equal(t, []string{"A mail that could not be read", "fine"}, r.poll())
}

func TestWatchFollowsTheSettings(t *testing.T) {
	t.Parallel()
	db, dovecot := storetest.Open(t, storetest.SQLite(t)), mailtest.StartDovecot(t, mailtest.Plain)
	var cfg atomic.Pointer[config.Config]
	cfg.Store(&config.Config{})
	set := func(agent string, password config.Secret) {
		account := mailtest.Account(dovecot.IMAP, "")
		account.Agent, account.Password = agent, password
		cfg.Store(&config.Config{Mail: account})
	}
	hasCursor := func() bool {
		stored, err := db.Setting(t.Context(), cursorSetting)
		require.NoError(t, err)
		return stored != ""
	}
	m, subjects := New(db, cfg.Load), make(chan string, 10)
	var watching sync.WaitGroup
	t.Cleanup(watching.Wait)
	watching.Go(func() {
		m.Watch(t.Context(), func(_ context.Context, _ *store.Tx, in Incoming) error {
			subjects <- in.Subject
			return nil
		})
	})

	set("support", "mistyped")
	testenv.Until(t, "failure", func() bool { return m.Health() != nil })
	for _, subject := range []string{"first", "second"} {
		dovecot.Append(t, note("unwatched-"+subject))
		set("support", mailtest.Password)
		testenv.Until(t, "cursor", hasCursor)
		dovecot.Append(t, note(subject))
		testenv.Until(t, "mail", func() bool { return len(subjects) > 0 })
		assert.Equal(t, subject, <-subjects)
		assert.NoError(t, m.Health())
		set("", mailtest.Password)
		testenv.Until(t, "end of the watch", func() bool { return !hasCursor() })
	}
}
