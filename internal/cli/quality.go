package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"office/internal/budget"
	"office/internal/config"
	"office/internal/eval"
	"office/internal/extract"
	"office/internal/learn"
	"office/internal/rehearse"
	"office/internal/store"
	"office/internal/surface/api"
	"office/internal/text"
)

type capped struct {
	Cap float64 `help:"The most to spend, in US dollars. A paid model needs it; a terminal asks." placeholder:"USD"`
}

// try posts a long request, and prints its progress. If the request needs a cap, it asks for one.
func try[T any](s *session, path string, dollars float64, body func(budget.Money) any, render func(T)) error {
	ctx, done := context.WithCancel(s.ctx)
	defer done()
	events, err := s.events(ctx)
	if err != nil {
		return err
	}
	go func() { // ends with ctx
		for event := range events {
			if event.Kind == store.TrialEvent && event.Text != "" {
				s.note("%s", event.Text)
			}
		}
	}()
	var ending struct{ Stopped string }
	post := func() error {
		raw, err := send[json.RawMessage](s, posting(path, body(budget.USD(dollars))))
		if err != nil {
			return err
		}
		return cmp.Or(json.Unmarshal(raw, &ending), present(s, raw, render))
	}
	if err = post(); refusedWith(err, http.StatusConflict) && s.interactive {
		var answer string
		if answer, err = s.prompt("This calls a paid model. How many US dollars may it spend?", "1.00"); err != nil {
			return err
		}
		var ok bool
		if dollars, ok = config.ParseDollars(answer); !ok {
			return fmt.Errorf("%q is not an amount, such as 1.50", answer)
		}
		err = post()
	}
	if err == nil && ending.Stopped != "" {
		err = errors.New("it stopped early: " + ending.Stopped)
	}
	return err
}

type evalCommand struct {
	Model  string   `help:"A key under models, or a model on your Ollama server. Default: default."`
	Times  int      `help:"Attempts at each task, up to 20." default:"3"`
	Plain  bool     `help:"Turn the aids for small models and the checker off."`
	Only   []string `help:"Only these tasks, kinds or roles, or \"tuning\" or \"held-out\"." placeholder:"NAME"`
	capped `embed:""`
}

func (c evalCommand) Run(s *session) error {
	body := func(limit budget.Money) any {
		return eval.Request{Model: c.Model, Times: c.Times, Plain: c.Plain, Only: c.Only, Cap: limit}
	}
	return try(s, "/evaluations", c.Cap, body, func(report eval.Report) {
		if len(report.Tasks) == 0 {
			return
		}
		var faults []string
		for _, task := range report.Tasks {
			if len(task.Faults) > 0 {
				faults = append(faults, fmt.Sprintf("%s (passed %d of %d): %s", task.Name, task.Passed, report.Times, task.Faults[0]))
			}
		}
		s.block("What went wrong", faults...)
		s.say("")
		table(s, append(report.Roles, report.Total), "", "ROLE\tTASKS\tPASS@1\tEVERY TIME\tTOKENS/ATTEMPT\tTIME/ATTEMPT", func(score eval.Score) []any {
			return []any{score.Role, score.Tasks, fmt.Sprintf("%d%%", score.PassOnce()), fmt.Sprintf("%d%%", score.PassAlways()),
				score.Tokens / score.Attempts, fmt.Sprintf("%.1fs", score.Seconds/float64(score.Attempts))}
		})
		s.say("\n%s at each task, for %s. %s\n\n%s", text.Count(report.Times, "attempt"), report.Cost, report.Note, report.Verdict)
	})
}

type rehearseCommand struct {
	Cards  []int64 `arg:"" optional:"" help:"Default: the latest that have a result."`
	Model  string  `help:"A key under models, or a model on your Ollama server."`
	Role   string  `help:"A changed copy of an agent's file." placeholder:"FILE" type:"existingfile"`
	Agent  string  `help:"Only this agent's cards. Default with --role: the file's name."`
	Last   int     `help:"How many of the latest cards, up to 100." default:"5"`
	capped `embed:""`
}

func (c rehearseCommand) Run(s *session) error {
	request := rehearse.Request{Model: c.Model, Agent: c.Agent, Cards: c.Cards, Last: c.Last}
	if c.Role != "" {
		content, err := os.ReadFile(c.Role)
		if err != nil {
			return err
		}
		if request.Role = extract.Plain(content); strings.TrimSpace(request.Role) == "" {
			return fmt.Errorf("%s is empty", c.Role)
		}
		name, _, _ := strings.Cut(filepath.Base(c.Role), ".")
		request.Agent = cmp.Or(c.Agent, strings.ToLower(name))
	}
	body := func(limit budget.Money) any {
		request.Cap = limit
		return request
	}
	return try(s, "/rehearsals", c.Cap, body, func(report rehearse.Report) {
		for _, card := range report.Cards {
			s.say("\nCard %d: %s (%s)\n", card.Card, card.Title, card.Agent)
			before, after := sideRows("OLD", card.Old), sideRows("NEW", card.New)
			for i := range before {
				s.sideBySide(before[i], after[i])
			}
			s.block("Your edit of the old result", card.Edit)
			if card.Inexact > 0 {
				s.say("Not in the record: %s of the new run. Each got another answer of the same tool, or none.", text.Count(card.Inexact, "call"))
			}
		}
		s.say("\n%s cost %s then, and %s now. Nothing was sent or changed.", text.Count(len(report.Cards), "card"), report.OldCost, report.NewCost)
	})
}

func sideRows(label string, side rehearse.Side) []string {
	return []string{
		fmt.Sprintf("%s: %s\n%s · %s · %d tokens · %.1fs", label, side.Model, side.Cost, text.Count(side.Steps, "step"), side.Tokens, side.Seconds),
		strings.Join(side.Calls, "\n"),
		cmp.Or(side.Result, "It failed. "+side.Error),
		strings.Join(side.Remarks, "\n"),
	}
}

type examplesCommand struct {
	Agent  string `help:"Only those of this agent's work."`
	Forget int64  `help:"Keep this one out of all later prompts." placeholder:"ID"`
	paging `embed:""`
}

func (c examplesCommand) Run(s *session) error {
	if c.Forget != 0 {
		return show(s, posting(at("/examples", c.Forget, "forget"), nil), func(e learn.Example) { s.say("Example %d is forgotten.", e.ID) })
	}
	return show(s, reading("/examples", c.with(query{"agent": c.Agent})), func(list api.List[learn.Example]) {
		table(s, list.Items, "You have corrected nothing yet.", "ID\tAGE\tAGENT\tYOU\tWORK\tYOUR WORDS", func(e learn.Example) []any {
			return []any{e.ID, age(e.CreatedAt), e.Agent, e.Kind, text.Line(cmp.Or(e.Subject, e.Tool, "-"), 40), text.Line(e.Words, 70)}
		})
		s.more(list.Next)
	})
}
