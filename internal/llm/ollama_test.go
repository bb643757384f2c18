package llm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/config"
	"office/internal/llm"
	"office/internal/llm/ollama"
	"office/internal/llm/openai"
	"office/internal/testenv"
)

const toolTemplate = `{{ range .Tools }}{{ .Function }}{{ end }}{{ range .Messages }}{{ .Role }}:{{ .Content }}` +
	`{{ if .ToolCalls }}{{ range .ToolCalls }}{"name":"{{ .Function.Name }}","arguments":{{ .Function.Arguments }}}{{ end }}{{ end }}{{ end }}`

// startOllama starts a real server with the tiny model under three names: "tiny",
// which can use tools, "toolless" and "vectors".
func startOllama(t *testing.T, model config.Model) {
	program, dir := testenv.Program(t, "ollama"), t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("OLLAMA_MODELS", filepath.Join(dir, "models"))
	t.Setenv("OLLAMA_NO_CLOUD", "1")
	require.True(t, ollama.Installed())

	client := ollama.New(model)
	assert.Contains(t, failure(t, client, ask("Hi")).Message, "`ollama serve`")
	server, err := client.Start(t.Context(), filepath.Join(dir, "ollama.log"))
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, server.Signal(os.Interrupt)) // lets it stop its runners
		testenv.Until(t, "end of Ollama", func() bool { return server.Signal(os.Interrupt) != nil })
	})

	for name, template := range map[string]string{"tiny": toolTemplate, "toolless": "{{ .Prompt }}", "vectors": "{{ .Prompt }}"} {
		recipe := fmt.Sprintf("FROM ./model.gguf\nPARAMETER num_thread 1\nTEMPLATE \"\"\"%s\"\"\"\n", template)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "Modelfile"), []byte(recipe), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "model.gguf"), tinyModel(name == "vectors"), 0o600))
		create := exec.CommandContext(t.Context(), program, "create", name)
		create.Dir, create.Env = dir, append(os.Environ(), "OLLAMA_HOST="+model.BaseURL)
		output, err := create.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}

