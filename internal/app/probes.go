package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/llm/anthropic"
	"office/internal/llm/openai"
	"office/internal/surface/notion"
	"office/internal/surface/planka"
	"office/internal/surface/telegram"
	"office/internal/text"
	"office/internal/tool/mail"
	"office/internal/tool/mcp"
	"office/internal/tool/web"
)

// The doctor and the watchdog give the same advice.
const (
	connectionRemedy = "Check its server, and its settings in office.yaml."
	mailRemedy       = "Check the servers and the password under mail in office.yaml."
)

// serverProbes returns a probe for each server that a configuration names.
func serverProbes(cfg *config.Config) (probes []probe) {
	source := func() *config.Config { return cfg }
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		probes = append(probes, modelProbe("model "+name, cfg.Models[name]))
	}
	if cfg.Embedder != nil {
		probes = append(probes, modelProbe("embedder", *cfg.Embedder))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		probes = append(probes, probe{"connection " + name, connectionRemedy,
			func(ctx context.Context) (string, error) { return examineConnection(ctx, source, name) }})
	}
	if cfg.Mail != nil {
		probes = append(probes, probe{"mail", mailRemedy,
			func(ctx context.Context) (string, error) {
				return "Both servers take the login.", mail.New(nil, source).Check(ctx)
			}})
	}
	if cfg.Search != "" {
		probes = append(probes, probe{"search", "Check the server under search in office.yaml.",
			func(ctx context.Context) (string, error) { return "It answers.", web.CheckSearch(ctx, cfg.Search) }})
	}
	return append(probes, channelProbes(cfg)...)
}

func modelProbe(name string, model config.Model) probe {
	return probe{name, "Check its server, name and key in office.yaml.", func(ctx context.Context) (string, error) {
		there := model.Model + " is there."
		switch {
		case model.Provider == config.Ollama:
			if found := (Ollama{}).Check(ctx, model); found.Needs != "" {
				return "", remedied{errors.New(model.Model + " is not ready"), found.Remedy}
			}
			return there, nil
		case model.Provider == config.OpenAI:
			return there, openai.New(model).Check(ctx)
		case model.Runtime == config.RuntimeSDK:
			path, err := exec.LookPath(model.Command)
			if err != nil {
				return "", remedied{err, "Install Claude Code and sign in, or give its full path as the model's command."}
			}
			return path + " is installed. Only a run shows whether it is signed in.", nil
		default:
			return there, anthropic.New(model).Check(ctx)
		}
	}}
}

func examineConnection(ctx context.Context, source config.Source, name string) (string, error) {
	bridge, connection := mcp.New(source, slog.New(slog.DiscardHandler)), source().Connections[name]
	defer bridge.Close()
	offered, err := bridge.List(ctx, connection)
	if err == nil && connection.OAuth != nil && connection.OAuth.ClientSecret == "" && !bridge.SignedIn(connection) {
		err = mcp.ErrSignIn // some servers list their tools to anyone
	}
	if errors.Is(err, mcp.ErrSignIn) {
		return "", remedied{err, "Sign in to it, with `office connect`."}
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(connection.Tools)), func(classed string) bool {
		return slices.ContainsFunc(offered, func(t llm.Tool) bool { return t.Name == classed })
	})
	if err == nil && len(missing) > 0 {
		err = remedied{fmt.Errorf("it does not offer %s", strings.Join(missing, ", ")), "Correct those names under its tools in office.yaml, or remove them."}
	}
	return "It offers " + text.Count(len(offered), "tool") + ".", err
}

func channelProbes(cfg *config.Config) (probes []probe) {
	if t := cfg.Telegram; t != nil {
		probes = append(probes, botProbe("Telegram", t.APIURL, t.Token))
		for _, agent := range slices.Sorted(maps.Keys(t.Bots)) {
			probes = append(probes, botProbe("Telegram bot of "+agent, t.APIURL, t.Bots[agent]))
		}
	}
	if cfg.Notion != nil {
		probes = append(probes, probe{"Notion", "Check the token, and that the page is shared with the integration.",
			func(ctx context.Context) (string, error) { return "It shows the page.", notion.Check(ctx, *cfg.Notion) }})
	}
	if cfg.Planka != nil {
		probes = append(probes, probe{"Planka", "Check the key, and that the office's user is an editor of the board.",
			func(ctx context.Context) (string, error) {
				return "It shows the board.", planka.Check(ctx, *cfg.Planka)
			}})
	}
	return probes
}

func botProbe(name, api string, token config.Secret) probe {
	return probe{name, "Check the token that @BotFather gave, and api_url.", func(ctx context.Context) (string, error) {
		return "It takes the token.", telegram.Check(ctx, api, token)
	}}
}
