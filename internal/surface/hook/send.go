package hook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"office/internal/config"
	"office/internal/desk"
	"office/internal/notice"
	"office/internal/outbound"
	"office/internal/pace"
	"office/internal/store"
	"office/internal/text"
)

const (
	sendTimeout = 20 * time.Second
	longestWait = 10 * time.Minute // that a receiver can ask for

	// An event is given up after leastTries if the receiver refuses it, or if it is
	// older than patience.
	leastTries = 3
	patience   = 24 * time.Hour
)

// Channel is the name under which a webhook takes notices from the outbox.
func Channel(webhook config.Webhook) string { return "webhook:" + text.Digest(string(webhook.URL)) }

// Send posts notices to each webhook, in order, until ctx ends.
func Send(ctx context.Context, d *desk.Desk, db *store.DB, webhooks []config.Webhook) {
	client := outbound.Client(sendTimeout)
	var senders sync.WaitGroup
	for _, webhook := range webhooks {
		s := &sender{desk: d, client: client, webhook: webhook, name: Channel(webhook)}
		senders.Go(func() { notice.Deliver(ctx, db, s.name, s) })
	}
	senders.Wait()
}

type sender struct {
	desk    *desk.Desk
	client  *http.Client
	webhook config.Webhook
	name    string
	tries   int // that failed, of the notice at hand
}

// event is the body of a request.
type event struct {
	Type      notice.Kind `json:"type"`
	Timestamp store.Time  `json:"timestamp"`
	Data      struct {
		Subject int64  `json:"subject_id,omitempty"`
		Agent   string `json:"agent,omitempty"`
		Text    string `json:"text"`
		Output  string `json:"output,omitempty"` // a reply or a brief, whole
	} `json:"data"`
}

// Deliver implements [notice.Channel]. A program is not the owner, so it never reports them told.
func (s *sender) Deliver(ctx context.Context, n notice.Notice) (bool, error) {
	if len(s.webhook.Kinds) > 0 && !slices.Contains(s.webhook.Kinds, string(n.Kind)) {
		return false, nil
	}
	request, err := s.request(ctx, n)
	if err != nil {
		return false, err
	}
	refused, err := s.post(request)
	if err != nil {
		err = fmt.Errorf("the webhook at %s: %w", request.URL.Host, err) // the rest of its URL may be a secret
		hopeless := refused || s.desk.Now().Sub(n.CreatedAt.Time) > patience
		if s.tries++; s.tries < leastTries || !hopeless || ctx.Err() != nil {
			return false, err
		}
		s.desk.Warn(ctx, s.name, fmt.Sprintf("Events are being dropped for %v. Check its entry under webhooks in office.yaml.", err))
	}
	s.tries = 0
	return false, nil
}

func (s *sender) request(ctx context.Context, n notice.Notice) (*http.Request, error) {
	whole, err := s.desk.WholeText(ctx, n)
	if err != nil {
		return nil, err
	}
	e, cfg := event{Type: n.Kind, Timestamp: n.CreatedAt}, s.desk.Config()
	e.Data.Subject, e.Data.Agent, e.Data.Text = n.Subject, n.Agent, cfg.Redact(n.Text)
	if whole != n.Text {
		e.Data.Output = cfg.Redact(whole)
	}
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(s.webhook.URL), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	id, now := "msg_"+text.Digest(n.Key()), strconv.FormatInt(s.desk.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", Sign(s.webhook.Key, id, now, body))
	return request, nil
}

// post reports whether a failure is a refusal, which time will not mend.
func (s *sender) post(request *http.Request) (refused bool, err error) {
	response, err := s.client.Do(request)
	if err != nil {
		return false, outbound.WithoutURL(err)
	}
	response.Body.Close()
	status := response.StatusCode
	if status < http.StatusMultipleChoices {
		return false, nil
	}
	busy := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	if busy {
		pace.Sleep(request.Context(), min(outbound.RetryAfter(response.Header), longestWait))
	}
	return !busy, fmt.Errorf("it answers %d %s", status, http.StatusText(status))
}

// Sign returns a request's signature by the Standard Webhooks scheme.
func Sign(key config.Secret, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
