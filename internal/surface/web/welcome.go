package web

import (
	"crypto/rand"
	"strings"

	"office/internal/config"
	"office/internal/desk"
	"office/internal/store"
)

// The first run is three pages. The second is also where Settings changes the model.
func (s *server) welcomeRoutes() {
	s.route("/welcome", s.business, actions{"set-up": s.setUp})
	model := actions{
		"choose": s.chooseModel,
		"start":  simply(s.desk.StartModelHost, "Ollama is running."),
		"pull":   simply(s.desk.PullModel, ""),
		"test":   func(r *request) (next, error) { return modelWorks(r), s.desk.TestModel(r.ctx) },
	}
	s.route("/welcome/model", s.model, model)
	s.route("/settings/model", s.model, model)
	s.route("/welcome/goal", s.firstGoal, actions{"goal": s.giveGoal})
}

type welcomePage struct {
	Step      int // zero in Settings
	Untouched bool
	Templates []config.Template
	Model     config.Model
	Local     desk.LocalModel // the model's own server or, if it is not Ollama's, the usual one
	Download  desk.Download
	Chief     string
	Key       string
}

func (s *server) business(*request) (view, error) {
	p := welcomePage{Step: 1, Untouched: s.desk.Untouched(), Templates: config.Templates()}
	return view{template: "welcome", Title: "Welcome", Bare: true, Data: p}, nil
}

func (s *server) setUp(r *request) (next, error) {
	setup := config.Setup{Name: r.line("name"), About: r.line("about"), Template: r.line("template"), Timezone: r.line("timezone")}
	return next{url: "/welcome/model"}, s.desk.SetUp(r.ctx, setup)
}

func (r *request) firstRun() bool { return strings.HasPrefix(r.URL.Path, "/welcome") }

func (s *server) model(r *request) (view, error) {
	p := welcomePage{Model: s.desk.Config().Models[config.DefaultModel], Local: s.desk.LocalModel(r.ctx), Download: s.desk.Download()}
	if r.firstRun() {
		p.Step = 2
	}
	return view{template: "model", Title: "The model", Section: "settings", Bare: r.firstRun(), Data: p}, nil
}

func (s *server) chooseModel(r *request) (next, error) {
	provider := r.field("provider")
	field := func(name string) string { return r.line(provider + "-" + name) }
	choice := config.Setup{
		Provider: config.Provider(provider), Model: field("model"), BaseURL: field("url"),
		APIKey: config.Secret(field("key")), Runtime: config.Runtime(field("runtime")),
	}
	if field("input")+field("output") != "" {
		input, inputOK := config.ParseDollars(field("input"))
		output, outputOK := config.ParseDollars(field("output"))
		if !inputOK || !outputOK {
			return next{}, store.Errorf(store.ErrInvalid, "give both prices as numbers such as 0.40, or neither")
		}
		choice.Price = &config.Price{Input: input, Output: output}
	}
	if err := s.desk.ChooseModel(r.ctx, choice); err != nil || choice.Provider == config.Ollama {
		return next{}, err
	}
	return modelWorks(r), nil
}

func modelWorks(r *request) next {
	if r.firstRun() {
		return next{url: "/welcome/goal", say: "The model answers."}
	}
	return next{say: "The model answers."}
}

func (s *server) firstGoal(*request) (view, error) {
	p := welcomePage{Step: 3, Chief: s.desk.Config().Chief, Key: rand.Text()}
	return view{template: "welcome", Title: "Your first goal", Bare: true, Data: p}, nil
}
