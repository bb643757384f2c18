package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"office/internal/outbound"
	"office/internal/store"
	"office/internal/surface/api"
	"office/internal/text"
)

// request is one call of the API.
type request struct {
	method, path string
	body         any
}

// query is a request's parameters. Empty, zero and false ones are left out.
type query map[string]any

func reading(path string, parameters query) request {
	values := url.Values{}
	for name, value := range parameters {
		if !reflect.ValueOf(value).IsZero() {
			values.Set(name, fmt.Sprint(value))
		}
	}
	return request{method: http.MethodGet, path: strings.TrimSuffix(path+"?"+values.Encode(), "?")}
}

func posting(path string, body any) request {
	return request{method: http.MethodPost, path: path, body: body}
}

// at returns the path of one thing, such as at("/cards", 12, "accept").
func at(collection string, id int64, rest ...string) string {
	return strings.Join(append([]string{collection, fmt.Sprint(id)}, rest...), "/")
}

// refusal is an answer of the API that is not a success.
type refusal struct{ huma.ErrorModel }

func (r *refusal) Error() string {
	lines := []string{r.Detail}
	for _, fault := range r.Errors {
		lines = append(lines, fmt.Sprintf("  %s: %s", fault.Location, fault.Message))
	}
	return strings.Join(lines, "\n")
}

func refusedWith(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.Status == status
}

// open returns the body of a successful answer.
func (s *session) open(ctx context.Context, r request) (_ io.ReadCloser, err error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	var body string
	if r.body != nil {
		if body, err = text.JSON(r.body); err != nil {
			return nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, r.method, s.url+api.Prefix+r.path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	call.Header.Set("Authorization", "Bearer "+string(s.token))
	call.Header.Set("Content-Type", "application/json")
	answer, err := outbound.Client(0).Do(call)
	if err != nil {
		return nil, fmt.Errorf("the office does not answer: %w", err)
	}
	if answer.StatusCode < http.StatusMultipleChoices {
		return answer.Body, nil
	}
	defer answer.Body.Close()
	refused := &refusal{huma.ErrorModel{Status: answer.StatusCode, Detail: answer.Status}}
	_ = json.NewDecoder(answer.Body).Decode(refused) // the status line will do
	return nil, refused
}

func send[T any](s *session, r request) (answer T, err error) {
	body, err := s.open(s.ctx, r)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&answer)
	return answer, err
}

func get[T any](s *session, path string, parameters query) (T, error) {
	return send[T](s, reading(path, parameters))
}

// show prints a request's answer: as the API gave it with --json, and else through render.
func show[T any](s *session, r request, render func(T)) error {
	raw, err := send[json.RawMessage](s, r)
	if err != nil {
		return err
	}
	return present(s, raw, render)
}

func present[T any](s *session, raw json.RawMessage, render func(T)) error {
	if s.json {
		return printJSON(raw)
	}
	var answer T
	err := json.Unmarshal(raw, &answer)
	if err == nil {
		render(answer)
	}
	return err
}

func printJSON(value any) error {
	line, err := text.JSON(value)
	if err == nil {
		_, err = fmt.Println(line)
	}
	return err
}

// events returns what happens from now on. The channel closes when ctx ends, or the office stops.
func (s *session) events(ctx context.Context) (<-chan store.Event, error) {
	body, err := s.open(ctx, reading("/events", nil))
	if err != nil {
		return nil, err
	}
	events := make(chan store.Event)
	go func() {
		defer close(events)
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			var event store.Event
			if data, ok := bytes.CutPrefix(line, []byte("data:")); !ok || json.Unmarshal(data, &event) != nil {
				continue
			}
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	<-events // the office says that we are connected
	return events, nil
}

// paging is the flags of a command that lists.
type paging struct {
	Limit  int   `help:"How many to list, up to 1000." default:"50"`
	Before int64 `help:"List those before this id." placeholder:"ID"`
}

func (p paging) with(parameters query) query {
	parameters["limit"], parameters["before"] = p.Limit, p.Before
	return parameters
}

// more says how to see the rest of a list.
func (s *session) more(next int64) {
	if next != 0 {
		s.note("There may be more: add --before %d.", next)
	}
}
