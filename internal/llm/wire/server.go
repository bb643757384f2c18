// Package wire is what the model adapters share: the HTTP client, the meaning of a
// failure, and the mapping of tools to what every vendor accepts.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/outbound"
	"office/internal/text"
)

// maxResponse leaves room for 128,000 tokens streamed in an event each.
const maxResponse = 64 << 20

var client = func() *http.Client {
	c := outbound.Client(0)
	c.Transport = bounded{c.Transport}
	return c
}()

type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	}
	return response, err
}

// Server is where a model answers.
type Server struct {
	Model config.Model
	URL   string // without a final slash

	// Header is sent with each request. It starts as the model's key, as a bearer token.
	Header http.Header

	// Amend, if set, adds what the adapter knows to a failure, given the response's
	// status and body. The status is zero when the server could not be reached.
	Amend func(failure *llm.Error, status int, body string)
}

// NewServer returns the model's server.
func NewServer(model config.Model) Server {
	s := Server{Model: model, URL: strings.TrimRight(model.BaseURL, "/")}
	if model.APIKey != "" {
		s.Header = http.Header{"Authorization": {"Bearer " + string(model.APIKey)}}
	}
	return s
}

// call runs one exchange within the model's time limit.
func (s Server) call(ctx context.Context, exchange func(context.Context) error) error {
	var sent atomic.Bool
	call := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	if s.Model.Timeout > 0 {
		var cancel context.CancelFunc
		call, cancel = context.WithTimeout(call, s.Model.Timeout)
		defer cancel()
	}

	err := exchange(call)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	err = outbound.WithoutURL(err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case !sent.Load():
		return s.amended(s.Fail(llm.Passing, "cannot be reached: "+s.quote(err.Error())), 0, nil)
	case tooLarge:
		return billed(s.Fail(llm.Permanent, fmt.Sprintf("sent more than %d MB in one reply", maxResponse>>20)))
	case call.Err() != nil:
		return billed(s.Fail(llm.Passing, fmt.Sprintf("did not finish within %s; if it needs longer, raise its timeout", s.Model.Timeout)))
	default:
		return billed(s.Fail(llm.Passing, "broke off its reply: "+s.quote(err.Error())))
	}
}

// Do sends body, if it is not nil, as JSON, and hands a successful response to read.
// It returns an [*llm.Error] for whatever went wrong, unless ctx ended.
func (s Server) Do(ctx context.Context, method, path string, body any, read func(io.Reader) error) (err error) {
	var payload string
	if body != nil {
		if payload, err = text.JSON(body); err != nil {
			return s.Fail(llm.Permanent, "cannot be sent this request: "+err.Error())
		}
	}
	return s.call(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(payload))
		if err != nil {
			return s.Fail(llm.Permanent, "has a base_url that is not a URL")
		}
		request.Header.Set("Content-Type", "application/json")
		maps.Copy(request.Header, s.Header)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()

		if err := s.vet(response); err != nil {
			return err
		}
		if err := read(response.Body); err != nil {
			return err
		}
		drain(response.Body)
		return nil
	})
}

// vet fails for a response that cannot hold a model's answer.
func (s Server) vet(response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status is enough to go on
		return s.refusal(response.StatusCode, response.Header, said)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return s.Fail(llm.Permanent, "answered with a web page; check its base_url")
	}
	return nil
}

// drain reads to the end of a body, which lets its connection be used again. It
// does not wait for a server that holds a finished stream open.
func drain(body io.ReadCloser) {
	giveUp := time.AfterFunc(250*time.Millisecond, func() { body.Close() })
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, body) // the reply is whole already
}

// Into returns a reader for [Server.Do] that decodes one JSON value.
func Into(value any) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(body).Decode(value) }
}
