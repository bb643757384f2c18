package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"strings"

	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// Document is one version of a text.
type Document struct {
	ID       int64  `db:"id"       json:"id"`
	Path     string `db:"path"     json:"path"`
	Kind     Kind   `db:"kind"     json:"kind"`
	Title    string `db:"title"    json:"title"`
	Content  string `db:"content"  json:"content,omitempty"` // left out of lists
	Size     int    `db:"size"     json:"size"`
	Version  int    `db:"version"  json:"version"`
	Deleted  bool   `db:"deleted"  json:"deleted,omitempty"`
	Business string `db:"business" json:"business,omitempty"`

	// Author made this version. Agent is the last agent to have written the
	// document, and stays so when the owner edits it.
	Author string `db:"author" json:"author"`
	Agent  string `db:"agent"  json:"agent,omitempty"`

	// Outside names the outside text that the document holds or rests on, or is empty.
	Outside string `db:"outside" json:"outside,omitempty"`

	Source       string     `db:"source"        json:"source,omitempty"`        // the file that it was added from
	SupersededBy string     `db:"superseded_by" json:"superseded_by,omitempty"` // the path of the decision that reversed it
	Date         store.Time `db:"dated_at"      json:"date"`                    // the text's own date, else UpdatedAt
	UpdatedAt    store.Time `db:"updated_at"    json:"updated_at"`
}

// Draft is the next version of a document.
type Draft struct {
	Path     string
	Title    string // default: the first heading, else the file's name
	Content  string
	Author   string
	Business string // default: the one that the document has
	Outside  string
}

const (
	summaryColumns = `d.id, d.path, d.kind, d.business, d.source, d.superseded_by,
		v.version, v.title, v.size, v.deleted, v.author, v.agent, v.outside, v.dated_at, v.updated_at`
	documentColumns = summaryColumns + `, v.content`
	currentVersions = ` documents d JOIN document_versions v ON v.document_id = d.id AND v.version = d.version `

	maxTitle = 200
)

// Save stores a new version and indexes it. The file follows once tx commits. If the
// owner has changed that file meanwhile, their text is kept as a version first.
func (l *Library) Save(ctx context.Context, tx *store.Tx, d Draft) (Document, error) {
	e, err := l.open(ctx, tx, d.Path)
	if err != nil {
		return Document{}, err
	}
	next := d.document()
	next.Agent = cmp.Or(next.Agent, e.current.Agent)
	return l.save(ctx, tx, e, next)
}

func (d Draft) document() Document {
	next := Document{Title: d.Title, Content: d.Content, Author: d.Author, Business: d.Business, Outside: d.Outside}
	if d.Author != config.Owner {
		next.Agent = d.Author
	}
	return next
}

// save stores next as the version after an opened one, unless it changes nothing.
func (l *Library) save(ctx context.Context, tx *store.Tx, e entry, next Document) (Document, error) {
	next = e.followedBy(next)
	if e.kind.mirrored() && len(next.Content) > maxMirrored {
		return Document{}, store.Errorf(store.ErrInvalid, "%s would be over %d MB: split it", e.path, maxMirrored>>20)
	}
	if e.current.says(next) {
		return e.current, nil
	}
	saved, err := addVersion(ctx, tx, e, next)
	if err == nil && e.kind.mirrored() {
		l.writeOut(tx, saved, e.file)
	}
	return saved, err
}

// entry is a path, with what the database and the owner's folder hold there.
type entry struct {
	place
	current Document // zero if there has never been one
	file    file
}

// exists reports whether there is a document to read.
func (d Document) exists() bool { return d.Version > 0 && !d.Deleted }

// says reports whether next would change nothing.
func (d Document) says(next Document) bool {
	return d.Version > 0 && d.Content == next.Content && d.Deleted == next.Deleted &&
		d.Title == next.Title && d.Outside == next.Outside && d.Business == next.Business
}

// followedBy fills in what the next version takes from its place and its past.
func (e entry) followedBy(next Document) Document {
	next.ID, next.Path, next.Kind, next.Version = e.current.ID, e.path, e.kind, e.current.Version+1
	next.SupersededBy, next.Source = e.current.SupersededBy, cmp.Or(next.Source, e.current.Source)
	next.Content = store.Text(next.Content)
	next.Size = len(next.Content)
	next.Title = text.Line(store.Text(cmp.Or(next.Title, heading(next.Content), path.Base(e.path))), maxTitle)
	next.Business = config.BusinessKey(cmp.Or(next.Business, e.current.Business))
	if e.kind == KindBrain { // shared by all, whichever business the writer was working for
		next.Business = e.business()
	}
	return next
}

