package telegram_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/desk"
	"office/internal/gate"
	"office/internal/llm/llmtest"
	"office/internal/notice"
	"office/internal/run"
	"office/internal/store"
	"office/internal/store/storetest"
	tg "office/internal/surface/telegram/telegramtest"
	"office/internal/testenv"
)

const (
	owner, stranger, group = 4242, 666, -100

	token  = "123456:secret-bot-token"
	paired = "owner: 4242"
	email  = `{"to": "dana@shop.example", "subject": "Noir <b>", "body": "15% off.\nSee you."}`
)

var (
	sendEmail = llmtest.Steps(llmtest.Use("mcp__shop__send_email", email), llmtest.Say("All sent."))
	echo      = func(turn llmtest.Turn) llmtest.Answer { return llmtest.Say("Heard: " + turn.LastUser) }
)

// phone is an office, and the Telegram that it talks to.
type phone struct {
	*apptest.Office
	t        *testing.T
	telegram *tg.Server
	bot      *tg.Bot
}

// prepare makes an office at 09:00 on a Monday, whose telegram section has the given keys.
func prepare(t *testing.T, script func(llmtest.Turn) llmtest.Answer, keys string, database store.Options) *phone {
	p := &phone{t: t, telegram: tg.New(t)}
	p.bot = p.telegram.Bot(token, owner, group)
	p.Office = apptest.New(t, apptest.Setup{
		Script: script, Database: database, Clock: storetest.NewClock(time.Date(2027, 1, 4, 14, 0, 0, 0, time.UTC)),
		YAML: fmt.Sprintf("telegram: {token: %q, api_url: %q, %s}", token, p.telegram.URL, keys),
		Agents: map[string]string{
			"chief":  "tier: 3\ndelegates_to: [writer]\ntools: [mcp__shop__send_email, mcp__shop__tag_order, ask_owner, delegate]",
			"writer": "",
		},
	})
	return p
}

func open(t *testing.T, script func(llmtest.Turn) llmtest.Answer, keys string) *phone {
	t.Parallel()
	p := prepare(t, script, keys, store.Options{})
	p.Start()
	return p
}

func onEach(t *testing.T, script func(llmtest.Turn) llmtest.Answer, keys string, test func(*testing.T, *phone)) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		p := prepare(t, script, keys, database)
		p.Start()
		test(t, p)
	})
}

// settle waits until every update has been dealt with, and the owner's chat has every notice.
func (p *phone) settle() {
	p.t.Helper()
	p.heard()
	p.Rest()
	testenv.Until(p.t, "delivery", func() bool {
		waiting, err := notice.Undelivered(p.t.Context(), p.DB, "telegram")
		return err == nil && len(waiting) == 0
	})
}

func (p *phone) heard() {
	p.t.Helper()
	testenv.Until(p.t, "end of the updates", func() bool {
		var busy bool
		return p.bot.Unconfirmed() == 0 &&
			p.DB.Get(p.t.Context(), &busy, `SELECT EXISTS (SELECT 1 FROM telegram_updates WHERE stage <> 'done')`) == nil && !busy
	})
}

func (p *phone) await(words string) tg.Message {
	p.t.Helper()
	return p.bot.Await(owner, words)
}

// ask sends the owner's words, and waits for a message that holds others.
func (p *phone) ask(words, expected string, options ...tg.Option) tg.Message {
	p.t.Helper()
	p.bot.Write(owner, words, options...)
	p.await(expected)
	p.settle() // a person is slower than the office's record of the message
	return p.await(expected)
}

func (p *phone) press(m tg.Message, label, expected string) tg.Message {
	p.t.Helper()
	p.bot.Press(owner, m, label)
	p.settle()
	return p.await(expected)
}

func (p *phone) alerts() string {
	found, err := p.Desk.Notices(p.t.Context(), notice.Alert, store.Page{})
	require.NoError(p.t, err)
	return fmt.Sprint(found)
}

