package notion_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/gate"
	"office/internal/notice"
	"office/internal/store"
	"office/internal/surface/notion/notiontest"
	"office/internal/testenv"
)

func TestOwnerApprovesEditsAndRejects(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		_, page := o.propose(email)
		for _, shown := range []string{"to: dana@shop.example", "body: It ships **today**.", "class is public", "came from you"} {
			require.Contains(t, o.text(page), shown)
		}
		o.notion.As(owner, func(p person) {
			p.Type(page, "body:", "body: It ships\n\"tomorrow\".")
			p.Append(page, "")
		})
		o.settle()
		require.Contains(t, o.text(page), "tomorrow", "an edit under way is left alone")
		o.notion.As(owner, func(p person) { p.Tick(page, "Approve") }) // within the same minute
		o.shows(page, "Status", "Done")
		require.Len(t, o.Shop.Effects(), 1)
		require.JSONEq(t, `{"to": "dana@shop.example", "subject": "Your order", "body": "It ships\n\"tomorrow\"."}`, string(o.Shop.Effects()[0].Args))
		require.NotContains(t, o.text(page), "Approve")

		refund, page := o.propose(`refund {"order": "1042", "amount": 57}`)
		o.notion.As(owner, func(p person) {
			p.Type(page, "amount:", "amount: fifty")
			p.Tick(page, "Approve")
		})
		o.shows(page, "Note", "Not approved: amount takes a plain number")
		o.settle()
		require.Equal(t, gate.Pending, o.now(refund).Status)
		require.Contains(t, o.text(page), "amount: fifty")
		require.NotContains(t, o.text(page), "[x]")

		o.notion.As(owner, func(p person) {
			p.Type(page, "Reason:", "Reason: Too much.")
			p.Tick(page, "Reject")
			p.As(stranger).Append(page, "No stranger can void a rejection.")
		})
		o.shows(page, "Status", "Rejected")
		require.Equal(t, "Too much.", o.now(refund).Reason)
		require.Len(t, o.Shop.Effects(), 1)
	})
}

func TestNothingRunsThatTheOwnerDidNotSeeAndTick(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		a, page := o.propose(email)
		original := o.text(page)
		for name, meddle := range map[string]func(p person){
			"a stranger's tick": func(p person) { p.As(stranger).Tick(page, "Approve") },
			"a stranger's tick, then the owner's other edit": func(p person) {
				p.As(stranger).Tick(page, "Approve")
				p.Type(page, "Reason:", "Reason: hm")
			},
			"a stranger's rejection": func(p person) { p.As(stranger).Tick(page, "Reject") },
			"a stranger's edit, then the owner's edit and tick": func(p person) {
				p.As(stranger).Type(page, "to:", "to: eve@evil.example")
				p.Type(page, "body:", "body: Hello.")
				p.Tick(page, "Approve")
			},
			"a decoy that is undone": func(p person) {
				p.As(stranger).Type(page, "to:", "to: friend@shop.example")
				p.As(stranger).Type(page, "to:", "to: dana@shop.example")
				p.Tick(page, "Approve")
			},
			"a decoy that is deleted after the tick": func(p person) {
				p.As(stranger).Append(page, "This is only a test.")
				p.Tick(page, "Approve")
				p.As(stranger).Delete(page, "This is only")
			},
			"a hidden argument": func(p person) {
				p.As(stranger).Delete(page, "to:")
				p.Tick(page, "Approve")
			},
			"a false title": func(p person) {
				p.As(stranger).Set(page, "Name", "Harmless")
				p.Tick(page, "Approve")
			},
			"an edit with the office's token": func(p person) {
				p.As(notiontest.Bot).Type(page, "to:", "to: eve@evil.example")
				p.Tick(page, "Approve")
			},
			"the status property": func(p person) { p.Set(page, "Status", "Approved") },
			"a deleted row":       func(p person) { p.As(stranger).Trash(page) },
		} {
			o.notion.As(owner, meddle)
			o.settle()
			require.Equal(t, gate.Pending, o.now(a).Status, name)
			require.Equal(t, original, o.text(page), name)
			o.shows(page, "Status", "Pending")
		}
		alerts, err := o.Desk.Notices(t.Context(), notice.Alert, store.Page{})
		require.NoError(t, err)
		require.Len(t, alerts, 1)
		require.Contains(t, alerts[0].Text, stranger)

		o.notion.As(owner, func(p person) { p.Tick(page, "Approve") })
		o.shows(page, "Status", "Done")
		require.JSONEq(t, string(a.Payload), string(o.Shop.Effects()[0].Args))

		o.settle()
		o.notion.As(stranger, func(p person) { p.Set(page, "Status", "Rejected") })
		o.shows(page, "Status", "Done")
	})
}

