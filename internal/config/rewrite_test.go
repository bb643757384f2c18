package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/config"
)

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func TestSetKey(t *testing.T) {
	const head, tail = "# Mine.\nname:   Ember   # aligned\n\n# Money.\n", "\n# Who.\nchief:  boss\n"
	for _, c := range []struct {
		before, path string
		value        any
		after        string
	}{
		{head + "budget:\n  # a day\n  day: 5 # enough\n" + tail, "budget day", 7.5, head + "budget:\n  # a day\n  day: 7.5 # enough\n" + tail},
		{head + "Budget: {day: 5} # cap\n" + tail, "budget month", 9, head + "Budget: {day: 5, month: 9} # cap\n" + tail},
		{"budget: 1 # cap\n", "budget", map[string]int{"day": 2}, "budget: {day: 2} # cap\n"},
		{"name: A", "search url", "${URL}", "name: A\nsearch:\n  url: ${URL}\n"},
		{"# empty\r\n", "name", "a: b", "# empty\r\nname: 'a: b'\r\n"},
		{"hooks: # none yet\nname: A\n", "hooks a prompt", "true", "hooks: # none yet\n  a:\n    prompt: \"true\"\nname: A\n"},
		{`{"name": "A"}`, "name", "B", "{\"name\": B}\n"},
		{"a: &x 1\nb: {c: *x} # note\n", "b d", 2, "a: &x 1\nb: {c: *x, d: 2} # note\n"},
	} {
		after, err := config.SetKey([]byte(c.before), strings.Fields(c.path), c.value)
		require.NoError(t, err)
		assert.Equal(t, c.after, string(after))
	}
	_, err := config.SetKey([]byte("a: &x {b: 1}\nc: *x\n"), []string{"c", "b"}, 2)
	assert.ErrorContains(t, err, "by hand")
	_, err = config.SetKey([]byte("a: [\n"), []string{"a"}, 2)
	assert.ErrorContains(t, err, "not valid YAML")
}

func TestAppendItem(t *testing.T) {
	for before, want := range map[string]string{
		"watch:\n  - a # first\n\nname: A\n": "watch:\n  - a # first\n  - b\n\nname: A\n",
		"watch: [a]\n":                       "watch: [a, b]\n",
		"":                                   "watch:\n  - b\n",
	} {
		after, err := config.AppendItem([]byte(before), []string{"watch"}, "b")
		require.NoError(t, err)
		assert.Equal(t, want, string(after))
	}
}

func TestEditingAnAgent(t *testing.T) {
	for before, want := range map[string]string{
		agent("tools: [a] # few\ntier:  3"): agent("tools: [a, b] # few\ntier:  3"),
		agent("tools:\n  - c # why"):        agent("tools:\n  - c # why\n  - a\n  - b"),
		agent("tools: c, b"):                agent("tools: [c, b, a]"),
		"You help.\n":                       agent("tools: [a, b]"),
	} {
		after, err := config.AddTools([]byte(before), "a", "b")
		require.NoError(t, err)
		assert.Equal(t, want, string(after))
	}
}

func TestSetVariable(t *testing.T) {
	dir := folder(t, files{".env": "# keys\nV=old\nOTHER=1", "office.yaml": local + "hooks: {a: {prompt: Go., secret: '${V}'}}"})
	require.NoError(t, os.Chmod(filepath.Join(dir, ".env"), 0o644))
	for _, secret := range []config.Secret{"plain", `$a #b "c" \n `, "it's\nOTHER=2"} {
		dotenv, err := config.ReadFile(dir, config.EnvFile)
		require.NoError(t, err)
		dotenv, err = config.SetVariable(dotenv, "V", secret)
		require.NoError(t, err)
		require.NoError(t, config.Apply(dir, env{}.get, map[string][]byte{config.EnvFile: dotenv}))
		assert.Equal(t, string(secret), string(load(t, dir, nil).Hooks["a"].Secret))
		assert.Regexp(t, `^# keys\nV=.*\nOTHER=1\n$`, read(t, dir, ".env"))
	}
	if info, err := os.Stat(filepath.Join(dir, ".env")); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.EqualValues(t, 0o600, info.Mode().Perm())
	}
	_, err := config.SetVariable(nil, "A B", "x")
	assert.ErrorContains(t, err, "name of a variable")
}

func TestApplyWritesAllOrNothing(t *testing.T) {
	dir := folder(t, nil)
	edit := map[string][]byte{"office.yaml": []byte(local + "checker: qa\n"), "agents/other.md": []byte("You help.")}
	var found config.Problems
	assert.ErrorAs(t, config.Apply(dir, env{}.get, edit), &found)
	assert.Equal(t, local, read(t, dir, "office.yaml"))
	assert.NoFileExists(t, filepath.Join(dir, "agents", "other.md"))

	edit["agents/qa.md"] = []byte("You check.")
	require.NoError(t, config.Apply(dir, env{}.get, edit))
	assert.Equal(t, "qa", load(t, dir, nil).Checker)

	for _, name := range []string{"../office.yaml", "agents/../agents/a.md", "skills/../SKILL.md", "/agents/a.md", ".office/token", "brain/MEMORY.md"} {
		assert.ErrorContains(t, config.Apply(dir, env{}.get, map[string][]byte{name: nil}), "is not office.yaml", name)
		_, err := config.ReadFile(dir, name)
		assert.Error(t, err, name)
	}
}
