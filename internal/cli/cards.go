package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"office/internal/board"
	"office/internal/desk"
	"office/internal/surface/api"
	"office/internal/text"
)

type boardCommand struct {
	Status   string `help:"Only this column: todo, doing, review, done, blocked or cancelled."`
	All      bool   `help:"Done and cancelled cards too."`
	Assignee string `help:"Only this agent's, or \"owner\" for your own."`
	Business string `help:"Only this business's."`
	Find     string `help:"Only those with this in the title." placeholder:"TEXT"`
	paging   `embed:""`
}

func (c boardCommand) Run(s *session) error {
	filter := query{"status": c.Status, "open": !c.All && c.Status == "", "assignee": c.Assignee, "business": c.Business, "q": c.Find}
	return show(s, reading("/cards", c.with(filter)), func(list api.List[board.Card]) {
		slices.SortFunc(list.Items, func(a, b board.Card) int {
			column := slices.Index(board.Statuses, a.Status) - slices.Index(board.Statuses, b.Status)
			return cmp.Or(column, cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.ID, b.ID))
		})
		table(s, list.Items, "No cards.", "ID\tSTATUS\tPRIORITY\tASSIGNEE\tDUE\tTITLE", func(card board.Card) []any {
			if card.Status == board.Blocked {
				card.Title += " (" + text.Line(card.Reason, 70) + ")"
			}
			return []any{card.ID, card.Status, card.Priority, card.Assignee, cmp.Or(card.DueDate, "-"), card.Title}
		})
		s.more(list.Next)
	})
}

type cardCommand struct {
	Show     showCard     `cmd:"" default:"withargs" help:"Show a card with its result and history."`
	Accept   acceptCard   `cmd:"" help:"Accept a result, or finish your own card."`
	SendBack sendBackCard `cmd:"" help:"Have the same agent work it again, with your comment."`
	Add      addCard      `cmd:"" help:"Add a card."`
	Edit     editCard     `cmd:"" help:"Change a card."`
	Comment  commentCard  `cmd:"" help:"Comment on a card. Its next run reads that."`
	Cancel   cancelCard   `cmd:"" help:"Cancel a card and the work under it."`
	Retry    retryCard    `cmd:"" help:"Get a blocked or cancelled card going again."`
}

func (cardCommand) Help() string {
	return `Examples:

    office card 7
    office card accept 7
    office card send-back 7 "Shorter, and name the price."
    office card add "Draft the March newsletter" --to growth --due 2027-03-01`
}

type byID struct {
	ID int64 `arg:""`
}

type showCard byID

func (c showCard) Run(s *session) error {
	return show(s, reading(at("/cards", c.ID), nil), func(card desk.CardFile) {
		s.say("Card %d: %s", card.ID, card.Title)
		facts := []string{string(card.Status), string(card.Priority), "for " + card.Assignee, "from " + card.Author, card.Cost.String()}
		if card.DueDate != "" {
			facts = append(facts, "due "+card.DueDate)
		}
		s.say("%s", strings.Join(facts, " · "))
		related := func(c board.Card) string { return fmt.Sprintf("%d  %s (%s, %s)", c.ID, c.Title, c.Assignee, c.Status) }
		s.block("Why it is "+string(card.Status), card.Reason)
		s.block("Context", card.Context)
		s.block("Done when", card.Criteria)
		s.block("Comes after", each(card.Earlier, related)...)
		s.block("Cards under it", each(card.Children, related)...)
		s.block(strings.TrimSpace("Result "+card.ResultPath), card.Result)
		s.block("Check", card.CheckLines()...)
		s.block("Take care", card.Flags...)
		s.block("Rests on", each(card.Sources, func(source board.Source) string { return source.Name + " (" + source.Kind + ")" })...)
		s.block("History", each(card.Comments, func(c board.Comment) string {
			return fmt.Sprintf("%s  %s: %s", s.when(c.CreatedAt), c.Author, c.Text)
		})...)
		switch card.Status {
		case board.Review:
			s.note("\nNext: office card accept %d, or office card send-back %[1]d \"what to change\"", card.ID)
		case board.Blocked:
			s.note("\nNext: office card retry %d, or office card cancel %[1]d", card.ID)
		}
	})
}

