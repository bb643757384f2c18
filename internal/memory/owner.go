package memory

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"office/internal/config"
	"office/internal/store"
)

// Listing chooses documents. A zero field filters nothing.
type Listing struct {
	Folder   string // such as "brain" or "workspace/writer", with all below it
	Kind     Kind
	Business string
	Deleted  bool // the deleted ones instead, to bring one back
}

// List returns a page of documents without their content, the last created first.
func (l *Library) List(ctx context.Context, which Listing, page store.Page) ([]Document, error) {
	if err := which.Kind.check(); err != nil {
		return nil, err
	}
	var f store.Filter
	if which.Folder != "" {
		inside, err := locate(which.Folder + "/x")
		if err != nil {
			return nil, store.Errorf(store.ErrInvalid, "there is no folder %.200q: begin with one such as brain or workspace", which.Folder)
		}
		prefix := strings.TrimSuffix(inside.key(), "x")
		f.And("kind = ? AND substr(path_key, 1, ?) = ?", inside.kind, utf8.RuneCountInString(prefix), prefix)
	}
	store.Equal(&f, "kind", which.Kind)
	store.Equal(&f, "business", config.BusinessKey(which.Business))
	if which.Deleted {
		f.And("deleted = 1 AND id IN (SELECT document_id FROM document_versions WHERE deleted = 1)") // by the index
	} else {
		f.And("deleted = 0")
	}
	if err := l.refresh(ctx); err != nil {
		return nil, err
	}
	columns := strings.NewReplacer("d.", "", "v.", "").Replace(summaryColumns)
	return store.List[Document](ctx, l.db, `SELECT `+columns+` FROM (SELECT d.path_key, `+summaryColumns+` FROM`+currentVersions+`) listed`, f, page)
}

// History returns a page of a document's versions without their content, newest first.
// The page's Before is a version.
func (l *Library) History(ctx context.Context, path string, page store.Page) ([]Document, error) {
	d, err := l.latest(ctx, path)
	if err != nil {
		return nil, err
	}
	if d.Version == 0 {
		return nil, notFound(path)
	}
	if page.Before <= 0 {
		page.Before = int64(d.Version) + 1
	}
	versions := []Document{}
	err = l.db.Select(ctx, &versions, `SELECT `+summaryColumns+` FROM`+allVersions+`WHERE d.id = $1 AND v.version < $2
		ORDER BY v.version DESC LIMIT $3`, d.ID, page.Before, page.Size())
	return versions, err
}

const allVersions = ` documents d JOIN document_versions v ON v.document_id = d.id `

// Version returns one version of a document.
func (l *Library) Version(ctx context.Context, path string, version int) (Document, error) {
	d, err := l.latest(ctx, path)
	if err != nil {
		return Document{}, err
	}
	return versionOf(ctx, l.db, path, d.ID, version)
}

func versionOf(ctx context.Context, q store.Querier, path string, id int64, version int) (Document, error) {
	var d Document
	err := q.Get(ctx, &d, `SELECT `+documentColumns+` FROM`+allVersions+`WHERE d.id = $1 AND v.version = $2`, id, version)
	if errors.Is(err, store.ErrNotFound) {
		err = store.Errorf(store.ErrNotFound, "%s has no version %d", path, version)
	}
	return d, err
}

// revise saves the version that next makes of what is at a path.
func (l *Library) revise(ctx context.Context, path string, next func(*store.Tx, entry) (Document, error)) (saved Document, err error) {
	if _, err := l.latest(ctx, path); err != nil { // keeps an edit of the file even if next refuses
		return Document{}, err
	}
	err = l.db.Write(ctx, func(tx *store.Tx) error {
		e, err := l.open(ctx, tx, path)
		if err != nil {
			return err
		}
		if err := e.writable(); err != nil {
			return err
		}
		d, err := next(tx, e)
		if err != nil {
			return err
		}
		d.Author = config.Owner
		saved, err = l.save(ctx, tx, e, d)
		return err
	})
	return saved, err
}

// at refuses unless the version that the owner started from, or 0 for none, is still current.
func (e entry) at(version int) error {
	switch {
	case version == e.current.Version || version == 0 && !e.current.exists():
		return nil
	case e.current.Version == 0:
		return notFound(e.path)
	default:
		return store.Errorf(store.ErrConflict, "%s is now at version %d, by %s: open it again, and make your change to that",
			e.path, e.current.Version, e.current.Author)
	}
}

// Edit saves the owner's text in place of version from, which is 0 for a new document.
// The document keeps its mark: see [Library.Vouch].
func (l *Library) Edit(ctx context.Context, path, content string, from int) (Document, error) {
	return l.revise(ctx, path, func(tx *store.Tx, e entry) (Document, error) {
		if err := e.at(from); err != nil {
			return Document{}, err
		}
		return e.ownersEdit(ctx, tx, strings.ReplaceAll(content, "\r\n", "\n")) // as browsers send it
	})
}

// Delete removes a document that is at version from. Its history stays.
func (l *Library) Delete(ctx context.Context, path string, from int) (Document, error) {
	return l.revise(ctx, path, func(_ *store.Tx, e entry) (Document, error) {
		if !e.current.exists() {
			return Document{}, notFound(path)
		}
		return e.current.deletion(), e.at(from)
	})
}

func (d Document) deletion() Document {
	return Document{Title: d.Title, Agent: d.Agent, Outside: d.Outside, Deleted: true}
}

// Vouch clears the mark of a document whose version from the owner has read.
func (l *Library) Vouch(ctx context.Context, path string, from int) (Document, error) {
	return l.revise(ctx, path, func(_ *store.Tx, e entry) (Document, error) {
		if !e.current.exists() {
			return Document{}, notFound(path)
		}
		vouched := e.current
		vouched.Outside = ""
		return vouched, e.at(from)
	})
}

// Undo brings back version to, with the mark that it had, as a new version. With 0 it
// undoes the last change, which for a document's first version deletes it.
func (l *Library) Undo(ctx context.Context, path string, to int) (Document, error) {
	return l.revise(ctx, path, func(tx *store.Tx, e entry) (Document, error) {
		switch {
		case e.current.Version == 0:
			return Document{}, notFound(path)
		case to == 0 && e.current.Version == 1:
			return e.current.deletion(), nil
		case to == 0:
			to = e.current.Version - 1
		}
		return versionOf(ctx, tx, path, e.current.ID, to)
	})
}

// Note adds the owner's words to brain/INBOX.md, as one dated item.
func (l *Library) Note(ctx context.Context, note string) (saved Document, err error) {
	if note = strings.TrimSpace(note); note == "" {
		return Document{}, store.Errorf(store.ErrInvalid, "the note is empty")
	}
	item := "- " + l.local(l.db.Now()).Format("2006-01-02 15:04") + " " + strings.ReplaceAll(note, "\n", "\n  ") + "\n"
	err = l.db.Write(ctx, func(tx *store.Tx) error {
		saved, err = l.Append(ctx, tx, Draft{Path: inboxPath, Title: "Inbox", Content: item, Author: config.Owner})
		return err
	})
	return saved, err
}

// local returns a time on the owner's clock.
func (l *Library) local(t store.Time) time.Time {
	if zone := l.cfg().Location; zone != nil {
		return t.In(zone)
	}
	return t.Time
}
