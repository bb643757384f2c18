package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"office/internal/memory"
	"office/internal/pace"
	"office/internal/run"
	"office/internal/store"
)

const (
	// A run's Channel is this and the id of the bot that is to carry its reply.
	runChannel = "telegram:"

	forwardPrompt = "The owner forwarded this message. Tell them briefly what it says, and what you suggest."
	downloadTries = 3
)

// hear acts on a message from the owner.
func (x *exchange) hear(ctx context.Context, m *message) error {
	if m.Document != nil {
		return x.addFile(ctx, m)
	}
	if m.borrowed() && m.Text+m.Caption != "" {
		return x.askAbout(ctx, m, forwardPrompt, "a forwarded message", m.Text+m.Caption)
	}
	if m.Text == "" {
		return store.Errorf(store.ErrInvalid, "I read text and files, but no photos, voice or video. Write it, or send a document")
	}
	if name, rest := commandIn(m); name != "" {
		return x.command(ctx, m, name, rest)
	}
	if quoted := m.ReplyTo; quoted != nil {
		if quoted.borrowed() && quoted.Text+quoted.Caption != "" {
			return x.askAbout(ctx, m, m.Text, "a forwarded message", quoted.Text+quoted.Caption)
		}
		o, err := offerOf(ctx, x.db, x.bot, m.Chat.ID, quoted.ID)
		if err == nil && o.Awaits != "" {
			return x.typed(ctx, o, m.Text)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return x.converse(ctx, m, m.Text)
}

// converse gives the owner's words to the bot's agent.
func (x *exchange) converse(ctx context.Context, m *message, words string) error {
	fresh, err := x.db.Setting(ctx, x.freshSetting())
	if err != nil {
		return err
	}
	if err := x.ask(ctx, m, run.Message{Text: words, Fresh: fresh != ""}); err != nil || fresh == "" {
		return err
	}
	return x.db.Write(ctx, func(tx *store.Tx) error { return tx.Set(ctx, x.freshSetting(), "") })
}

// freshSetting is set from /new until the next message.
func (x *exchange) freshSetting() string { return "telegram:fresh:" + x.bot.id }

// askAbout starts a run on something that the owner sent and did not write.
func (x *exchange) askAbout(ctx context.Context, m *message, words, source, content string) error {
	return x.ask(ctx, m, run.Message{Text: words, Trigger: "telegram", Outside: source, Attachment: content})
}

// ask is safe to repeat, as the key starts one run for one message.
func (x *exchange) ask(ctx context.Context, m *message, request run.Message) error {
	request.Agent, request.Channel = x.bot.agent, runChannel+x.bot.id
	request.Key = fmt.Sprintf("%s:%d:%d", request.Channel, m.Chat.ID, m.ID)
	if _, err := x.desk.Ask(ctx, request); err != nil {
		return err
	}
	paused, err := x.desk.Paused(ctx)
	if paused {
		x.say(plain("The office is paused. Your message waits for /resume."))
	}
	return err
}

// addFile puts a document in the library, and has the agent do what its caption says.
func (x *exchange) addFile(ctx context.Context, m *message) error {
	data, err := x.bot.download(ctx, *m.Document)
	for try := 1; try < downloadTries && err != nil && !errors.Is(err, store.ErrTooLarge) && pace.Sleep(ctx, firstRetry); try++ {
		data, err = x.bot.download(ctx, *m.Document)
	}
	if err != nil {
		return err
	}
	name := cmp.Or(m.Document.Name, "file")
	folder := fmt.Sprintf("%s/%d/telegram/", x.bot.id, m.ID) // a phone calls every scan the same
	added, err := x.desk.AddFiles(ctx, []memory.File{{Name: folder + name, Data: data}}, memory.AddOptions{})
	if err != nil {
		return err
	}
	file := added[0]
	if file.Error != "" {
		return fmt.Errorf("%s: %s", name, file.Error)
	}
	x.say(plain("It is in the library, as outside text: ").with(code, file.Path))
	switch where := "The file is in the library as " + file.Path; {
	case strings.TrimSpace(m.Caption) == "":
		return nil
	case m.borrowed():
		return x.askAbout(ctx, m, forwardPrompt, "a forwarded message", m.Caption+"\n\n"+where)
	default:
		return x.askAbout(ctx, m, m.Caption, "a file sent by Telegram", where)
	}
}
