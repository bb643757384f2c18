package desk

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"office/internal/notice"
	"office/internal/store"
	"office/internal/text"
)

const (
	codeLength   = 10 // characters of 5 bits
	codeLife     = 10 * time.Minute
	codeAttempts = 5

	pairingSetting = "telegram:pairing"
	ownerSetting   = "telegram:owner"
	botSetting     = "telegram:bot"
)

// Pairing makes whoever sends its code to the bot the owner on Telegram.
type Pairing struct {
	Code      string     `json:"code"`
	Link      string     `json:"link,omitempty" doc:"Opens the bot and sends the code. Absent until the office has reached Telegram."`
	ExpiresAt store.Time `json:"expires_at"`
}

// invitation is what is kept of a [Pairing].
type invitation struct {
	Digest    string
	Attempts  int // that are left
	ExpiresAt time.Time
}

func readInvitation(ctx context.Context, q store.Querier, now store.Time) (i invitation, open bool, err error) {
	stored, err := q.Setting(ctx, pairingSetting)
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &i)
	}
	return i, i.Attempts > 0 && now.Before(i.ExpiresAt), err
}

func (i invitation) save(ctx context.Context, tx *store.Tx) error {
	stored, err := json.Marshal(i)
	if err != nil {
		return err
	}
	return tx.Set(ctx, pairingSetting, string(stored))
}

// PairTelegram returns a new code, and ends the one before. An account that is paired
// stays so until another uses the code.
func (d *Desk) PairTelegram(ctx context.Context) (Pairing, error) {
	if err := d.Reload(ctx); err != nil { // the owner may have added the section a moment ago
		return Pairing{}, err
	}
	switch telegram := d.Config().Telegram; {
	case telegram == nil:
		return Pairing{}, store.Errorf(store.ErrConflict, "Telegram is not set up: make a bot with @BotFather, put TELEGRAM_TOKEN=… in .env, "+
			"and add `telegram: {token: \"${TELEGRAM_TOKEN}\"}` to office.yaml")
	case telegram.Owner != 0:
		return Pairing{}, store.Errorf(store.ErrConflict, "office.yaml already names the owner on Telegram: remove `owner` to pair by a code")
	}
	return write(ctx, d, func(tx *store.Tx) (Pairing, error) {
		pairing := Pairing{Code: rand.Text()[:codeLength], ExpiresAt: tx.Now().Plus(codeLife)}
		bot, err := tx.Setting(ctx, botSetting)
		if err != nil {
			return pairing, err
		}
		if bot != "" {
			pairing.Link = "https://t.me/" + bot + "?start=" + pairing.Code
		}
		return pairing, invitation{text.Digest(pairing.Code), codeAttempts, pairing.ExpiresAt.Time}.save(ctx, tx)
	})
}

// NameTelegramBot records the user name of the office's bot, for [Pairing.Link].
func (d *Desk) NameTelegramBot(ctx context.Context, name string) error {
	return d.parts.DB.Write(ctx, func(tx *store.Tx) error { return tx.Set(ctx, botSetting, name) })
}

// TelegramOwner returns the owner's user id, which is zero until they pair, and whether
// a code waits to be used.
func (d *Desk) TelegramOwner(ctx context.Context) (id int64, pairing bool, err error) {
	if telegram := d.Config().Telegram; telegram != nil && telegram.Owner != 0 {
		return telegram.Owner, false, nil
	}
	stored, err := d.parts.DB.Setting(ctx, ownerSetting)
	if err == nil && stored != "" {
		id, err = strconv.ParseInt(stored, 10, 64)
	}
	if err == nil {
		_, pairing, err = readInvitation(ctx, d.parts.DB, d.Now())
	}
	return id, pairing, err
}

// ClaimTelegram makes a user the owner if they typed the code. Unlike the rest of the
// desk it may be called for anyone, so a few wrong codes end the pairing.
func (d *Desk) ClaimTelegram(ctx context.Context, typed string, user int64, name string) (paired bool, err error) {
	// A code has no 0 or 1, so those were read for O and I.
	code := strings.NewReplacer(" ", "", "-", "", "0", "O", "1", "I").Replace(strings.ToUpper(typed))
	if len(code) != codeLength {
		return false, nil
	}
	return write(ctx, d, func(tx *store.Tx) (bool, error) {
		invited, open, err := readInvitation(ctx, tx, tx.Now())
		if err != nil || !open {
			return false, err
		}
		if invited.Digest != text.Digest(code) {
			invited.Attempts--
			return false, invited.save(ctx, tx)
		}
		if err := (invitation{}).save(ctx, tx); err != nil {
			return false, err
		}
		if err := tx.Set(ctx, ownerSetting, strconv.FormatInt(user, 10)); err != nil {
			return false, err
		}
		return true, notice.Tell(ctx, tx, notice.Notice{Kind: notice.Alert, Text: "The Telegram account of " +
			text.Reveal(text.Line(name, 60)) + " (id " + strconv.FormatInt(user, 10) + ") is paired, and now speaks for the owner. /help says what it can do."})
	})
}
