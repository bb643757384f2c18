package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"office/internal/app"
	"office/internal/config"
	"office/internal/desk"
)

type initCommand struct {
	Template string `help:"The team to start with: office, studio or portfolio."`
	Yes      bool   `short:"y" help:"Ask nothing, and take the defaults."`
	Name     string `help:"The business's name."`
	Provider string `help:"ollama, openai (any compatible server) or anthropic."`
	Model    string `help:"The model's name."`
	BaseURL  string `name:"base-url" help:"The model server's address." placeholder:"URL"`
	Runtime  string `help:"For anthropic: api (metered) or sdk (your claude command)."`
}

func (initCommand) Help() string {
	return `Examples:

    office init
    office init --template studio --yes --model qwen3:14b
    office init --yes --provider openai --base-url http://127.0.0.1:8080/v1 --model gemma`
}

func (c initCommand) Run(s *session) error {
	cfg, err := c.create(s)
	if err != nil {
		return err
	}
	if err := s.readyModels(cfg, s.interactive && !c.Yes); err != nil {
		return err
	}
	s.say("Next: \"office\" serves it, and \"office ask\" gives it a goal.")
	return nil
}

func (c initCommand) create(s *session) (*config.Config, error) {
	if _, err := os.Stat(filepath.Join(s.dir, config.OfficeFile)); err == nil {
		return nil, fmt.Errorf("%s: %w", s.dir, config.ErrOfficeExists)
	}
	setup := config.Setup{
		Template: c.Template, Name: c.Name, Provider: config.Provider(c.Provider), Model: c.Model,
		BaseURL: c.BaseURL, Runtime: config.Runtime(c.Runtime),
	}
	if s.interactive && !c.Yes {
		s.note("Setting up a new office in %s.\n", s.dir)
		if err := (&interview{session: s, Setup: &setup}).ask(); err != nil {
			return nil, err
		}
	}
	if err := config.Init(s.dir, setup); err != nil {
		return nil, err
	}
	s.say("Made an office in %s.", s.dir)
	return config.Load(s.dir, os.Getenv)
}

// interview asks for what the flags left open. After an error it asks nothing more.
type interview struct {
	*session
	*config.Setup
	err error
}

func (i *interview) ask() error {
	i.text(&i.Name, "What is the business called?", "")
	i.text(&i.About, "What does it do, in a sentence?", "")
	var names, menu []string
	for _, template := range config.Templates() {
		names, menu = append(names, template.Name), append(menu, template.Name+": "+template.Description)
	}
	i.choice(&i.Template, "Which team?", "office", names, menu)
	i.choice((*string)(&i.Provider), "Which kind of model?", "ollama", []string{"ollama", "openai", "anthropic"}, []string{
		"ollama: on this machine, private and free", "openai: any OpenAI-compatible server", "anthropic: Claude",
	})
	switch i.Provider {
	case config.Ollama:
		i.askOllama()
	case config.OpenAI:
		i.text(&i.BaseURL, "What is its address?", "http://127.0.0.1:8080/v1")
		i.text(&i.Model, "Which model?", "")
		i.key("Its API key, if it has one:")
	case config.Anthropic:
		i.text(&i.Model, "Which model?", "claude-sonnet-5-5")
		i.choice((*string)(&i.Runtime), "How is it paid for?", "", []string{"api", "sdk"}, []string{
			"api: an API key, metered", "sdk: your own claude command, on your subscription and its terms",
		})
		if i.Runtime == config.RuntimeAPI {
			i.key("Your API key:")
		}
	}
	i.price()
	return i.err
}

func (i *interview) price() {
	if i.err != nil || !i.LacksPrice() {
		return
	}
	i.note("The office does not know what this model costs, and holds every call to a budget.")
	i.Price = &config.Price{Input: i.dollars("US dollars for a million tokens in?"), Output: i.dollars("And for a million out?")}
}

func (i *interview) dollars(question string) float64 {
	for i.err == nil {
		var typed string
		i.text(&typed, question, "")
		if amount, ok := config.ParseDollars(typed); ok || i.err != nil {
			return amount
		}
		i.note("Please give an amount, such as 0.40.")
	}
	return 0
}

func (i *interview) askOllama() {
	fallback := config.DefaultOllamaModel
	found := app.Ollama{}.Check(i.ctx, config.Model{BaseURL: cmp.Or(i.BaseURL, config.OllamaURL(os.Getenv("OLLAMA_HOST")))})
	if len(found.Pulled) > 0 && i.Model == "" && i.err == nil {
		i.note("Ollama has: %s. Any other is pulled for you.", strings.Join(found.Pulled, ", "))
	}
	i.text(&i.Model, "Which model?", fallback)
}

func (i *interview) text(answer *string, question, fallback string) {
	if i.err == nil && *answer == "" {
		*answer, i.err = i.prompt(question, fallback)
	}
}

func (i *interview) choice(answer *string, question, fallback string, options, menu []string) {
	if i.err != nil || *answer != "" {
		return
	}
	i.note("")
	for n, line := range menu {
		i.note("  %d. %s", n+1, line)
	}
	*answer, i.err = i.choose(question, fallback, options...)
}

func (i *interview) key(question string) {
	if i.err == nil {
		var key string
		key, i.err = i.promptSecret(question)
		i.APIKey = config.Secret(key)
	}
}

// readyModels gets each Ollama model working if it may ask and the owner agrees, and
// otherwise says how. The office does not need one to start.
func (s *session) readyModels(cfg *config.Config, ask bool) error {
	host, seen := app.Ollama{State: app.StateOf(s.dir)}, map[[2]string]bool{}
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		model := cfg.Models[name]
		key := [2]string{model.BaseURL, model.Model}
		if model.Provider != config.Ollama || seen[key] {
			continue
		}
		seen[key] = true
		found := host.Check(s.ctx, model)
		for ask && (found.Needs == desk.NeedsStart || found.Needs == desk.NeedsPull) {
			done, err := s.provide(host, model, found.Needs)
			if s.ctx.Err() != nil {
				return s.ctx.Err()
			}
			if err != nil {
				s.note("%v", err)
			}
			before := found.Needs
			if found = host.Check(s.ctx, model); !done || found.Needs == before {
				break
			}
		}
		if found.Needs != "" {
			s.note("%s\nOr name another model in %s. Until then the office keeps what you ask of it.",
				found.Remedy, filepath.Join(s.dir, config.OfficeFile))
		}
	}
	return nil
}

func (s *session) provide(host desk.ModelHost, model config.Model, need desk.Need) (done bool, err error) {
	if need == desk.NeedsStart {
		if yes, err := s.confirm("Ollama is not running. Start it?"); !yes {
			return false, err
		}
		return true, host.Start(s.ctx, model)
	}
	if yes, err := s.confirm(fmt.Sprintf("Download %s? A model can be several gigabytes.", model.Model)); !yes {
		return false, err
	}
	defer fmt.Fprintln(os.Stderr)
	return true, host.Pull(s.ctx, model, func(p desk.PullProgress) { s.status(progressBar(p)) })
}

func progressBar(p desk.PullProgress) string {
	const width, gigabyte = 30, 1e9
	if p.Total <= 0 {
		return p.Status
	}
	filled := int(width * min(max(p.Completed, 0), p.Total) / p.Total)
	return fmt.Sprintf("%s%s %.1f of %.1f GB", strings.Repeat("█", filled), strings.Repeat("░", width-filled),
		float64(p.Completed)/gigabyte, float64(p.Total)/gigabyte)
}
