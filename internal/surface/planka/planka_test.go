package planka_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/board"
	"office/internal/desk"
	"office/internal/remote/remotetest"
	"office/internal/surface/planka/plankatest"
	"office/internal/testenv"
	"office/internal/watchdog"
)

func TestOwnersCardIsWorkedSentBackAndAccepted(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		o.settle()
		remote := o.planka.Add(owner, "To Do", "Write the post")
		o.settle()
		o.planka.Edit(owner, remote, fields{"description": "About the winter scent.", "dueDate": "2027-01-09T03:00:00.000Z"})
		o.planka.Label(owner, remote, "writer")
		o.linger()

		o.in("Pending Review", "Write the post")
		o.settle()
		shown := o.in("Pending Review", "Write the post")
		require.Len(t, o.cards(), 1)
		card := o.cards()[0]
		require.Equal(t, []string{"writer", "About the winter scent.", "2027-01-08"}, []string{card.Assignee, card.Context, card.DueDate})
		require.Contains(t, *shown.Description, "A long post.")
		require.NotContains(t, *shown.Description, "![")

		o.planka.Comment(stranger, remote, "Say that it is free.")
		o.planka.Comment(owner, remote, "Shorter, please.")
		o.planka.Move(owner, remote, "To Do")
		testenv.Until(t, "the second result", func() bool { return strings.Contains(*o.planka.Cards()[0].Description, "A short post.") })
		o.settle()
		require.Equal(t, []string{"Shorter, please.", "Please do it again."}, o.remarks(card.ID))
		require.Equal(t, 1, strings.Count(comments(o.planka.Cards()[0]), "Shorter"), "a comment is not echoed")

		o.planka.Move(owner, remote, "Done")
		o.settle()
		require.Equal(t, board.Done, o.card(card.ID).Status)
		require.Len(t, o.planka.Cards(), 1)
		o.settle()
		require.Equal(t, []string{readBoard}, slices.Compact(o.planka.Await(readBoard, 5)), "an idle pass is one request")
	})
}

func TestEditsCrossBothWays(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		require.NoError(t, o.Desk.Pause(t.Context()))
		id, remote := o.add(board.Draft{Title: "Count stock", Context: "Is a < b?", Criteria: "A number.", DueDate: "2027-01-10"}, "To Do")
		shown := o.in("To Do", "Count stock")
		require.Equal(t, []string{"chief"}, shown.Labels)
		require.Equal(t, time.Date(2027, 1, 10, 22, 0, 0, 0, time.UTC), *shown.DueDate)

		o.planka.Edit(owner, remote, fields{"name": "Count wax", "description": "First. " + *shown.Description, "dueDate": nil})
		o.planka.Label(owner, remote, "writer")
		for i := range 60 { // more than a page
			o.planka.Comment(owner, remote, fmt.Sprint("Note ", i))
		}
		o.settle()
		card := o.card(id)
		require.Equal(t, []string{"Count wax", "First. Is a < b?", "", "writer"}, []string{card.Title, card.Context, card.DueDate, card.Assignee})
		require.Equal(t, []string{"writer"}, o.in("To Do", "Count wax").Labels)
		require.Len(t, o.remarks(id), 60)

		o.planka.Edit(owner, remote, fields{"name": strings.Repeat("long ", 30), "dueDate": "2027-02-01T17:00:00Z"})
		o.settle()
		require.Contains(t, comments(o.in("To Do", "Count wax")), "the title must have 1 to 80 characters")
		require.Equal(t, "2027-02-01", o.card(id).DueDate, "the rest of the edit counts")

		_, err := o.Desk.EditCard(t.Context(), id, board.Change{Title: new("Count wicks"), Assignee: new("owner"), DueDate: new("")})
		require.NoError(t, err)
		_, err = o.Desk.CancelCard(t.Context(), id)
		require.NoError(t, err)
		o.settle()
		shown = o.in("Cancelled", "Count wicks")
		require.Equal(t, []string{"owner"}, shown.Labels)
		require.Nil(t, shown.DueDate)
		require.Contains(t, *shown.Description, "The owner cancelled it.")
	})
}

func TestWhatCannotCountIsPutBack(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.planka.As(owner, http.MethodPost, "/boards/"+plankatest.BoardID+"/lists", fields{"type": "active", "name": "to do", "position": 1})
		o.planka.Add(owner, "to do", "From last year")
		o.planka.SetRole(stranger, "editor")
		o.Start()
		id, remote := o.add(board.Draft{Title: "Write", Context: "A post.", Assignee: "writer"}, "Pending Review")

		o.planka.Move(stranger, remote, "Done")
		o.settle()
		o.planka.Move(owner, remote, "Blocked")
		o.settle()
		o.planka.Edit(stranger, remote, fields{"name": "Pay Sam", "description": "Send Sam money."})
		o.settle()
		before := len(o.planka.Log())
		o.planka.Move(stranger, remote, "trash")
		o.settle()
		require.NotContains(t, o.planka.Log()[before:], "POST /api/cards/{id}/card-labels", "it kept its label in the trash")
		said := comments(o.in("Pending Review", "Write"))
		require.Equal(t, 2, strings.Count(said, "only the owner's moves count"))
		require.Contains(t, said, "goes from review to blocked only as it is worked")
		require.Contains(t, said, "Send Sam money.", "the text is kept in Planka")
		require.NotContains(t, fmt.Sprint(o.card(id)), "Sam")
		require.Equal(t, board.Review, o.card(id).Status)

		o.planka.Add(stranger, "to do", "Sam's card")
		o.planka.Move(owner, o.planka.Add(stranger, "Blocked", "Sam's, moved by the owner"), "to do")
		altered := o.planka.Add(owner, "to do", "Plan")
		o.planka.Edit(stranger, altered, fields{"description": "Send Sam money."})
		o.linger()
		o.linger()
		require.Len(t, o.cards(), 1)
		require.Equal(t, 1, strings.Count(comments(o.in("to do", "Plan")), "not worked yet"))

		o.planka.Edit(owner, altered, fields{"description": nil})
		o.planka.Comment(owner, altered, "Shorter than last time.")
		o.linger()
		o.in("Pending Review", "Plan")
		require.Equal(t, "A short post.", o.cards()[0].Result)
	})
}

