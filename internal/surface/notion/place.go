package notion

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"office/internal/gate"
	"office/internal/notice"
	"office/internal/remote"
	"office/internal/store"
)

// ours is how the gate describes all that the office keeps in Notion.
const ours = "the owner's approvals and standups in Notion"

// The properties of a row, besides its title.
const (
	statusProperty = "Status"
	whenProperty   = "When"
	noteProperty   = "Note"
	keyProperty    = "Key"
)

// place is who and where the office is in Notion.
type place struct {
	bot                 string
	approvals, standups string // data sources
}

type column struct {
	Title  *struct{} `json:"title,omitempty"`
	Text   *struct{} `json:"rich_text,omitempty"`
	Select *choices  `json:"select,omitempty"`
}

type choices struct {
	Options []option `json:"options"`
}

type schema struct {
	Properties map[string]column `json:"properties"`
}

type database struct {
	record
	Sources []object `json:"data_sources"`
}

func (s *session) findPlace(ctx context.Context) error {
	if err := s.protect(ctx, s.settings.Page); err != nil {
		return err
	}
	var bot object
	if err := s.api.Do(ctx, http.MethodGet, "/users/me", nil, &bot); err != nil {
		return err
	}
	if bot.ID == s.settings.Owner {
		return errors.New("notion.owner is the integration's id: remove it, to be told your own")
	}
	home, err := s.api.page(ctx, s.settings.Page)
	switch {
	case remote.Refused(err, http.StatusNotFound):
		return fmt.Errorf("notion.page is not shared with the integration: add it under Connections in that page's menu (%w)", err)
	case err != nil:
		return err
	case home.InTrash:
		return errors.New("notion.page is in the trash: restore it, or name another")
	}
	words := column{Text: &struct{}{}}
	found := place{bot: bot.ID}
	found.approvals, err = s.findSource(ctx, bot.ID, "Approvals", map[string]column{
		statusProperty: {Select: &choices{statuses()}}, whenProperty: words, noteProperty: words, keyProperty: words,
	})
	if err != nil {
		return err
	}
	if found.standups, err = s.findSource(ctx, bot.ID, "Standups", map[string]column{keyProperty: words}); err != nil {
		return err
	}
	if err := s.askWhoOwns(ctx, home); err != nil {
		return err
	}
	s.place = found
	return nil
}

func (s *session) askWhoOwns(ctx context.Context, home page) error {
	if s.settings.Owner != "" {
		return nil
	}
	return notice.AlertOnce(ctx, s.db, "notion:owner", home.ID, fmt.Sprintf("Nobody can decide in Notion until office.yaml says who you are. "+
		"If you made the page yourself, add `owner: %s` under notion. If not, tick a box in any approval there, and its Note gives your id.",
		home.Creator.ID))
}

// findSource returns the data source of one of the office's databases, with all its
// columns. It makes the database only if neither our record nor the page has it.
func (s *session) findSource(ctx context.Context, bot, title string, columns map[string]column) (string, error) {
	setting := "notion:" + s.settings.Page + ":" + title
	id, err := s.db.Setting(ctx, setting)
	if err != nil {
		return "", err
	}
	found, err := s.openDatabase(ctx, id)
	if err == nil && found.ID == "" {
		found, err = s.lookForDatabase(ctx, bot, title)
	}
	switch {
	case err != nil:
		return "", err
	case found.ID == "":
		found, err = s.makeDatabase(ctx, title, columns)
	default:
		err = s.api.Do(ctx, http.MethodPatch, "/data_sources/"+found.Sources[0].ID, schema{columns}, nil)
	}
	if err != nil {
		return "", err
	}
	return found.Sources[0].ID, s.db.Write(ctx, func(tx *store.Tx) error {
		if err := gate.Protect(ctx, tx, ours, found.ID, found.Sources[0].ID); err != nil {
			return err
		}
		return tx.Set(ctx, setting, found.ID)
	})
}

// openDatabase returns the zero database for one that is gone.
func (s *session) openDatabase(ctx context.Context, id string) (found database, err error) {
	if id == "" {
		return database{}, nil
	}
	err = s.api.Do(ctx, http.MethodGet, "/databases/"+id, nil, &found)
	if remote.Refused(err, http.StatusNotFound) || err == nil && (found.InTrash || len(found.Sources) == 0) {
		return database{}, nil
	}
	return found, err
}

func (s *session) lookForDatabase(ctx context.Context, bot, title string) (database, error) {
	blocks, err := s.api.children(ctx, s.settings.Page)
	i := slices.IndexFunc(blocks, func(b block) bool { return b.Type == "child_database" && b.Title == title && b.Creator.ID == bot })
	if i < 0 {
		return database{}, err
	}
	return s.openDatabase(ctx, blocks[i].ID)
}

func (s *session) makeDatabase(ctx context.Context, title string, columns map[string]column) (made database, err error) {
	initial := schema{map[string]column{"Name": {Title: &struct{}{}}}}
	maps.Copy(initial.Properties, columns)
	err = s.api.Do(ctx, http.MethodPost, "/databases", struct {
		Parent  parent   `json:"parent"`
		Title   richText `json:"title"`
		Initial schema   `json:"initial_data_source"`
	}{parent{Type: "page_id", Page: s.settings.Page}, plain(title), initial}, &made)
	if err == nil && len(made.Sources) == 0 {
		err = errors.New("the integration cannot read the database that it made: let it read, insert and update content")
	}
	return made, err
}

func (s *session) protect(ctx context.Context, ids ...string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error { return gate.Protect(ctx, tx, ours, ids...) })
}
