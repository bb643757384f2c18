package planka

import (
	"context"
	"fmt"
	"strings"
	"time"

	"office/internal/board"
	"office/internal/text"
)

const (
	// divider parts a description: the owner's to edit above it, the office's below.
	divider = "#### From the office"

	// dueHour is the time of day that Planka shows with a due date.
	dueHour = 17
)

// face is what a Planka card shows of ours, in the parts that can be changed there.
type face struct {
	List, Title, Due, Assignee string
	Context                    string // a digest
	Stage                      string // a digest of what the owner knew of the work
}

func (p *pass) faceOf(c board.Card) face {
	return face{
		List: p.lists[c.Status], Title: c.Title, Due: c.DueDate, Assignee: c.Assignee,
		Context: text.Digest(contextOf(describe(c))), Stage: stageOf(c),
	}
}

// redacted returns a card as Planka may see it: others may read the board.
func (s *session) redacted(c board.Card) board.Card {
	for _, words := range []*string{&c.Title, &c.Context, &c.Criteria, &c.Reason, &c.Result} {
		*words = s.desk.Config().Redact(*words)
	}
	return c
}

func (s *session) card(ctx context.Context, id int64) (board.Card, error) {
	c, err := s.desk.GetCard(ctx, id)
	return s.redacted(c), err
}

func stageOf(c board.Card) string {
	return text.Digest(fmt.Sprint(c.Status, " ", c.Run, " ", c.Result))
}

// reference ends a card's description. It finds the card again after a crash, and tells
// it from one that gets its id after a restore.
func reference(c board.Card) string {
	return fmt.Sprintf("Card %d, ref %s", c.ID, text.Digest(fmt.Sprint(c.ID, c.CreatedAt.UnixMilli()))[:8])
}

func describe(c board.Card) string {
	parts := []string{inert(c.Context), divider}
	section := func(title, body string) {
		if body = inert(body); body != "" {
			parts = append(parts, "**"+title+"**", body)
		}
	}
	if c.Status.Stuck() {
		section(listName(c.Status), c.Reason)
	}
	section("Done when", c.Criteria)
	section("Warnings", strings.Join(c.Flags, "\n\n"))
	if c.Outside != "" {
		section("Caution", "It may carry outside text ("+c.Outside+").")
	}
	if c.Status.Delivered() {
		section("Result", c.Result)
	}
	return strings.TrimSpace(strings.Join(append(parts, reference(c)), "\n\n"))
}

// contextOf returns the owner's part of a description.
func contextOf(description string) string {
	above, _, _ := strings.Cut("\n"+description, "\n"+divider)
	return strings.TrimSpace(above)
}

// disarmed pairs each thing that text from a model or from outside must not do with a
// spelling that reads the same: load an image, hold HTML, mention a user, or pose as the divider.
var disarmed = [][2]string{{"![", "!&#91;"}, {"<", "&lt;"}, {"@[", "@&#91;"}, {divider, "&#35;" + divider[1:]}}

// inert returns Markdown that is only read.
func inert(s string) string {
	s = text.Cut(text.Reveal(strings.TrimSpace(s)), maxText/2)
	for _, pair := range disarmed {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	return s
}

// original undoes [inert], for text that the owner has edited.
func original(s string) string {
	for _, pair := range disarmed {
		s = strings.ReplaceAll(s, pair[1], pair[0])
	}
	return s
}

// dueDay returns a card's due date on the office's calendar.
func (s *session) dueDay(c card) string {
	if c.DueDate.IsZero() {
		return ""
	}
	return c.DueDate.In(s.desk.Config().Location).Format(time.DateOnly)
}

func (s *session) dueTime(day string) nullable {
	date, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return nullable{set: true}
	}
	return nullable{true, time.Date(date.Year(), date.Month(), date.Day(), dueHour, 0, 0, 0, s.desk.Config().Location).Format(time.RFC3339)}
}