// change is a version that [entry.followedBy] returned, with the entry that it follows.
type change struct {
	entry
	next   Document
	origin origin
}

// origin is how an added file looked and the options that it came with, so that it need
// not be read or parsed again. It outlasts the owner's changes to the document.
type origin struct {
	Hash  string `db:"source_hash"`
	Stamp string `db:"source_stamp"`
}

func addVersion(ctx context.Context, tx *store.Tx, e entry, next Document) (Document, error) {
	changes := []change{{entry: e, next: next}}
	err := addVersions(ctx, tx, changes)
	return changes[0].next, err
}

// addVersions stores and indexes changes to distinct documents, and completes each
// one's next. It publishes one event for them all.
func addVersions(ctx context.Context, tx *store.Tx, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	var documents, versions [][]any
	for _, c := range changes {
		d := c.next
		documents = append(documents, []any{c.key(), d.Path, d.Kind, d.Version, d.Business, d.Source, c.origin.Hash, c.origin.Stamp})
	}
	rows, err := insertReturning[Document](ctx, tx, `documents (path_key, path, kind, version, business, source, source_hash, source_stamp)`,
		documents, `ON CONFLICT (path_key) DO UPDATE SET version = excluded.version, business = excluded.business,
		source_hash = coalesce(nullif(excluded.source_hash, ''), documents.source_hash),
		source_stamp = CASE excluded.source_hash WHEN '' THEN documents.source_stamp ELSE excluded.source_stamp END RETURNING id, path`)
	if err != nil {
		return err
	}
	ids := map[string]int64{}
	for _, row := range rows {
		ids[row.Path] = row.ID
	}
	for i := range changes {
		d, deleted := &changes[i].next, 0
		if d.ID, d.UpdatedAt = ids[d.Path], tx.Now(); d.Date.IsZero() {
			d.Date = d.UpdatedAt
		}
		if d.Deleted {
			deleted = 1
		}
		versions = append(versions, []any{d.ID, d.Version, d.Title, d.Author, d.Agent, d.Outside, deleted,
			d.Size, hash([]byte(d.Content)), d.Date, d.UpdatedAt, d.Content})
	}
	err = insert(ctx, tx, `document_versions
		(document_id, version, title, author, agent, outside, deleted, size, hash, dated_at, updated_at, content)`, versions, "")
	if err != nil {
		return err
	}
	last := changes[len(changes)-1].next
	tx.Publish(store.Event{Kind: store.DocumentEvent, ID: last.ID, Agent: last.Author, Text: last.Path})
	return index(ctx, tx, changes)
}

// stored returns what the database holds at a place, under the spelling that it has.
func stored(ctx context.Context, q store.Querier, at place) (entry, error) {
	e := entry{place: at}
	err := q.Get(ctx, &e.current, `SELECT `+documentColumns+` FROM`+currentVersions+`WHERE d.path_key = $1`, at.key())
	if errors.Is(err, store.ErrNotFound) {
		return e, nil
	}
	e.path = e.current.Path
	return e, err
}

// Get returns a document as it is now, with any edit that the owner has made to its
// file. Like every method that takes no transaction, it may write, and so must not be
// called inside one.
func (l *Library) Get(ctx context.Context, path string) (Document, error) {
	d, err := l.latest(ctx, path)
	if err == nil && !d.exists() {
		return Document{}, notFound(path)
	}
	return d, err
}

func notFound(path string) error {
	return store.Errorf(store.ErrNotFound, "there is no document %s", path)
}

// Append adds to the end of a document, which keeps its mark. A new one begins with
// the draft's title as a heading.
func (l *Library) Append(ctx context.Context, tx *store.Tx, d Draft) (Document, error) {
	e, err := l.open(ctx, tx, d.Path)
	if err != nil {
		return Document{}, err
	}
	if err := e.writable(); err != nil {
		return Document{}, err
	}
	next := d.document()
	if old := e.current; old.exists() {
		if old.Content != "" && !strings.HasSuffix(old.Content, "\n") {
			old.Content += "\n"
		}
		next.Content = old.Content + next.Content
		next.Agent, next.Outside = cmp.Or(next.Agent, old.Agent), cmp.Or(old.Outside, next.Outside)
	} else if d.Title != "" {
		next.Content = "# " + d.Title + "\n\n" + next.Content
	}
	next.Title = ""
	return l.save(ctx, tx, e, next)
}

// heading returns the Markdown heading that a text begins with, or nothing.
func heading(content string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if title, ok := strings.CutPrefix(strings.TrimLeft(line, "#"), " "); ok && line[0] == '#' {
		return strings.TrimSpace(title)
	}
	return ""
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
