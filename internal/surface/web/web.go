// Package web is the owner's web app: pages made on the server, and plain forms.
//
// A page is one function that reads from the desk. Its forms post back to its own
// address and name an action in the field "do", so that a refusal can show the same
// page again with what was typed. The script only adds to that: live updates,
// shortcuts and dragging.
package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"office/internal/desk"
	"office/internal/memory"
	"office/internal/store"
)

// The most that a form may hold, in bytes.
const (
	maxForm   = 4 << 20 // the longest message or payload, percent-encoded
	maxUpload = 100 << 20
)

// Options are what the app needs besides the desk.
type Options struct {
	Demo bool // label every page as the tour
}

type server struct {
	Options
	desk      *desk.Desk
	mux       *http.ServeMux
	templates sync.Map // of parsed pages, by name
}

// New returns the handler for every page.
func New(d *desk.Desk, options Options) http.Handler {
	s := &server{Options: options, desk: d, mux: http.NewServeMux()}
	s.mux.HandleFunc("GET /assets/{name}", serveAsset)
	s.mux.HandleFunc("GET /signin", s.signInPage)
	s.mux.HandleFunc("POST /signin", s.signIn)
	s.mux.HandleFunc("GET /events", s.owners(s.events))
	s.todayRoutes()
	s.approvalRoutes()
	s.boardRoutes()
	s.chatRoutes()
	s.teamRoutes()
	s.runRoutes()
	s.route("/costs", s.costs, nil)
	s.memoryRoutes()
	s.settingsRoutes()
	s.welcomeRoutes()
	s.mux.HandleFunc("/", s.owners(func(r *request) {
		s.fail(r, store.Errorf(store.ErrNotFound, "there is no page at this address"))
	}))
	return s.guard(s.mux)
}

// request is one request, with its answer.
type request struct {
	*http.Request
	w   http.ResponseWriter
	ctx context.Context
}

func newRequest(w http.ResponseWriter, r *http.Request) *request {
	return &request{Request: r, w: w, ctx: r.Context()}
}

// id returns the number in the path. What is not a number is zero, which names nothing.
func (r *request) id() int64 { return number(r.PathValue("id")) }

func (r *request) query(name string) string { return strings.TrimSpace(r.URL.Query().Get(name)) }

// field returns what was typed, with the line ends that it had before the browser sent it.
func (r *request) field(name string) string { return unixLines(r.PostForm.Get(name)) }

// line returns a field without the space around it.
func (r *request) line(name string) string { return strings.TrimSpace(r.field(name)) }

// page returns the part of a list that the address asks for.
func (r *request) page(size int) store.Page {
	return store.Page{Limit: size, Before: number(r.query("before"))}
}

func number(s string) int64 {
	n, _ := strconv.ParseInt(s, 10, 64)
	return n
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// A page reads what to show.
type page func(*request) (view, error)

// An action does what a form asks.
type action func(*request) (next, error)

type actions map[string]action

// next is where an action leads, by default back to its page, and what to say there.
type next struct {
	url, say string
	show     *view // in place of an address, for what only this request knows
}

// route serves a page, and the actions of its forms.
func (s *server) route(pattern string, read page, do actions) {
	s.mux.HandleFunc("GET "+pattern, s.owners(func(r *request) { s.show(r, read, nil) }))
	s.mux.HandleFunc("POST "+pattern, s.owners(func(r *request) {
		to, err := do.perform(r)
		switch {
		case err != nil:
			s.show(r, read, err)
		case to.show != nil:
			s.showView(r, *to.show, to.say, nil)
		default:
			s.leaveNote(r, to.say)
			http.Redirect(r.w, r.Request, cmp.Or(to.url, r.URL.RequestURI()), http.StatusSeeOther)
		}
	}))
}

func (do actions) perform(r *request) (next, error) {
	if err := r.parse(); err != nil {
		return next{}, err
	}
	act, known := do[r.field("do")]
	if !known {
		return next{}, store.Errorf(store.ErrInvalid, "this page cannot do that")
	}
	return act(r)
}

func (r *request) parse() (err error) {
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		r.Body = http.MaxBytesReader(r.w, r.Body, maxUpload)
		err = r.ParseMultipartForm(maxForm)
	} else {
		r.Body = http.MaxBytesReader(r.w, r.Body, maxForm)
		err = r.ParseForm()
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return store.Errorf(store.ErrTooLarge, "that is over %d MB, the most that this form takes", large.Limit>>20)
	}
	if err != nil {
		return store.Errorf(store.ErrInvalid, "the form could not be read: %v", err)
	}
	return nil
}

// uploads returns the files that a form sent, of which there is at least one.
func (r *request) uploads() (all []memory.File, err error) {
	var headers []*multipart.FileHeader
	if r.MultipartForm != nil {
		headers = r.MultipartForm.File["files"]
	}
	if len(headers) == 0 {
		return nil, store.Errorf(store.ErrInvalid, "choose a file first")
	}
	for _, header := range headers {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(file)
		if err = cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
		all = append(all, memory.File{Name: header.Filename, Data: content})
	}
	return all, nil
}

// on adapts a method of the desk that takes only an id: the form's, or else the path's.
func on[T any](change func(context.Context, int64) (T, error), say string) action {
	return func(r *request) (next, error) {
		_, err := change(r.ctx, r.subject())
		return next{say: say}, err
	}
}

// with is [on] for a method that also takes the text of a field.
func with[T any, S ~string](change func(context.Context, int64, S) (T, error), field, say string) action {
	return func(r *request) (next, error) {
		_, err := change(r.ctx, r.subject(), S(r.line(field)))
		return next{say: say}, err
	}
}

func (r *request) subject() int64 { return cmp.Or(number(r.field("id")), r.id()) }

// link returns a path with a query, from names and values. Empty values are left out.
func link(path string, pairs ...string) string { return amend(url.URL{Path: path}, pairs...) }

func amend(address url.URL, pairs ...string) string {
	query := address.Query()
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	address.RawQuery = query.Encode()
	return address.RequestURI()
}

// older returns the address of the page after a full one, and nothing after the last.
func older[T any](r *request, items []T, size int, id func(T) int64) string {
	if len(items) < size {
		return ""
	}
	return amend(*r.URL, "before", strconv.FormatInt(id(items[len(items)-1]), 10))
}
