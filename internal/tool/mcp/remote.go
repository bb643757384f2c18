package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"office/internal/config"
	"office/internal/outbound"
)

// streamLimit is how long a server may take to open its stream of notifications.
const streamLimit = 5 * time.Second

// remote is the link to a server on streamable HTTP. It is also the RoundTripper
// under the SDK, where credentials are added and the fate of a call can be seen.
type remote struct {
	settings config.Connection
	keys     *keyring
}

func (r *remote) Connect(ctx context.Context) (sdk.Connection, error) {
	// No OAuthHandler: with one, the SDK posts a call again after a 401 or 403.
	transport := sdk.StreamableClientTransport{
		Endpoint:     r.settings.URL,
		HTTPClient:   &http.Client{Transport: r, CheckRedirect: stayOnHost},
		MaxEventSize: maxMessage,
	}
	return transport.Connect(ctx)
}

// stayOnHost keeps credentials and payloads from any host but the one configured.
func stayOnHost(next *http.Request, via []*http.Request) error {
	const most = 5
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > most {
		return fmt.Errorf("it redirects to %s://%s%s, which is not followed", next.URL.Scheme, next.URL.Host, next.URL.Path)
	}
	return nil
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" {
		return r.listen(request), nil
	}
	if request.Method == http.MethodDelete { // a courtesy, whose answer is not read or worth a slow shutdown
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		return r.send(request.WithContext(ctx), false)
	}
	// A call's context also carries the GET that resumes its answer, and the notice
	// that cancels it. Neither says anything about the call.
	d, inCall := deliveryOf(request.Context())
	if request.Method != http.MethodPost || d.sent.Load() && request.Response == nil {
		d = new(delivery)
	}
	request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { d.sent.Store(true) },
	}))
	response, err := r.send(request, !inCall)
	if _, ok := errors.AsType[refusal](err); ok || err == nil && response.StatusCode == http.StatusNotFound {
		d.refused.Store(true)
	}
	if err == nil && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	return response, err
}

// listen opens the stream of notifications. The SDK would wait for it without limit
// and fail the session with it, so any trouble becomes "this server has no such stream".
func (r *remote) listen(request *http.Request) *http.Response {
	ctx, cancel := context.WithCancel(request.Context()) // which ends with the session
	defer time.AfterFunc(streamLimit, cancel).Stop()
	if response, err := r.send(request.WithContext(ctx), false); err == nil {
		if response.StatusCode < http.StatusBadRequest {
			return response
		}
		response.Body.Close()
	}
	return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: request}
}

// send adds the credentials. If the token is rejected, a repeatable request is sent
// once more with a fresh one.
func (r *remote) send(request *http.Request, repeatable bool) (*http.Response, error) {
	for rejected := ""; ; repeatable = false {
		attempt := request.Clone(request.Context())
		setHeaders(attempt, r.settings)
		signsIn, token := attempt.Header.Get("Authorization") == "", ""
		if signsIn {
			var err error
			if token, err = r.keys.access(request.Context(), rejected); err != nil {
				return nil, err
			} else if token != "" {
				attempt.Header.Set("Authorization", "Bearer "+token)
			}
		}
		if request.GetBody != nil {
			attempt.Body, _ = request.GetBody() // it is in memory
		}
		response, err := outbound.Transport.RoundTrip(attempt)
		if err != nil || !slices.Contains(refusals, refusal(response.StatusCode)) {
			return response, err
		}
		response.Body.Close()

		status, challenge := refusal(response.StatusCode), response.Header.Get("WWW-Authenticate")
		stale := status == http.StatusUnauthorized && token != ""
		switch {
		case stale && repeatable:
			rejected = token
		case stale && rejected == "": // the next start refreshes it
			return nil, status
		case stale, signsIn && status == http.StatusUnauthorized && (challenge != "" || r.settings.OAuth != nil),
			signsIn && strings.Contains(challenge, "insufficient_scope"):
			return nil, fmt.Errorf("%w, so %w", status, ErrSignIn)
		default:
			return nil, status
		}
	}
}

func setHeaders(request *http.Request, settings config.Connection) {
	for name, value := range settings.Headers {
		request.Header.Set(name, string(value))
	}
}

// refusal is an HTTP status with which a server turns a request away unread.
type refusal int

var refusals = []refusal{http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", int(r), http.StatusText(int(r)))
}

func (r *remote) explain(err error) error {
	if err = outbound.WithoutURL(err); errors.Is(err, ErrSignIn) {
		return fmt.Errorf("%w. Run `office connect %s`", err, r.settings.Name)
	}
	return fmt.Errorf("%w. Check its url and headers in office.yaml, and that the server is up", err)
}

func (r *remote) redact(text string) string { return r.keys.redact(text) }