func TestRealOllama(t *testing.T) {
	base := "http://" + testenv.FreeAddress(t)
	model := func(name string) config.Model {
		return config.Model{Model: name, BaseURL: base, Context: 2048, MaxOutput: 16}
	}
	startOllama(t, config.Model{BaseURL: base})

	type client interface {
		llm.Client
		llm.Embedder
	}
	for name, connect := range map[string]func(config.Model) client{
		"ollama": func(m config.Model) client { return ollama.New(m) },
		"openai": func(m config.Model) client {
			m.BaseURL += "/v1"
			return openai.New(m)
		},
	} {
		t.Run(name+" chats", func(t *testing.T) {
			var streamed string
			request := ask("Hi")
			request.OnText = func(piece string) { streamed += piece }
			reply := complete(t, connect(model("tiny")), request)
			assert.Equal(t, []string{tinySays, tinySays}, []string{reply.Text, streamed})
			assert.Equal(t, llm.Finished, reply.Stop)
			assert.Greater(t, reply.Usage.Prompt(), len("Be brief."))
			assert.Positive(t, reply.Usage.Output)

			short := model("tiny")
			short.MaxOutput = 1
			assert.Equal(t, llm.CutOff, complete(t, connect(short), request).Stop)
		})
		t.Run(name+" calls a tool", func(t *testing.T) {
			request := ask("Find 7")
			request.Tools = awkwardTools()
			request.Tools[1].Name = "other"
			first := complete(t, connect(model("tiny")), request)
			require.Len(t, first.Calls, 1)
			assert.Equal(t, llm.Call{ID: first.Calls[0].ID, Name: "shop.find", Arguments: `{"id":7}`}, first.Calls[0])

			first.Calls[0].Arguments = `{"id":`
			second := complete(t, connect(model("tiny")), answered(request, first))
			assert.Greater(t, second.Usage.Prompt(), first.Usage.Prompt())
		})
		t.Run(name+" holds a model without tools to a schema", func(t *testing.T) {
			request := ask("Hi")
			request.Tools = awkwardTools()
			toolless := connect(model("toolless"))
			assert.Equal(t, llm.NoTools, failure(t, toolless, request).Fault)

			request.Calling = llm.TextOnly
			reply := complete(t, toolless, request)
			assert.True(t, len(reply.Calls) > 0 || strings.HasPrefix(reply.Text, "{"), reply.Text)
		})
		t.Run(name+" embeds", func(t *testing.T) {
			texts := make([]string, 40)
			texts[1], texts[39] = "candles", "candles"
			vectors, _, err := connect(model("vectors")).Embed(t.Context(), texts)
			require.NoError(t, err)
			require.Len(t, vectors, 40)
			assert.Len(t, vectors[0], 32)
			assert.InDeltaSlice(t, vectors[1], vectors[39], 1e-4)
			assert.NotEqual(t, vectors[0], vectors[1])
		})
	}

	t.Run("nothing is cut to fit", func(t *testing.T) {
		long := strings.Repeat("x", 3000)
		assert.Equal(t, llm.TooLong, failure(t, ollama.New(model("tiny")), ask(long)).Fault)
		_, _, err := ollama.New(model("vectors")).Embed(t.Context(), []string{"short", long})
		assert.Equal(t, llm.TooLong, asFailure(t, err).Fault, err)
	})
	t.Run("work waits for a missing model", func(t *testing.T) {
		absent := ollama.New(model("absent"))
		_, _, err := absent.Embed(t.Context(), []string{"a"})
		for _, failed := range []*llm.Error{failure(t, absent, ask("Hi")), asFailure(t, err)} {
			assert.Equal(t, llm.Passing, failed.Fault)
			assert.Contains(t, failed.Message, "`ollama pull absent`")
		}
	})
	t.Run("the wrong address is final", func(t *testing.T) {
		request := ask("Hi")
		assert.Equal(t, llm.Permanent, failure(t, ollama.New(config.Model{Model: "tiny", BaseURL: base + "/wrong"}), request).Fault)
	})
	t.Run("models are listed", func(t *testing.T) {
		models, err := ollama.New(model("")).Models(t.Context())
		require.NoError(t, err)
		require.Len(t, models, 3)
		for _, listed := range models {
			assert.Equal(t, listed.Name == "tiny:latest", listed.Is("tiny"))
		}
	})
}

func TestOllamaThatCannotStartNamesItsLog(t *testing.T) {
	testenv.Program(t, "ollama")
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("OLLAMA_MODELS", filepath.Join(dir, "models"))
	log, taken := filepath.Join(dir, "ollama.log"), newFake(t, ollamaVendor)

	_, err := ollama.New(taken.model).Start(t.Context(), log)
	assert.ErrorContains(t, err, log)
	said, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(said), "address already in use")
}

func TestOllamaPullReportsProgress(t *testing.T) {
	v := ollamaVendor
	v.path, v.objection = "/api/pull", toolObjection
	f := newFake(t, v)
	var seen []ollama.Progress
	pull := func(events ...string) error {
		f.send(events...)
		return ollama.New(f.model).Pull(t.Context(), func(p ollama.Progress) { seen = append(seen, p) })
	}

	const half = `{"status":"pulling ab12","digest":"sha256:ab12","total":10,"completed":5}` + "\n"
	require.NoError(t, pull(half, `{"status":"success"}`))
	assert.Equal(t, []ollama.Progress{{Status: "pulling ab12", Completed: 5, Total: 10}, {Status: "success"}}, seen)
	assert.JSONEq(t, `{"model":"m"}`, f.last().raw)
	assert.ErrorContains(t, pull(half), "ended early")
	assert.ErrorContains(t, pull(half, `{"error":"no space left on device"}`), "no space left")
}

func TestOllamaModelThatCannotEmbed(t *testing.T) {
	v := ollamaVendor
	v.path, v.objection = "/api/embed", toolObjection
	f := newFake(t, v)
	f.refuse(501, fmt.Sprintf(f.failure, "this model does not support embeddings"))
	_, _, err := ollama.New(f.model).Embed(t.Context(), []string{"a"})
	assert.Equal(t, llm.Permanent, asFailure(t, err).Fault)
}