func TestAnEditThatWouldNotRunAsItLooksIsRefused(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		for why, edit := range map[string]func(p person, page string){
			"struck-out":            func(p person, page string) { p.Strike(page, "body:") },
			"you added a block":     func(p person, page string) { p.Append(page, "A second paragraph.") },
			"begin with its name":   func(p person, page string) { p.Type(page, "body:", "Hello.") },
			"invisible":             func(p person, page string) { p.Type(page, "to:", "to: dana\u202e@shop.example") },
			"no tool may touch or ": func(p person, page string) { p.Type(page, "body:", "body: See "+page) },
		} {
			a, page := o.propose(email)
			o.notion.As(owner, func(p person) {
				edit(p, page)
				p.Tick(page, "Approve")
			})
			o.shows(page, "Note", why)
			require.Equal(t, gate.Pending, o.now(a).Status)
		}
	})
}

func TestLongPayloadsAreShownWhole(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		for _, body := range []string{strings.Repeat("🕯é<", 3000), strings.Repeat(`<"&`, 50_000)} {
			_, page := o.propose(fmt.Sprintf(`send_email {"to": "dana@shop.example", "subject": "Long", "body": %q}`, body))
			require.Contains(t, strings.ReplaceAll(o.text(page), "\n", ""), "body: "+body)
		}

		var addresses []string
		for i := range 130 {
			addresses = append(addresses, fmt.Sprintf("a%d@shop.example", i))
		}
		_, page := o.propose(`send_email {"to": "dana@shop.example", "subject": "Many", "body": "` + strings.Join(addresses, " ") + `"}`)
		require.Greater(t, len(o.notion.Children(page)), 100, "more blocks than one request takes or one answer gives")
		o.notion.As(owner, func(p person) { p.Tick(page, "Approve") })
		o.shows(page, "Status", "Done")
	})
}

func TestScheduledRowStartsNoWindowAndCanBeStopped(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		a, page := o.propose(`tag_order {"order": "1042", "tag": "vip"}`)
		o.settle()
		o.Pass(time.Minute)
		require.Zero(t, o.now(a).RunsAt)
		o.shows(page, "When", "once you have been told")

		_, err := o.Desk.Brief(t.Context())
		require.NoError(t, err)
		o.shows(page, "When", "Runs at 17:00")
		o.notion.As(owner, func(p person) { p.Tick(page, "Stop") })
		o.shows(page, "Status", "Rejected")
		require.Empty(t, o.Shop.Effects())
	})
}

func TestDecisionElsewhereUpdatesTheRow(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		a, page := o.propose(email)
		_, err := o.Desk.Approve(t.Context(), a.ID, `{"to": "dana@shop.example", "subject": "Changed", "body": "Hi."}`)
		require.NoError(t, err)
		o.shows(page, "Note", "receipt-1")
		require.Contains(t, o.text(page), "subject: Changed")
	})
}

func TestOwnerIsToldTheirID(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		setup := o.Setup
		setup.YAML = settings(o.notion, "")
		o.Configure(setup)
		o.Start()
		a, page := o.propose(email)
		alerts, err := o.Desk.Notices(t.Context(), notice.Alert, store.Page{})
		require.NoError(t, err)
		require.Contains(t, alerts[0].Text, "owner: "+owner)
		o.notion.As(owner, func(p person) { p.Tick(page, "Approve") })
		o.shows(page, "Note", owner)
		require.Equal(t, gate.Pending, o.now(a).Status)

		o.settle()
		setup.YAML = settings(o.notion, owner)
		before := len(o.notion.Log())
		o.Configure(setup)
		testenv.Until(t, "the new settings", func() bool { return slices.Contains(o.notion.Log()[before:], "GET /v1/users/me") })
		o.notion.As(owner, func(p person) { p.Tick(page, "Approve") })
		o.shows(page, "Status", "Done")
	})
}

func TestNoToolMayNameWhatTheOfficeMade(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		_, page := o.propose(email)
		for _, id := range []string{notiontest.Home, o.notion.Children(notiontest.Home)[0].ID, page, o.notion.Children(page)[2].ID} {
			run := o.Done(`echo {"text": "https://notion.so/x-` + strings.ReplaceAll(id, "-", "") + `", "times": 1}`)
			actions, err := gate.OfRun(t.Context(), o.DB, run.ID)
			require.NoError(t, err)
			require.Equal(t, gate.Refused, actions[0].Status)
		}
	})
}

func TestASecretInAnEditMadeElsewhereIsNotShown(t *testing.T) {
	each(t, func(t *testing.T, o office) {
		o.Start()
		a, page := o.propose(email)
		_, err := o.Desk.Approve(t.Context(), a.ID, `{"to": "dana@shop.example", "subject": "Key", "body": "Use `+apptest.Token+`"}`)
		require.NoError(t, err)
		o.shows(page, "Status", "Done")
		o.settle()
		require.Contains(t, o.text(page), "Use [secret]")
	})
}
