package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"office/internal/desk"
	"office/internal/memory"
	"office/internal/surface/api"
	"office/internal/text"
)

type searchCommand struct {
	Text     []string `arg:"" help:"Plain words."`
	Kind     string   `help:"Only brain, workspace, review, decision, meeting, result, file or mail."`
	Business string   `help:"Only this business's, and what belongs to none." placeholder:"NAME"`
	Agent    string   `help:"Only what this agent wrote."`
	From     string   `placeholder:"YYYY-MM-DD" help:"The first day."`
	To       string   `placeholder:"YYYY-MM-DD" help:"The last day."`
	Limit    int      `default:"10" help:"How many to list."`
}

func (c searchCommand) Run(s *session) error {
	filter := query{"q": strings.Join(c.Text, " "), "kind": c.Kind, "business": c.Business, "agent": c.Agent, "from": c.From, "to": c.To, "limit": c.Limit}
	return show(s, reading("/search", filter), func(found memory.Results) {
		for _, hit := range found.Hits {
			if hit.Superseded {
				hit.Title += " (superseded by " + hit.SupersededBy + ")"
			}
			s.say("%s\n    %s\n    %s\n", hit.Title, hit.Citation, text.Line(hit.Text, 240))
		}
		if len(found.Hits) == 0 {
			s.say("Nothing was found.")
		}
		if found.Note != "" {
			s.note("%s", found.Note)
		}
	})
}

type noteCommand struct {
	Text []string `arg:"" help:"The note. \"-\" reads it from standard input."`
}

func (c noteCommand) Run(s *session) error {
	words, err := s.words(c.Text)
	if err != nil {
		return err
	}
	return show(s, posting("/notes", api.Note{Text: words}), func(inbox memory.Document) { s.say("Noted in %s.", inbox.Path) })
}

type docCommand struct {
	List    listDocs   `cmd:"" default:"withargs" help:"List documents."`
	Show    showDoc    `cmd:"" help:"Print a document."`
	Edit    editDoc    `cmd:"" help:"Edit a document in your editor."`
	History docHistory `cmd:"" help:"List a document's versions."`
	Undo    undoDoc    `cmd:"" help:"Undo the last change, or bring back a version."`
	Trust   trustDoc   `cmd:"" help:"Vouch for a document, so that it no longer counts as outside text."`
	Delete  deleteDoc  `cmd:"" help:"Delete a document. Undo brings it back."`
}

func (docCommand) Help() string {
	return `Examples:

    office doc list brain
    office doc history brain/CONTACTS.md
    office doc show brain/CONTACTS.md 3
    office doc undo brain/CONTACTS.md`
}

type listDocs struct {
	Folder  string `arg:"" optional:"" help:"Such as brain, review or workspace/growth."`
	Deleted bool   `help:"The deleted ones instead."`
	paging  `embed:""`
}

func (c listDocs) Run(s *session) error {
	return show(s, reading("/documents", c.with(query{"folder": c.Folder, "deleted": c.Deleted})), s.documents)
}

func (s *session) documents(list api.List[memory.Document]) {
	table(s, list.Items, "No documents.", "PATH\tVERSION\tBY\tWHEN\tBYTES\tOUTSIDE TEXT", func(d memory.Document) []any {
		size := fmt.Sprint(d.Size)
		if d.Deleted {
			size = "deleted"
		}
		return []any{d.Path, d.Version, d.Author, s.when(d.UpdatedAt), size, cmp.Or(d.Outside, "-")}
	})
	s.more(list.Next)
}

type byPath struct {
	Path string `arg:"" help:"Such as brain/MEMORY.md."`
}

func (c byPath) latest(s *session) (memory.Document, error) {
	return get[memory.Document](s, "/document", query{"path": c.Path})
}

// change applies a verb to the latest version.
func (c byPath) change(s *session, verb string) error {
	document, err := c.latest(s)
	if err != nil {
		return err
	}
	return show(s, posting("/document/"+verb, api.Versioned{Path: c.Path, Version: document.Version}), s.saved)
}

