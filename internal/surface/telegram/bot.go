package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/outbound"
	"office/internal/pace"
	"office/internal/store"
	"office/internal/text"
)

const (
	pollSeconds = 30
	callTimeout = pollSeconds*time.Second + 15*time.Second

	quickTries = 3
	blip       = 200 * time.Millisecond

	// maxFile is the most that Telegram lets a bot download.
	maxFile = 20 << 20
)

var errFileTooLarge = store.Errorf(store.ErrTooLarge, "Telegram lets a bot fetch files of up to 20 MB: add a larger one with `office add`")

// bot calls the Bot API. None of its errors holds the token.
type bot struct {
	id     string // stays the same when the token is replaced
	agent  string // whom it speaks for; empty for the office's own bot
	token  string
	url    string
	client *http.Client
}

func newBot(apiURL, agent string, token config.Secret) *bot {
	id, _, _ := strings.Cut(string(token), ":")
	return &bot{id: text.Digest(id), agent: agent, token: string(token), url: apiURL, client: outbound.Client(callTimeout)}
}

// Check reports whether Telegram takes a bot's token.
func Check(ctx context.Context, apiURL string, token config.Secret) error {
	return newBot(apiURL, "", token).postOnce(ctx, "getMe", "application/json", []byte("{}"), nil)
}

func (b *bot) String() string { return cmp.Or(b.agent, "the office") + "'s Telegram bot" }

// refusal is Telegram's answer to a request that it did not carry out.
type refusal struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MovedTo    int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (r *refusal) Error() string { return fmt.Sprintf("Telegram answers %d %s", r.Code, r.Description) }

// refusalIn returns Telegram's refusal, which is the zero one for any other error.
func refusalIn(err error) refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return *r
	}
	return refusal{}
}

func (r refusal) badToken() bool {
	return r.Code == http.StatusUnauthorized || r.Code == http.StatusNotFound
}

// shutOut reports whether the bot can send this chat nothing until a person mends that.
func (r refusal) shutOut() bool {
	return r.badToken() || r.Code == http.StatusForbidden ||
		strings.Contains(r.Description, "chat not found") || strings.Contains(r.Description, "rights")
}

// final reports whether this one request will never be taken.
func (r refusal) final() bool {
	return (r.Code == http.StatusBadRequest || r.Code == http.StatusRequestEntityTooLarge) && !r.shutOut()
}

// call runs a method. Its result goes into result, unless that is nil.
func (b *bot) call(ctx context.Context, method string, parameters, result any) error {
	body, err := json.Marshal(parameters)
	if err != nil {
		return err
	}
	return b.post(ctx, method, "application/json", body, result)
}

// post waits out a 429, and a blip that a few quick tries get past.
func (b *bot) post(ctx context.Context, method, mediaType string, body []byte, result any) error {
	for failures := 0; ; {
		err := b.postOnce(ctx, method, mediaType, body, result)
		wait := blip
		switch refused := refusalIn(err); {
		case err == nil:
			return nil
		case refused.Code == http.StatusTooManyRequests:
			wait = time.Duration(max(refused.Parameters.RetryAfter, 1)) * time.Second
		case refused.Code != 0 && refused.Code < http.StatusInternalServerError:
			return err
		default:
			if failures++; failures == quickTries {
				return err
			}
		}
		if !pace.Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

func (b *bot) postOnce(ctx context.Context, method, mediaType string, body []byte, result any) error {
	status, content, err := b.fetch(ctx, http.MethodPost, "/bot"+b.token+"/"+method, mediaType, body)
	if err != nil {
		return err
	}
	var answer struct {
		refusal
		OK     bool            `json:"ok"`
		Result json.RawMessage `json:"result"`
	}
	switch err := json.Unmarshal(content, &answer); {
	case err != nil: // a proxy's page, not Telegram's word
		return fmt.Errorf("%s got HTTP %d, and no answer from Telegram", method, status)
	case !answer.OK:
		answer.Description = b.hideToken(answer.Description)
		return &answer.refusal
	case result == nil:
		return nil
	default:
		return json.Unmarshal(answer.Result, result)
	}
}

func (b *bot) fetch(ctx context.Context, method, path, mediaType string, body []byte) (status int, content []byte, err error) {
	defer func() {
		if failure, ok := errors.AsType[*url.Error](err); ok { // it quotes the URL
			err = errors.New("cannot reach Telegram: " + b.hideToken(failure.Err.Error()))
		}
	}()
	request, err := http.NewRequestWithContext(ctx, method, b.url+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if mediaType != "" {
		request.Header.Set("Content-Type", mediaType)
	}
	response, err := b.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(io.LimitReader(response.Body, maxFile+1))
	return response.StatusCode, content, err
}

func (b *bot) hideToken(s string) string {
	return strings.ReplaceAll(s, b.token[strings.Index(b.token, ":")+1:], "[secret]")
}

// updates confirms those before offset for good, and waits for more.
func (b *bot) updates(ctx context.Context, offset int64) (updates []update, err error) {
	err = b.call(ctx, "getUpdates", struct {
		Offset  int64    `json:"offset,omitempty"`
		Timeout int      `json:"timeout"`
		Allowed []string `json:"allowed_updates"`
	}{offset, pollSeconds, []string{"message", "callback_query", "my_chat_member"}}, &updates)
	return updates, err
}

// write sends a message or changes one, and returns its id.
func (b *bot) write(ctx context.Context, out outgoing, content rich) (int64, error) {
	method := "sendMessage"
	if out.MessageID != 0 {
		method = "editMessageText"
	}
	out.Text, out.Entities, out.Preview.Disabled = content.String(), content.entities(), true
	var sent message
	err := b.call(ctx, method, out, &sent)
	return sent.ID, err
}

// attach sends a text as a file.
func (b *bot) attach(ctx context.Context, chat int64, content string) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to memory cannot fail.
	_ = form.WriteField("chat_id", strconv.FormatInt(chat, 10))
	_ = form.WriteField("disable_notification", "true")
	file, _ := form.CreateFormFile("document", "message.txt")
	_, _ = io.WriteString(file, content)
	_ = form.Close()
	return b.post(ctx, "sendDocument", form.FormDataContentType(), body.Bytes(), nil)
}

func (b *bot) download(ctx context.Context, d document) ([]byte, error) {
	if d.Size > maxFile {
		return nil, errFileTooLarge
	}
	var file struct {
		Path string `json:"file_path"`
	}
	if err := b.call(ctx, "getFile", document{ID: d.ID}, &file); strings.Contains(refusalIn(err).Description, "too big") {
		return nil, errFileTooLarge
	} else if err != nil {
		return nil, err
	}
	status, content, err := b.fetch(ctx, http.MethodGet, "/file/bot"+b.token+"/"+file.Path, "", nil)
	switch {
	case err != nil:
		return nil, err
	case status != http.StatusOK:
		return nil, fmt.Errorf("the download got HTTP %d", status)
	case len(content) > maxFile:
		return nil, errFileTooLarge
	}
	return content, nil
}

// toast stops a pressed button from spinning, and shows a few words. Nothing depends
// on it, and Telegram refuses it for a press that is no longer recent.
func (b *bot) toast(ctx context.Context, p *press, words string) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_ = b.call(ctx, "answerCallbackQuery", struct {
		ID   string `json:"callback_query_id"`
		Text string `json:"text,omitempty"`
	}{p.ID, text.Line(words, 100)}, nil)
}
