package web

import (
	"maps"
	"slices"
	"strings"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/desk"
	"office/internal/eval"
	"office/internal/learn"
	"office/internal/rehearse"
	"office/internal/store"
)

func (s *server) qualityRoutes() {
	s.route("/settings/examples", s.examples, actions{"forget": on(s.desk.ForgetExample, "Forgotten. It reaches no later prompt.")})
	s.route("/settings/trial", s.trial, actions{"evaluate": s.evaluate, "rehearse": s.rehearse})
}

type examplesPage struct {
	Examples []learn.Example
	Older    string
}

func (s *server) examples(r *request) (view, error) {
	const perPage = 30
	examples, err := s.desk.Examples(r.ctx, "", r.page(perPage))
	p := examplesPage{examples, older(r, examples, perPage, func(e learn.Example) int64 { return e.ID })}
	return view{template: "examples", Title: "What the office has learnt", Section: "settings", Data: p}, err
}

type trialPage struct {
	desk.ModelTrial
	Models, Agents []string
}

func (s *server) trial(*request) (view, error) {
	p := trialPage{ModelTrial: s.desk.ModelTrial(), Models: slices.Sorted(maps.Keys(s.desk.Config().Models)), Agents: s.desk.AgentNames()}
	return view{template: "trial", Title: "Try a model", Section: "settings", Data: p}, nil
}

func (s *server) evaluate(r *request) (next, error) {
	limit, err := r.dollars("evaluate-cap")
	if err != nil {
		return next{}, err
	}
	only := strings.Fields(strings.ReplaceAll(strings.ToLower(r.field("only")), ",", " "))
	return next{}, s.desk.StartEvaluation(r.ctx, eval.Request{Model: r.line("evaluate-model"), Only: only, Cap: limit})
}

func (s *server) rehearse(r *request) (next, error) {
	limit, err := r.dollars("rehearse-cap")
	if err != nil {
		return next{}, err
	}
	return next{}, s.desk.StartRehearsal(r.ctx, rehearse.Request{Model: r.line("rehearse-model"), Agent: r.field("agent"), Role: r.line("role"), Cap: limit})
}

// dollars returns the amount in a field, which is zero if the field is empty.
func (r *request) dollars(name string) (budget.Money, error) {
	typed := r.line(name)
	if typed == "" {
		return 0, nil
	}
	if amount, ok := config.ParseDollars(typed); ok {
		return budget.USD(amount), nil
	}
	return 0, store.Errorf(store.ErrInvalid, "%q is not an amount, such as 1.50", typed)
}