func each[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

func (s *session) moved(card board.Card) {
	s.say("Card %d “%s” is %s's, in %s.", card.ID, card.Title, card.Assignee, card.Status)
}

type acceptCard struct {
	byID `embed:""`
	Edit bool `help:"Edit the result in your editor first."`
}

func (c acceptCard) Run(s *session) error {
	var acceptance api.Acceptance
	if c.Edit {
		card, err := get[board.Card](s, at("/cards", c.ID), nil)
		if err != nil {
			return err
		}
		if acceptance.Result, err = s.edit("result-*.md", card.Result+"\n"); err != nil {
			return err
		}
		if strings.TrimSpace(acceptance.Result) == "" {
			return errors.New("the result is empty, so nothing was accepted")
		}
	}
	s.working() // a card may come after one of the owner's own
	return givingBack(acceptance.Result, show(s, posting(at("/cards", c.ID, "accept"), acceptance), s.moved))
}

type commentCard struct {
	byID `embed:""`
	Text []string `arg:"" help:"Your comment. \"-\" reads it from standard input."`
}

func (c commentCard) Run(s *session) error { return c.post(s, "comments") }

func (c commentCard) post(s *session, verb string) error {
	words, err := s.words(c.Text)
	if err != nil {
		return err
	}
	return show(s, posting(at("/cards", c.ID, verb), api.Comment{Comment: words}), s.moved)
}

type sendBackCard commentCard

func (c sendBackCard) Run(s *session) error { return commentCard(c).post(s.working(), "send-back") }

type cancelCard byID

func (c cancelCard) Run(s *session) error {
	return show(s.working(), posting(at("/cards", c.ID, "cancel"), nil), s.moved)
}

type retryCard byID

func (c retryCard) Run(s *session) error {
	return show(s.working(), posting(at("/cards", c.ID, "retry"), nil), s.moved)
}

type addCard struct {
	Title    string  `arg:""`
	To       string  `help:"An agent, or \"owner\". Default: the chief." placeholder:"AGENT"`
	Context  string  `help:"All that they need to know."`
	Criteria string  `help:"How to tell that it is done."`
	Due      string  `placeholder:"YYYY-MM-DD" help:"When it is due."`
	Priority string  `help:"P0, the most urgent, to P3."`
	After    []int64 `help:"Cards that must be finished first." placeholder:"ID"`
	Research bool    `help:"It must rest on an outside source."`
	Business string  `help:"The business that it is about."`
}

func (c addCard) Run(s *session) error {
	return show(s.working(), posting("/cards", desk.NewCard{Business: c.Business, Draft: board.Draft{
		Title: c.Title, Assignee: c.To, Context: c.Context, Criteria: c.Criteria, DueDate: c.Due,
		Priority: board.Priority(strings.ToUpper(c.Priority)), AfterIDs: c.After, Research: c.Research,
	}}), s.moved)
}

type editCard struct {
	byID     `embed:""`
	Title    *string         `help:"Its title."`
	Assignee *string         `name:"to" help:"An agent, or \"owner\"." placeholder:"AGENT"`
	Context  *string         `help:"All that they need to know."`
	Criteria *string         `help:"How to tell that it is done."`
	DueDate  *string         `name:"due" placeholder:"YYYY-MM-DD" help:"When it is due."`
	Priority *board.Priority `help:"P0, the most urgent, to P3."`
}

func (c editCard) Run(s *session) error {
	change := board.Change{Title: c.Title, Assignee: c.Assignee, Context: c.Context, Criteria: c.Criteria, DueDate: c.DueDate, Priority: c.Priority}
	return show(s.working(), request{http.MethodPatch, at("/cards", c.ID), change}, s.moved)
}
