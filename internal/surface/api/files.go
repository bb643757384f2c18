package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"office/internal/config"
	"office/internal/extract"
	"office/internal/memory"
	"office/internal/text"
)

// Paths are files and folders on the office's own machine.
type Paths struct {
	Paths    []string `json:"paths" minItems:"1" doc:"Absolute."`
	Trusted  bool     `json:"trusted,omitempty"  doc:"You vouch for them, so they are not outside text."`
	Business string   `json:"business,omitempty"`
}

// Role is a published role file.
type Role struct {
	Name    string `json:"filename" doc:"With its folder, which names the agent of a CLAUDE.md."`
	Content string `json:"content"`
}

type upload struct {
	Name     string `query:"name" required:"true" example:"prices.pdf"`
	Trusted  bool   `query:"trusted"`
	Business string `query:"business"`
	RawBody  []byte
}

func (s *server) fileRoutes() {
	route(s, "POST /files", "Add the file that is the request's body", func(ctx context.Context, in *upload) (List[memory.Added], error) {
		files := []memory.File{{Name: in.Name, Data: in.RawBody}}
		added, err := s.desk.AddFiles(ctx, files, memory.AddOptions{Trusted: in.Trusted, Business: in.Business})
		return List[memory.Added]{Items: added}, err
	}, func(o *huma.Operation) { o.MaxBodyBytes, o.BodyReadTimeout = extract.MaxSize+1, 10*time.Minute })

	huma.Register(s.api, huma.Operation{
		Method: http.MethodPost, Path: "/files/local", OperationID: "post-files-local", MaxBodyBytes: MaxBody,
		Summary:     "Add files and folders from the office's machine",
		Description: "The answer is a list like that of POST /files. It is sent as the files are stored, and ends with `error` if the office could not go on.",
	}, s.addPaths)

	route(s, "POST /agents", "Hire an agent from a published role file", func(ctx context.Context, in *Body[Role]) (config.Hired, error) {
		return s.desk.Hire(ctx, in.Body.Name, []byte(in.Body.Content))
	}, answers(http.StatusCreated))
}

func (s *server) addPaths(ctx context.Context, in *Body[Paths]) (*huma.StreamResponse, error) {
	for _, path := range in.Body.Paths {
		if !filepath.IsAbs(path) {
			return nil, huma.Error422UnprocessableEntity(path + " is not an absolute path")
		}
	}
	options := memory.AddOptions{Trusted: in.Body.Trusted, Business: in.Body.Business}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		response.SetHeader("Content-Type", "application/json")
		w, separator := response.BodyWriter(), ""
		_, _ = io.WriteString(w, `{"items":[`) // a client that has gone ends ctx, here and below
		err := s.desk.Memory().AddPaths(ctx, in.Body.Paths, options, func(added memory.Added) {
			_, _ = io.WriteString(w, separator)
			_ = json.NewEncoder(w).Encode(added)
			separator = ","
			if flusher, ok := w.(http.Flusher); ok {
				flusher.Flush()
			}
		})
		if err == nil {
			_, _ = io.WriteString(w, "]}\n")
			return
		}
		cause, _ := text.JSON(s.desk.Config().Redact(err.Error())) // any string can be encoded
		_, _ = io.WriteString(w, `],"error":`+cause+"}\n")
	}}, nil
}