func (s *session) saved(d memory.Document) {
	if d.Deleted {
		s.say("%s is deleted. \"office doc undo\" brings it back.", d.Path)
	} else {
		s.say("%s is at version %d.", d.Path, d.Version)
	}
}

type showDoc struct {
	byPath  `embed:""`
	Version int `arg:"" optional:""`
}

func (c showDoc) Run(s *session) error {
	return show(s, reading("/document", query{"path": c.Path, "version": c.Version}), func(d memory.Document) {
		s.say("%s", strings.TrimRight(d.Content, "\n"))
	})
}

type editDoc byPath

func (c editDoc) Run(s *session) error {
	document, err := byPath(c).latest(s)
	if err != nil && !refusedWith(err, http.StatusNotFound) {
		return err
	}
	edited, err := s.edit("document-*.md", document.Content)
	if err != nil {
		return err
	}
	revision := api.Revision{Path: c.Path, Content: edited, From: document.Version}
	return givingBack(edited, show(s, request{http.MethodPut, "/document", revision}, s.saved))
}

type docHistory struct {
	byPath `embed:""`
	paging `embed:""`
}

func (c docHistory) Run(s *session) error {
	return show(s, reading("/document/history", c.with(query{"path": c.Path})), s.documents)
}

type undoDoc showDoc

func (c undoDoc) Run(s *session) error {
	return show(s, posting("/document/undo", api.Versioned{Path: c.Path, Version: c.Version}), s.saved)
}

type trustDoc struct {
	byPath  `embed:""`
	Version int `arg:"" optional:"" help:"The version that you read. If there is a newer one, nothing is trusted."`
}

func (c trustDoc) Run(s *session) error {
	if c.Version == 0 {
		return c.change(s, "trust")
	}
	return show(s, posting("/document/trust", api.Versioned{Path: c.Path, Version: c.Version}), s.saved)
}

type deleteDoc byPath

func (c deleteDoc) Run(s *session) error { return byPath(c).change(s, "delete") }

type byBusiness struct {
	Business string `help:"Only this business's, and what belongs to none." placeholder:"NAME"`
	paging   `embed:""`
}

type decisionsCommand struct {
	List listDecisions `cmd:"" default:"withargs" help:"List decisions."`
	Add  addDecision   `cmd:"" help:"Record a decision of yours."`
}

type listDecisions byBusiness

func (c listDecisions) Run(s *session) error {
	return show(s, reading("/decisions", c.with(query{"business": c.Business})), func(list api.List[memory.Decision]) {
		table(s, list.Items, "No decisions.", "ID\tAGE\tRULED BY\tTITLE\tCHOICE", func(d memory.Decision) []any {
			choice := text.Line(d.Choice, 60)
			if d.SupersededBy != 0 {
				choice += fmt.Sprintf(" (superseded by %d)", d.SupersededBy)
			}
			return []any{d.ID, age(d.DecidedAt), d.RuledBy, d.Title, choice}
		})
		s.more(list.Next)
	})
}

type addDecision struct {
	Title       string   `arg:""`
	Options     []string `name:"option" sep:"none" help:"An option that you weighed. Repeat it for each."`
	Choice      string   `required:"" help:"What you chose."`
	Rationale   string   `required:"" name:"why" help:"Why."`
	Reverses    int64    `placeholder:"ID" help:"The decision that this one reverses."`
	WhyReversed string   `help:"Why that one no longer holds."`
	Business    string   `help:"The business that it is about." placeholder:"NAME"`
}

func (c addDecision) Run(s *session) error {
	return show(s, posting("/decisions", desk.NewDecision(c)), func(d memory.Decision) { s.say("Decision %d is in %s.", d.ID, d.Path) })
}

type meetingsCommand byBusiness

func (c meetingsCommand) Run(s *session) error {
	return show(s, reading("/meetings", c.with(query{"business": c.Business})), func(list api.List[memory.Meeting]) {
		table(s, list.Items, "No meetings.", "HELD\tTITLE\tACTIONS\tDOCUMENT", func(m memory.Meeting) []any {
			return []any{s.when(m.HeldAt), m.Title, len(m.Actions), m.Path}
		})
		s.more(list.Next)
	})
}
