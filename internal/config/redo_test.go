package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/config"
)

func TestARefreshNeverSeesHalfOfARedo(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, config.Init(dir, config.Setup{}))
	live, err := config.Open(dir, func(string) string { return "" })
	require.NoError(t, err)
	require.True(t, live.Current().Untouched())

	redone := make(chan error, 1)
	go func() { redone <- config.Redo(dir, config.Setup{Name: "Ember & Co", Template: "studio"}) }()
	for last := false; !last; {
		last = len(redone) > 0
		_, err := live.Refresh()
		assert.NoError(t, err)
	}
	require.NoError(t, <-redone)
	assert.Len(t, live.Current().Agents, 4)
	assert.False(t, live.Current().Untouched())
}

func TestChoosingAModelKeepsWhatWasTunedForItsServer(t *testing.T) {
	dir, getenv := t.TempDir(), func(string) string { return "" }
	require.NoError(t, config.Init(dir, config.Setup{}))
	require.NoError(t, os.WriteFile(filepath.Join(dir, config.OfficeFile), []byte(`models:
  default: {provider: ollama, model: small, Context: 32768, fallback: light}
  light: {provider: ollama, model: tiny}
  strong: {provider: ollama, model: huge}
`), 0o600))
	choose := func(choice config.Setup) config.Model {
		before, err := config.Load(dir, getenv)
		require.NoError(t, err)
		edit := config.NewEdit(dir, getenv)
		require.NoError(t, edit.SetModel(before, choice))
		after, err := edit.Load()
		require.NoError(t, err)
		return after.Models[config.DefaultModel]
	}
	same := choose(config.Setup{Provider: config.Ollama, Model: "large"})
	assert.Equal(t, []any{"large", 32768, "light"}, []any{same.Model, same.Context, same.Fallback})
	other := choose(config.Setup{Provider: config.Anthropic, Runtime: config.RuntimeSDK})
	assert.Greater(t, other.Context, 32768)
	assert.Equal(t, "light", other.Fallback)
}

func TestOnlyAnUnknownHostedModelLacksAPrice(t *testing.T) {
	assert.True(t, config.Setup{Provider: config.OpenAI, Model: "new", BaseURL: "https://models.example/v1", APIKey: "key"}.LacksPrice())
	assert.False(t, config.Setup{Provider: config.OpenAI, Model: "new", BaseURL: "http://127.0.0.1:8080/v1"}.LacksPrice())
	assert.False(t, config.Setup{Provider: config.Anthropic, Runtime: config.RuntimeAPI}.LacksPrice())
	assert.False(t, config.Setup{Template: "no-such-team"}.LacksPrice())
}