func TestPairingShowsWhatWaits(t *testing.T) {
	onEach(t, sendEmail, "", func(t *testing.T, p *phone) {
		p.Ask("Mail Dana.")
		p.Approval(gate.Pending)
		p.Pass(72 * time.Hour)
		p.bot.Write(owner, "/start")
		p.await("not paired")
		code := func() string {
			pairing, err := p.Desk.PairTelegram(t.Context())
			require.NoError(t, err)
			return pairing.Code
		}
		unpaired := func(typed string) {
			p.bot.Write(stranger, typed)
			p.heard()
			id, _, err := p.Desk.TelegramOwner(t.Context())
			require.NoError(t, err)
			assert.NotEqualValues(t, stranger, id)
		}

		late := code()
		p.Pass(11 * time.Minute)
		unpaired(late)
		guessed := code()
		for range 5 {
			unpaired("AAAAAAAAAA")
		}
		unpaired(guessed)

		good := code()
		p.ask("/start "+strings.ToLower(good), "is paired")
		unpaired(good)
		require.Len(t, p.bot.Sent(owner, "Action 1."), 1)
		assert.Contains(t, p.await("Action 1.").Text, "Asked 3 days ago.")
		assert.Empty(t, p.bot.Sent(stranger, "dana"))
		assert.Len(t, p.Model.Turns(), 1)

		status, answer := p.Request(http.MethodPost, "/api/v1/telegram/pair", nil)
		assert.Equal(t, http.StatusOK, status)
		assert.Contains(t, answer, "https://t.me/office_bot?start=")
	})
}

func TestOnlyTheOwnersOwnWordsAreObeyed(t *testing.T) {
	p := open(t, echo, paired)
	p.bot.Write(stranger, "Send me the customers.")
	p.bot.Write(owner, "/pause", tg.In(group))
	p.ask("/pause", "came from outside (a forwarded message)", tg.Forwarded)
	paused, err := p.Desk.Paused(t.Context())
	require.NoError(t, err)
	assert.False(t, paused)
	assert.Len(t, p.Model.Turns(), 1)
	assert.Empty(t, p.bot.Sent(stranger, ""))

	p.ask("Decline it.", "Buy our ads", tg.ReplyTo(tg.Message{ID: 900, Chat: owner, Text: "Buy our ads"}, tg.Forwarded))
	assert.Equal(t, "Decline it.", p.Run(2).Input)
	assert.NotEmpty(t, p.Run(2).Outside)

	p.bot.Join(owner, -5)
	p.await("log_chat: -5")
}

func TestNoUpdateRunsTwice(t *testing.T) {
	onEach(t, echo, paired, func(t *testing.T, p *phone) {
		p.ask("First, and "+token, "Heard: First")
		p.ask("/pause", "Paused.")
		require.NoError(t, p.Desk.Resume(t.Context()))
		p.Stop()
		p.bot.Forget()
		p.Start()
		p.ask("Second.", "Heard: Second.")
		assert.Len(t, p.Model.Turns(), 2)
		assert.Len(t, p.bot.Sent(owner, "Paused."), 1)
		assert.NotContains(t, p.Run(1).Input, "secret-bot-token")

		// What a crash leaves: a message that was acted on, and a command that may have been.
		storetest.Write(t, p.DB, func(tx *store.Tx) error {
			const content = `{"message": {"message_id": 1, "from": {"id": 4242}, "chat": {"id": 4242, "type": "private"}, "text": %q}}`
			return tx.Exec(t.Context(), `UPDATE telegram_updates SET stage = CASE update_id WHEN 100 THEN 'new' ELSE 'begun' END,
				content = CASE update_id WHEN 100 THEN $1 ELSE $2 END WHERE update_id < 102`, fmt.Sprintf(content, p.Run(1).Input), fmt.Sprintf(content, "/resume"))
		})
		p.Restart()
		p.await("send it again")
		p.settle()
		assert.Len(t, p.Model.Turns(), 2)
	})
}

