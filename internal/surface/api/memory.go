package api

import (
	"context"
	"net/http"

	"office/internal/desk"
	"office/internal/memory"
	"office/internal/store"
)

// Revision replaces one version of a document.
type Revision struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	From    int    `json:"from_version" doc:"The version that was edited; 0 for a new document. If it is not the latest, the answer is 409."`
}

// Versioned names one version of a document.
type Versioned struct {
	Path    string `json:"path"`
	Version int    `json:"version,omitempty"`
}

// Note is a line for the inbox.
type Note struct {
	Text string `json:"text"`
}

func (s *server) memoryRoutes() {
	library := s.desk.Memory()
	route(s, "GET /search", "Search all that the business has written down", func(ctx context.Context, q *searchQuery) (memory.Results, error) {
		return s.desk.Search(ctx, memory.Query(*q))
	})
	route(s, "GET /documents", "List documents", func(ctx context.Context, q *documentQuery) (List[memory.Document], error) {
		which := memory.Listing{Folder: q.Folder, Kind: q.Kind, Business: q.Business, Deleted: q.Deleted}
		return paged(ctx, q.Paging, library.List, which, func(d memory.Document) int64 { return d.ID })
	})
	route(s, "GET /document", "Get a document, or an earlier version of it", func(ctx context.Context, q *versionQuery) (memory.Document, error) {
		if q.Version == 0 {
			return library.Get(ctx, q.Path)
		}
		return library.Version(ctx, q.Path, q.Version)
	})
	route(s, "GET /document/history", "List a document's versions", func(ctx context.Context, q *historyQuery) (List[memory.Document], error) {
		return paged(ctx, q.Paging, library.History, q.Path, func(d memory.Document) int64 { return int64(d.Version) })
	})
	route(s, "PUT /document", "Write a document", func(ctx context.Context, in *Body[Revision]) (memory.Document, error) {
		return library.Edit(ctx, in.Body.Path, in.Body.Content, in.Body.From)
	})
	route(s, "POST /document/undo", "Bring back a version, or else undo the last change", versioned(library.Undo))
	route(s, "POST /document/trust", "Vouch for the latest version, so that it is no longer outside text", versioned(library.Vouch))
	route(s, "POST /document/delete", "Delete the latest version's document; its history stays", versioned(library.Delete))
	route(s, "POST /notes", "Add a note to brain/INBOX.md", func(ctx context.Context, in *Body[Note]) (memory.Document, error) {
		return library.Note(ctx, in.Body.Text)
	})

	route(s, "GET /decisions", "List decisions", func(ctx context.Context, q *businessQuery) (List[memory.Decision], error) {
		return paged(ctx, q.Paging, library.Decisions, q.Business, func(d memory.Decision) int64 { return d.ID })
	})
	route(s, "POST /decisions", "Record a decision", func(ctx context.Context, in *Body[desk.NewDecision]) (memory.Decision, error) {
		return s.desk.RecordDecision(ctx, in.Body)
	}, answers(http.StatusCreated))
	route(s, "GET /meetings", "List meetings", func(ctx context.Context, q *businessQuery) (List[memory.Meeting], error) {
		return paged(ctx, q.Paging, library.Meetings, q.Business, func(m memory.Meeting) int64 { return m.ID })
	})
	route(s, "POST /meetings", "Have the chief turn a document of notes into decisions and cards", func(ctx context.Context, in *Body[Versioned]) (Started, error) {
		started, err := s.desk.WorkMeeting(ctx, in.Body.Path)
		return Started{started.ID}, err
	}, answers(http.StatusAccepted))
	route(s, "GET /team-context", "List what the team has shared that has not expired", func(ctx context.Context, q *businessQuery) (List[memory.TeamNote], error) {
		read := func(ctx context.Context, business string, page store.Page) ([]memory.TeamNote, error) {
			return library.TeamContext(ctx, "", business, page)
		}
		return paged(ctx, q.Paging, read, q.Business, func(n memory.TeamNote) int64 { return n.ID })
	})
	s.fileRoutes()
}

type searchQuery struct {
	Text     string      `query:"q"    doc:"Plain words, never syntax."`
	Kind     memory.Kind `query:"kind" enum:"brain,workspace,review,decision,meeting,result,file,mail"`
	Business string      `query:"business"`
	Agent    string      `query:"agent" doc:"Who wrote it."`
	From     string      `query:"from"  doc:"The first day." example:"2027-01-01"`
	To       string      `query:"to"    doc:"The last day."`
	Limit    int         `query:"limit" default:"10" minimum:"1" maximum:"1000"`
}

type businessQuery struct {
	Paging
	Business string `query:"business"`
}

type documentQuery struct {
	Paging
	Folder   string      `query:"folder" example:"brain"`
	Kind     memory.Kind `query:"kind"   enum:"brain,workspace,review,decision,meeting,result,file,mail"`
	Business string      `query:"business"`
	Deleted  bool        `query:"deleted" doc:"The deleted ones instead."`
}

type versionQuery struct {
	Path    string `query:"path" required:"true" example:"brain/MEMORY.md"`
	Version int    `query:"version"`
}

type historyQuery struct {
	Paging
	Path string `query:"path" required:"true"`
}

func versioned(change func(context.Context, string, int) (memory.Document, error)) func(context.Context, *Body[Versioned]) (memory.Document, error) {
	return func(ctx context.Context, in *Body[Versioned]) (memory.Document, error) {
		return change(ctx, in.Body.Path, in.Body.Version)
	}
}
