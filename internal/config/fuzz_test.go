package config

import (
	"errors"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const seedOffice = `models: {default: &m {provider: ollama, model: "${M}", context: 8192}, light: *m}
budget: {day: $5} # a comment
connections:
  shop: {command: shop, args: [--token, abc], tools: {send: public}}
authority: {window: "17:00", expire: 14d, rules: [{tool: mcp__shop__send, when: 'args.to == "a"', then: run}]}
schedules: [{name: a, cron: "0 21 * * fri", prompt: Go.}]
`

func FuzzFolderLoadsOrNamesItsProblems(f *testing.F) {
	f.Add(seedOffice, "---\ntier: 3\ntools: mcp__shop__*, read_board\n---\nYou lead.", "export M='x' # y\r\n")
	f.Fuzz(func(t *testing.T, office, agent, dotenv string) {
		files := map[string][]byte{OfficeFile: []byte(office), "agents/chief.md": []byte(agent), EnvFile: []byte(dotenv)}
		c, err := (&folder{files: files}).load(func(string) string { return "" })
		if problems, listed := errors.AsType[Problems](err); listed {
			assert.NotEmpty(t, problems[0].Message)
			return
		}
		require.NoError(t, err)
		_, _, err = c.WithoutSecrets()
		assert.NoError(t, err)
	})
}

func FuzzSetKeyLeavesValidYAML(f *testing.F) {
	f.Add(seedOffice)
	f.Add("{budget: ~}\r\n")
	f.Add("~")
	f.Fuzz(func(t *testing.T, office string) {
		edited, err := SetKey([]byte(office), []string{"budget", "day"}, 7425)
		if err != nil {
			return
		}
		_, err = parseYAML(string(edited))
		require.NoError(t, err)
		assert.Contains(t, string(edited), "7425")
	})
}

func FuzzVariableIsReadAsItWasSet(f *testing.F) {
	f.Add("A=1\r\nKEY=old # note", "it's a \"$ecret\" #1\n")
	f.Add("", "\x00")
	f.Fuzz(func(t *testing.T, dotenv, secret string) {
		edited, err := SetVariable([]byte(dotenv), "KEY", Secret(secret))
		if err != nil || !utf8.ValidString(secret) {
			return
		}
		l := &loader{files: map[string][]byte{EnvFile: edited}}
		l.readDotenv()
		assert.Equal(t, secret, l.dotenv["KEY"])
	})
}
