// Package hook connects the office to other programs: they start runs by posting to
// it, and it posts notices to them.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"office/internal/desk"
	"office/internal/run"
	"office/internal/store"
)

// Pattern is where [Receiver] is to be served.
const Pattern = "/hooks/{name}"

const (
	// maxBody leaves room for a form's files. The text in it is held to [run.MaxMessage].
	maxBody     = 10 << 20
	bodyTimeout = time.Minute
)

// Receiver starts a hook's run for whoever bears its secret.
func Receiver(d *desk.Desk) http.Handler { return receiver{d} }

type receiver struct{ desk *desk.Desk }

func (h receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "a hook takes POST")
		return
	}
	hook := h.desk.Config().Hooks[r.PathValue("name")] // an unknown one has no secret, which nothing bears
	if !hook.Secret.BorneBy(r.Header.Get("Authorization")) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, `check the hook's name, and send its secret as "Authorization: Bearer SECRET"`)
		return
	}
	trigger := run.ByHook + hook.Name
	message := run.Message{Text: hook.Prompt, Agent: hook.Agent, Trigger: trigger, Outside: trigger, Key: r.Header.Get("Idempotency-Key")}
	started, err := h.start(w, r, message)
	if err == nil {
		answer(w, http.StatusAccepted, "application/json", struct {
			Run int64 `json:"run_id"`
		}{started.ID})
		return
	}
	status, detail := desk.HTTPStatus(err), err.Error()
	switch {
	case errors.Is(err, errMediaType):
		status = http.StatusUnsupportedMediaType
	case status == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(h.untilRoom(r.Context(), trigger).Seconds()))))
	case status == http.StatusRequestEntityTooLarge:
		detail = "a hook takes up to 10 MB, with up to 1 MB of text in it"
	case status >= http.StatusInternalServerError: // the cause is the owner's business
		detail = "the office cannot take the request now: send it again later"
	}
	refuse(w, status, h.desk.Config().Redact(detail))
}

func (h receiver) start(w http.ResponseWriter, r *http.Request, message run.Message) (run.Run, error) {
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout)) // a server without deadlines still has the size limit
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return run.Run{}, err
	} else if err != nil {
		return run.Run{}, store.Errorf(store.ErrInvalid, "the body did not arrive whole: %v", err)
	}
	_ = connection.SetReadDeadline(time.Time{})
	content, err := bodyText(r.Context(), r.Header.Get("Content-Type"), body)
	if err != nil {
		return run.Run{}, err
	}
	message.Attachment = h.desk.Config().Redact(content) // a workflow may pass on its own headers
	return h.desk.Ask(r.Context(), message)
}

// untilRoom returns how long it is until the oldest of the runs that fill the hour leaves it.
func (h receiver) untilRoom(ctx context.Context, trigger string) time.Duration {
	recent, err := h.desk.Runs(ctx, run.Filter{StartedBy: trigger}, store.Page{Limit: h.desk.Config().Limits.RunsPerHour})
	if err != nil || len(recent) == 0 {
		return time.Hour
	}
	return max(recent[len(recent)-1].CreatedAt.Add(time.Hour).Sub(h.desk.Now().Time), time.Second)
}

// refuse answers in the API's shape, which is RFC 9457's.
func refuse(w http.ResponseWriter, status int, detail string) {
	answer(w, status, "application/problem+json", struct {
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, detail})
}

func answer(w http.ResponseWriter, status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
