package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"office/internal/desk"
	"office/internal/memory"
	"office/internal/text"
)

func (s *server) memoryRoutes() {
	s.route("/memory", s.memory, actions{"note": s.note, "upload": s.addFiles, "decide": s.decide})
	s.documentRoutes()
}

// shelf is one tab of the library. Decisions and meetings have lists of their own.
type shelf struct {
	Name    string
	listing memory.Listing
}

var shelves = []shelf{
	{"brain", memory.Listing{Kind: memory.KindBrain}},
	{"files", memory.Listing{Kind: memory.KindFile}},
	{"results", memory.Listing{Kind: memory.KindReview}},
	{"drafts", memory.Listing{Kind: memory.KindWorkspace}},
	{Name: "decisions"},
	{Name: "meetings"},
	{"deleted", memory.Listing{Deleted: true}},
}

type memoryPage struct {
	Shelves   []shelf
	Shelf     string
	Query     string
	Found     memory.Results
	Documents []memory.Document
	Decisions []memory.Decision
	Meetings  []memory.Meeting
	Older     string
	Added     []memory.Added
}

func (p memoryPage) view() view {
	return view{template: "memory", Title: "Memory", Section: "memory", Data: p}
}

func (s *server) memory(r *request) (view, error) {
	p, err := s.readShelf(r)
	return p.view(), err
}

func (s *server) readShelf(r *request) (p memoryPage, err error) {
	open, library, page := shelves[0], s.desk.Memory(), r.page(listSize)
	for _, candidate := range shelves {
		if candidate.Name == r.query("shelf") {
			open = candidate
		}
	}
	p = memoryPage{Shelves: shelves, Shelf: open.Name, Query: r.query("q")}
	switch {
	case p.Query != "":
		p.Shelf = ""
		p.Found, err = s.desk.Search(r.ctx, memory.Query{Text: p.Query, Limit: 20})
	case p.Shelf == "decisions":
		p.Decisions, err = library.Decisions(r.ctx, "", page)
		p.Older = older(r, p.Decisions, listSize, func(d memory.Decision) int64 { return d.ID })
	case p.Shelf == "meetings":
		p.Meetings, err = library.Meetings(r.ctx, "", page)
		p.Older = older(r, p.Meetings, listSize, func(m memory.Meeting) int64 { return m.ID })
	default:
		p.Documents, err = library.List(r.ctx, open.listing, page)
		p.Older = older(r, p.Documents, listSize, func(d memory.Document) int64 { return d.ID })
	}
	return p, err
}

// snippet is a line of a passage without its Markdown marks, from just before the first word sought.
func snippet(passage, query string) string {
	const lead, width = 8, 220 // words, characters
	words := strings.Fields(strings.NewReplacer("**", "", "`", "").Replace(passage))
	words = slices.DeleteFunc(words, func(word string) bool { return strings.Trim(word, "#>-|:") == "" })
	sought := slices.DeleteFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return len(word) < 4 })
	first := slices.IndexFunc(words, func(word string) bool {
		return slices.ContainsFunc(sought, func(s string) bool { return strings.Contains(strings.ToLower(word), s) })
	})
	if first > lead {
		words = append([]string{"…"}, words[first-lead:]...)
	}
	return text.Line(strings.Join(words, " "), width)
}

func (s *server) note(r *request) (next, error) {
	saved, err := s.desk.Memory().Note(r.ctx, r.field("note"))
	return next{say: "Noted in " + saved.Path + "."}, err
}

func (s *server) decide(r *request) (next, error) {
	_, err := s.desk.RecordDecision(r.ctx, desk.NewDecision{Title: r.line("title"), Choice: r.line("choice"), Rationale: r.line("rationale")})
	return next{say: "Recorded."}, err
}

func (s *server) addFiles(r *request) (next, error) {
	files, err := r.uploads()
	if err != nil {
		return next{}, err
	}
	added, err := s.desk.AddFiles(r.ctx, files, memory.AddOptions{Trusted: r.field("trusted") != "", Business: r.line("business")})
	if err != nil {
		return next{}, err
	}
	var say string
	for i, file := range added {
		if r.field("meeting") == "" || file.Error != "" {
			continue
		}
		if work, err := s.desk.WorkMeeting(r.ctx, file.Path); err != nil {
			added[i].Error = err.Error()
		} else {
			say = cmp.Or(say, fmt.Sprintf("%s is turning the notes into decisions and cards.", who(work.Agent)))
		}
	}
	p, err := s.readShelf(r)
	p.Added = added
	return next{show: new(p.view()), say: say}, err
}
