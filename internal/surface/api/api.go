// Package api is the office's HTTP API. Its OpenAPI description comes from its types.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/danielgtaylor/huma/v2/casing"

	"office/internal/budget"
	"office/internal/desk"
	"office/internal/store"
)

// Prefix starts every path of the API.
const Prefix = "/api/v1"

// MaxBody is in bytes. It leaves room for the longest message, written as JSON.
const MaxBody = 2 << 20

type server struct {
	desk *desk.Desk
	api  huma.API
}

// New returns the handler for everything under [Prefix]. It answers only the owner.
func New(d *desk.Desk, version string) http.Handler {
	routes := sync.OnceValue(func() http.Handler { return routesOf(d, version) }) // many an office is never asked
	return guarded(d, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { routes().ServeHTTP(w, r) }))
}

func routesOf(d *desk.Desk, version string) http.Handler {
	mux := http.NewServeMux()
	s := &server{desk: d, api: humago.NewWithPrefix(mux, Prefix, describe(version))}
	s.officeRoutes()
	s.runRoutes()
	s.cardRoutes()
	s.qualityRoutes()
	s.approvalRoutes()
	s.operationRoutes()
	s.signInRoutes()
	s.memoryRoutes()
	s.connectionRoutes()
	s.dayRoutes()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusNotFound, "there is no "+r.Method+" "+r.URL.Path+"; see "+Prefix+"/openapi.json")
	})
	return mux
}

func guarded(d *desk.Desk, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if !d.Config().Token.BorneBy(r.Header.Get("Authorization")) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the owner's token as \"Authorization: Bearer TOKEN\"; it is OFFICE_TOKEN, or else in .office/token")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func describe(version string) huma.Config {
	c := huma.DefaultConfig("office", version)
	c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", nil // the docs page loads from a CDN
	c.Servers = []*huma.Server{{URL: Prefix}}
	c.Security = []map[string][]string{{"token": {}}}
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	c.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[store.Time](), reflect.TypeFor[time.Time]())
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[store.JSON](), reflect.TypeFor[json.RawMessage]())
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[budget.Money](), reflect.TypeFor[float64]())
	return c
}

// schemaName puts a type's package before its name, as two packages may use one name.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.PkgPath() == "" {
		return huma.DefaultSchemaNamer(t, hint)
	}
	return path.Base(t.PkgPath()) + "." + huma.DefaultSchemaNamer(t, hint)
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // the client has gone
}

// route adds an operation, given as "METHOD /path", whose answer is its body.
func route[In, Out any](s *server, pattern, summary string, answer func(context.Context, *In) (Out, error), options ...func(*huma.Operation)) {
	type reply struct{ Body Out }
	method, address, _ := strings.Cut(pattern, " ")
	operation := huma.Operation{
		Method: method, Path: address, Summary: summary, MaxBodyBytes: MaxBody,
		OperationID: casing.Kebab(method + " " + strings.NewReplacer("{", "by ", "}", "").Replace(address)),
	}
	for _, option := range options {
		option(&operation)
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*reply, error) {
		out, err := answer(ctx, in)
		if err != nil {
			return nil, huma.NewError(desk.HTTPStatus(err), s.desk.Config().Redact(err.Error()))
		}
		return &reply{Body: out}, nil
	})
}

func answers(status int) func(*huma.Operation) {
	return func(o *huma.Operation) { o.DefaultStatus = status }
}

// List is one page of a list, newest first.
type List[T any] struct {
	Items []T   `json:"items"`
	Next  int64 `json:"next,omitempty" doc:"Pass it as before, for the next page. Absent on the last."`
}

// Paging is how a request picks a page.
type Paging struct {
	Limit  int   `query:"limit"  default:"50" minimum:"1" maximum:"1000"`
	Before int64 `query:"before" doc:"Only items with a lower id."`
}

// paged reads the page that p asks for. id gives an item's id.
func paged[F, T any](ctx context.Context, p Paging, read func(context.Context, F, store.Page) ([]T, error), filter F, id func(T) int64) (List[T], error) {
	items, err := read(ctx, filter, store.Page(p))
	list := List[T]{Items: items}
	if len(items) == p.Limit {
		list.Next = id(items[len(items)-1])
	}
	return list, err
}

// ByID is a request that names one thing.
type ByID struct {
	Name string `path:"id"`
	ID   int64
}

// Resolve implements [huma.Resolver]. What is not a number names nothing.
func (b *ByID) Resolve(huma.Context) []error {
	var err error
	if b.ID, err = strconv.ParseInt(b.Name, 10, 64); err != nil {
		return []error{huma.Error404NotFound("an id is a number, and " + strconv.Quote(b.Name) + " is not")}
	}
	return nil
}

// byID adapts a method of the desk that takes only an id.
func byID[Out any](answer func(context.Context, int64) (Out, error)) func(context.Context, *ByID) (Out, error) {
	return func(ctx context.Context, in *ByID) (Out, error) { return answer(ctx, in.ID) }
}

type none struct{}

// Body is a request that is only a body.
type Body[T any] struct{ Body T }

// About is a request that names one thing, with a body that may be left out.
type About[T any] struct {
	ByID
	Body *T
}

// about adapts a function of an id and a body. A missing body is an empty one.
func about[T, Out any](answer func(context.Context, int64, T) (Out, error)) func(context.Context, *About[T]) (Out, error) {
	return func(ctx context.Context, in *About[T]) (Out, error) {
		return answer(ctx, in.ID, *cmp.Or(in.Body, new(T)))
	}
}