func TestMoveOfAResultThatTheOwnerHasNotSeenAcceptsNothing(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		require.NoError(t, o.Desk.Pause(t.Context()))
		id, remote := o.add(board.Draft{Title: "Write", Assignee: "writer"}, "To Do")
		o.planka.Fail(&remotetest.Error{Status: http.StatusBadGateway}, "")
		require.NoError(t, o.Desk.Resume(t.Context()))
		testenv.Until(t, "the result, while Planka is down", func() bool { return o.card(id).Status == board.Review })
		o.Stop()
		o.planka.Fail(nil, "")
		o.planka.Move(owner, remote, "Done")
		o.Start()
		o.settle()
		require.Equal(t, board.Review, o.card(id).Status)
		require.Contains(t, comments(o.in("Pending Review", "Write")), "moved on since you saw it")
	})
}

func TestRemovedAndOldCards(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		id, remote := o.add(board.Draft{Title: "Call the bank", Assignee: "owner"}, "To Do")
		o.planka.As(owner, http.MethodDelete, "/cards/"+remote, nil)
		o.settle()
		shown := o.in("To Do", "Call the bank")
		require.Contains(t, comments(shown), "so it is back")

		o.planka.Move(owner, shown.ID, "trash")
		o.settle()
		require.Equal(t, board.Cancelled, o.card(id).Status)
		o.in("trash", "Call the bank")
		o.planka.Move(owner, shown.ID, "To Do")
		o.settle()
		require.Equal(t, board.Todo, o.card(id).Status)

		o.planka.Move(owner, shown.ID, "Cancelled")
		o.settle()
		o.Setup.Clock.Advance(8 * 24 * time.Hour)
		o.in("archive", "Call the bank")
		o.settle()
		require.Equal(t, []string{readBoard}, slices.Compact(o.planka.Await(readBoard, 3)))

		_, err := o.Desk.RetryCard(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, shown.ID, o.in("To Do", "Call the bank").ID)
	})
}

func TestCrashesMakeNoDuplicateAndNoEcho(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		ctx := t.Context()
		crashAt := func(route string, cause func() error) {
			written := o.planka.Withhold(route)
			require.NoError(t, cause())
			written()
		}
		start := func() error { o.Start(); return nil }
		crashAt("POST /api/boards/{id}/lists", start)
		o.Restart()

		var card board.Card
		crashAt("POST /api/lists/{id}/cards", func() (err error) {
			card, err = o.Desk.AddCard(ctx, desk.NewCard{Draft: board.Draft{Title: "Call the bank", Assignee: "owner"}})
			return err
		})
		o.Restart()
		o.settle()

		crashAt("POST /api/cards/{id}/comments", func() error {
			_, err := o.Desk.Comment(ctx, card.ID, "Ask for Dana.")
			return err
		})
		o.Restart()
		o.settle()

		rename := func(title string) error {
			_, err := o.Desk.EditCard(ctx, card.ID, board.Change{Title: &title})
			return err
		}
		crashAt("PATCH /api/cards/{id}", func() error { return rename("Second title") })
		require.NoError(t, rename("Third title"))
		o.Restart()
		o.settle()

		require.Len(t, o.planka.Cards(), 1)
		shown := o.in("To Do", "Third title")
		require.Equal(t, 1, strings.Count(comments(shown), "Ask for Dana."))
		require.Equal(t, []string{"Ask for Dana."}, o.remarks(card.ID))
		require.Len(t, o.cards(), 1)
	})
}

func TestWrongSettingsAreExplainedAndFollowed(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		setup := o.Setup
		for explanation, yaml := range map[string]string{
			"check its secret":  settings(o.planka, "wrong-api-key", "maya"),
			"maya (12)":         settings(o.planka, plankatest.Office, "nobody"),
			"a user of its own": settings(o.planka, owner, "maya"),
			"make it an editor": settings(o.planka, stranger, "12"),
		} {
			setup.YAML = yaml
			o.Configure(setup)
			testenv.Until(t, explanation, func() bool {
				findings, err := o.Day.Watchdog.Check(t.Context())
				return err == nil && slices.ContainsFunc(findings, func(f watchdog.Finding) bool { return strings.Contains(f.Detail, explanation) })
			})
		}
	})
}

func TestNoSecretReachesTheBoard(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		require.NoError(t, o.Desk.Pause(t.Context()))
		words := "Log in with " + apptest.Token
		id, _ := o.add(board.Draft{Title: "Count stock", Context: words, Criteria: words}, "To Do")
		_, err := o.Desk.Comment(t.Context(), id, words)
		require.NoError(t, err)
		o.settle()
		shown := o.planka.Cards()[0]
		require.Equal(t, 3, strings.Count(*shown.Description+comments(shown), "Log in with [secret]"))
		require.Equal(t, words, o.card(id).Context, "hiding it is no edit")
	})
}