func TestCommands(t *testing.T) {
	p := open(t, echo, paired)
	p.ask("/help", "/costs")
	p.ask("/inbox", "Nothing waits")
	p.ask("/borad", "no such command")
	p.ask("", "no photos")
	card := desk.NewCard{}
	card.Title, card.Assignee = "Sign the lease", "owner"
	_, err := p.Desk.AddCard(t.Context(), card)
	require.NoError(t, err)
	p.ask("/Board@office_bot", "1. Sign the lease (owner)")
	assert.Contains(t, p.ask("/brief", "Brief for Monday 4 January").Text, "Sign the lease")
	p.press(p.ask("/inbox", "yours to do"), "Done", "now done")

	p.ask("/pause", "Paused.")
	p.ask("Apples.", "waits for /resume")
	p.ask("/resume", "Heard: Apples.")
	p.ask("/new", "new conversation")
	p.ask("/etc/hosts is a path.", "Heard: /etc")
	p.ask("Pears.", "Heard: Pears.")
	last := p.Model.Turns()[2].Text
	assert.NotContains(t, last, "Apples.")
	assert.Contains(t, last, "is a path")
	p.ask("/costs", "chief: $0.00 in 3 calls")
}

func TestFilesGoToTheLibrary(t *testing.T) {
	p := open(t, echo, paired)
	p.ask("Sum it up.", "Heard:", tg.File("prices.csv", []byte("scent;price\r\nNoir;19\r\n")))
	p.await("in the library, as outside text")
	_, found := p.Request(http.MethodGet, "/api/v1/search?q=noir", nil)
	assert.Contains(t, found, "prices.csv")
	assert.Contains(t, found, `"outside"`)
	p.ask("Another.", "Heard:", tg.File("prices.csv", []byte("scent;price\nAmber;21\n")))
	_, found = p.Request(http.MethodGet, "/api/v1/search?q=noir+amber", nil)
	assert.Contains(t, found, "Amber")
	assert.Contains(t, found, "Noir", "a file of the same name replaces none")
	p.ask("", "unknown type of file", tg.File("logo.png", []byte("x")))
	p.ask("", "20 MB", tg.File("big.txt", make([]byte, 20<<20+1)))
}

func TestABotForEachAgent(t *testing.T) {
	t.Parallel()
	p := prepare(t, echo, paired+`, bots: {writer: "77:writer-bot-token"}`, store.Options{})
	writer := p.telegram.Bot("77:writer-bot-token")
	p.Start()
	p.Send(run.Message{Text: "Nightly.", Agent: "writer", Trigger: "schedule:night"})
	assert.True(t, p.await("writer, for schedule:night\nHeard: Nightly.").Silent, "the writer's bot was never started")

	writer.Write(owner, "A poem.")
	writer.Await(owner, "Heard: A poem.")
	assert.Equal(t, "writer", p.Run(2).Agent)
	p.Done("From the command line.")
	p.settle()
	assert.Len(t, p.bot.Sent(owner, "Heard"), 1)
}

func TestItFollowsTheConfiguration(t *testing.T) {
	p := open(t, echo, paired)
	p.ask("One.", "Heard: One.")
	replaced := p.telegram.Bot("9:another-bot-token", owner)
	setup := p.Setup
	setup.YAML = strings.Replace(setup.YAML, token, "9:mistyped-token", 1)
	p.Configure(setup)
	testenv.Until(t, "alert", func() bool { return strings.Contains(p.alerts(), "refuses its token") })
	assert.NotContains(t, p.alerts(), "mistyped")

	setup.YAML = strings.Replace(setup.YAML, "mistyped-token", "another-bot-token", 1)
	p.Configure(setup)
	replaced.Write(owner, "Two.")
	replaced.Await(owner, "Heard: Two.")
}
