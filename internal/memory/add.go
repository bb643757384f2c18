package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"office/internal/config"
	"office/internal/extract"
	"office/internal/store"
)

// File is a file to add. Its Name is a path, relative or absolute. Adding the same
// Name again makes a new version.
type File struct {
	Name string
	Data []byte
}

// AddOptions apply to every file of one call.
type AddOptions struct {
	Trusted  bool // the owner vouches for the files, so they are not outside text
	Business string

	watching bool // nobody asked just now, so a document that was deleted stays so
}

// Outcome is what came of adding one file.
type Outcome string

// The outcomes.
const (
	OutcomeAdded     Outcome = "added"
	OutcomeUpdated   Outcome = "updated"
	OutcomeUnchanged Outcome = "unchanged"
	OutcomeFailed    Outcome = "failed"
)

// Added is the outcome for one file.
type Added struct {
	Name    string  `json:"name"`
	Path    string  `json:"path,omitempty"` // the document's
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
}

// Add stores the text of files, and returns their outcomes in order once search can
// find them. A bad file fails alone: the error is the database's or the context's.
func (l *Library) Add(ctx context.Context, files []File, options AddOptions) ([]Added, error) {
	inputs := make([]input, len(files))
	for i, f := range files {
		inputs[i] = input{name: f.Name, size: len(f.Data), read: func() ([]byte, error) { return f.Data, nil }}
	}
	outcomes := []Added{}
	err := l.add(ctx, slices.Values(inputs), options, func(a Added) { outcomes = append(outcomes, a) })
	return outcomes, err
}

// AddPaths is [Library.Add] for files and folders on this machine. It tells progress
// of each file once that is stored, and skips hidden ones.
func (l *Library) AddPaths(ctx context.Context, paths []string, options AddOptions, progress func(Added)) error {
	return l.add(ctx, l.inputs(paths), options, progress)
}

// addition is one file on its way in.
type addition struct {
	input
	at      place
	outcome Outcome
	origin  origin    // to record, unless it is zero
	next    *Document // nil if its text has not changed
}

func (l *Library) add(ctx context.Context, inputs iter.Seq[input], options AddOptions, progress func(Added)) error {
	var batch []*addition
	size := 0
	for in := range inputs {
		a := &addition{input: in}
		if a.failure == nil {
			a.at, a.failure = addedPlace(in.name)
		}
		twice := slices.ContainsFunc(batch, func(b *addition) bool { return a.failure == nil && b.at == a.at })
		if twice || len(batch) == batchDocuments || size > indexStep {
			if err := l.addBatch(ctx, batch, options, progress); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		batch, size = append(batch, a), size+in.size
	}
	if len(batch) == 0 {
		return nil
	}
	return l.addBatch(ctx, batch, options, progress)
}

// addedPlace gives each source folder a folder of its own, without spelling out where it is.
func addedPlace(name string) (place, error) {
	dir, base := path.Split(path.Clean(strings.ReplaceAll(name, `\`, "/")))
	if dir != "" {
		dir = Slug(path.Base(dir)) + "-" + hash([]byte(dir))[:10] + "/"
	}
	kind := KindFile
	if strings.EqualFold(path.Ext(base), ".eml") {
		kind = KindMail
	}
	return locate(kind.Folder() + "/" + dir + base)
}

// lastAdded is a document without its content, and the file that it came from.
type lastAdded struct {
	Document
	origin
}

func (l *Library) addBatch(ctx context.Context, batch []*addition, options AddOptions, progress func(Added)) error {
	var keys []string
	for _, a := range batch {
		keys = append(keys, a.at.key())
	}
	rows, err := selectAmong[lastAdded](ctx, l.db, l.db, `SELECT d.source_hash, d.source_stamp, `+summaryColumns+` FROM`+currentVersions, "d.path_key", keys)
	if err != nil {
		return err
	}
	before := map[string]lastAdded{}
	for _, row := range rows {
		before[row.Path] = row
	}
	for _, a := range batch {
		if a.failure == nil {
			a.failure = l.prepare(ctx, a, before[a.at.path], options)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if changed := slices.DeleteFunc(slices.Clone(batch), func(a *addition) bool { return a.origin == origin{} }); len(changed) > 0 {
		if err := l.db.Write(ctx, func(tx *store.Tx) error { return l.storeBatch(ctx, tx, changed) }); err != nil {
			return err
		}
	}
	if err := l.finishIndex(ctx); err != nil {
		return err
	}
	for _, a := range batch {
		if a.failure != nil {
			progress(Added{Name: a.name, Outcome: OutcomeFailed, Error: a.failure.Error()})
			continue
		}
		progress(Added{Name: a.name, Path: a.at.path, Outcome: cmp.Or(a.outcome, OutcomeUnchanged)})
	}
	return nil
}

// prepare reads a file only if its stamp has changed, and parses it only if its bytes have.
func (l *Library) prepare(ctx context.Context, a *addition, last lastAdded, options AddOptions) error {
	if a.mirrored != "" {
		if d, err := l.latest(ctx, a.mirrored); err != nil || d.exists() {
			a.at.path = d.Path
			return err
		}
	}
	next := Document{Author: config.Owner, Source: a.name, Business: config.BusinessKey(cmp.Or(options.Business, last.Business))}
	if !options.Trusted {
		next.Outside = "the file " + path.Base(a.at.path)
	}
	if last.Deleted && !options.watching {
		last.origin = origin{}
	}
	terms := fmt.Sprintf(" %t %s", options.Trusted, next.Business)
	if a.stamp != "" && a.stamp+terms == last.Stamp {
		return nil
	}
	var data []byte
	if extract.Supported(a.name) { // else extract says which types it knows, without the bytes
		var err error
		if data, err = a.read(); err != nil {
			return err
		}
	}
	seen := origin{Hash: hash(data) + terms, Stamp: a.stamp + terms}
	if seen.Hash == last.Hash {
		if seen != last.origin {
			a.origin = seen
		}
		return nil
	}
	parsed, err := extract.Text(ctx, a.name, data)
	if err != nil {
		return err
	}
	if strings.TrimSpace(parsed.Text) == "" {
		return errors.New("the file holds no text")
	}
	redact := l.cfg().Redact
	next.Title, next.Content, next.Date = redact(parsed.Title), redact(parsed.Text), store.At(cmp.Or(parsed.Date, a.date))
	a.origin, a.next = seen, &next
	return nil
}

func (l *Library) storeBatch(ctx context.Context, tx *store.Tx, batch []*addition) error {
	var keys []string
	for _, a := range batch {
		if a.next != nil {
			keys = append(keys, a.at.key())
		}
	}
	rows, err := selectAmong[Document](ctx, l.db, tx, `SELECT `+documentColumns+` FROM`+currentVersions, "d.path_key", keys)
	if err != nil {
		return err
	}
	var changes []change
	for _, a := range batch {
		e := entry{place: a.at}
		if at := slices.IndexFunc(rows, func(d Document) bool { return d.Path == a.at.path }); at >= 0 {
			e.current = rows[at]
		}
		if a.next != nil {
			if next := e.followedBy(*a.next); !e.current.says(next) {
				changes, a.outcome = append(changes, change{e, next, a.origin}), OutcomeAdded
				if e.current.exists() {
					a.outcome = OutcomeUpdated
				}
				continue
			}
		}
		err := tx.Exec(ctx, `UPDATE documents SET source_hash = $1, source_stamp = $2 WHERE path_key = $3`, a.origin.Hash, a.origin.Stamp, e.key())
		if err != nil {
			return err
		}
	}
	return addVersions(ctx, tx, changes)
}
