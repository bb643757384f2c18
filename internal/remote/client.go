// Package remote is what the mirrors on other people's services share: a polite JSON
// client, and a loop that outlasts an outage.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/outbound"
	"office/internal/pace"
	"office/internal/text"
)

const (
	requestLimit = time.Minute
	maxAnswer    = 64 << 20
	maxComplaint = 64 << 10
	longestWait  = time.Hour
)

// Client calls one service, for one goroutine. It never repeats a request, as a write
// that seemed to fail may have been made.
type Client struct {
	Service string // its name, for errors
	URL     string // to which paths are added
	Header  http.Header
	Secret  config.Secret // in Header, and kept out of errors
	Pace    time.Duration // the least time between two requests

	next time.Time // no request starts before this
}

// Refusal is an answer whose status is not a success.
type Refusal struct {
	Status int
	text   string
}

func (r *Refusal) Error() string { return r.text }

// Refused reports whether err is an answer with this status.
func Refused(err error, status int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status == status
}

// Particular reports whether err concerns one request alone, so that others may succeed.
func Particular(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Status/100 == 4 && refusal.Status != http.StatusUnauthorized && refusal.Status != http.StatusTooManyRequests
}

// Each visits every item. One that the service refuses does not hold up the rest; any
// other failure ends the round. It returns the first error of either kind.
func Each[T any](items []T, visit func(T) error) (first error) {
	for _, item := range items {
		err := visit(item)
		if err != nil && !Particular(err) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}

// Do sends body, and decodes the answer into answer. Either may be nil. It first waits
// out the pace, and any Retry-After of an earlier answer.
func (c *Client) Do(ctx context.Context, method, path string, body, answer any) (err error) {
	var payload string
	if body != nil {
		if payload, err = text.JSON(body); err != nil {
			return err
		}
	}
	if !pace.Sleep(ctx, time.Until(c.next)) {
		return ctx.Err()
	}
	c.next = time.Now().Add(c.Pace)

	response, err := c.send(ctx, method, path, strings.NewReader(payload))
	if err != nil {
		return fmt.Errorf("%s cannot be reached: %s", c.Service, c.quote(outbound.WithoutURL(err).Error()))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return c.refusal(response)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	if err == nil && answer != nil {
		err = json.Unmarshal(content, answer)
	}
	if err != nil {
		return fmt.Errorf("%s's answer cannot be read, so check its address: %s", c.Service, c.quote(err.Error()))
	}
	return nil
}

func (c *Client) send(ctx context.Context, method, path string, payload io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, payload)
	if err != nil {
		return nil, err
	}
	request.Header = c.Header.Clone()
	request.Header.Set("Content-Type", "application/json")
	return outbound.Client(requestLimit).Do(request)
}

func (c *Client) refusal(response *http.Response) *Refusal {
	if wait := outbound.RetryAfter(response.Header); wait > c.Pace {
		c.next = time.Now().Add(min(wait, longestWait))
	}
	var complaint struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, maxComplaint)).Decode(&complaint) // the status is enough to go on
	status := response.StatusCode
	said := fmt.Sprintf("%s answered %d: %s", c.Service, status, c.quote(cmp.Or(complaint.Message, http.StatusText(status))))
	switch {
	case status == http.StatusUnauthorized:
		said += "; check its secret in office.yaml"
	case status/100 == 3:
		said += "; redirects are not followed, so give its final address"
	}
	return &Refusal{status, said}
}

func (c *Client) quote(said string) string {
	return strings.TrimSuffix(text.Line(strings.ReplaceAll(said, string(c.Secret), c.Secret.String()), 300), ".")
}
