package config_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/config"
)

// readAll joins the files under a folder whose names match.
func readAll(t *testing.T, dir string, matches func(name string) bool) string {
	var all strings.Builder
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !matches(entry.Name()) {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return strings.ReplaceAll(all.String(), "\r\n", "\n")
}

func manual(t *testing.T) string {
	return readAll(t, "../../docs", func(name string) bool { return strings.HasSuffix(name, ".md") })
}

func TestReferenceNamesEveryKey(t *testing.T) {
	loader := readAll(t, ".", func(name string) bool { return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") })
	keys, pages := regexp.MustCompile(`\.get\("(\w+)"\)`).FindAllStringSubmatch(loader, -1), manual(t)
	require.NotEmpty(t, keys)
	for _, key := range keys {
		assert.True(t, regexp.MustCompile("(?i)[`.]"+key[1]+"`|\\b"+key[1]+":").MatchString(pages), "the manual does not name the key %s", key[1])
	}
}

// An example is a part of an office, so it may lack things; but all its keys must exist.
func TestReferenceExamplesHaveNoUnknownKey(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		if strings.HasPrefix(example[1], " ") || strings.Contains(example[1], ".yml") { // a fragment, or another program's file
			continue
		}
		dir := t.TempDir()
		write(t, dir, files{"office.yaml": example[1], "agents/chief.md": agent("")})
		if _, err := config.Load(dir, func(string) string { return "a-value-from-the-environment" }); err != nil {
			assert.NotRegexp(t, "unknown key|not valid YAML", err.Error(), example[1])
		}
	}
}

func TestReferenceGivesTheRealDefaults(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{"agents/chief.md": agent(""), "office.yaml": `models:
  default: {provider: ollama, model: m}
  roomy: {provider: ollama, model: m, context: 100000}
  hosted: {provider: openai, model: m, api_key: key, price: {input: 1, output: 1}}
  claude: {provider: anthropic, runtime: api, model: claude-sonnet-5-5, api_key: key}`})
	c, err := config.Load(dir, func(string) string { return "" })
	require.NoError(t, err)
	local, roomy, hosted, claude := c.Models["default"], c.Models["roomy"], c.Models["hosted"], c.Models["claude"]
	for start, cells := range map[string][]any{
		"chief": {c.Chief}, "listen": {c.Listen}, "budget": {fmt.Sprintf("{day: %v, month: %v}", c.Budget.Day, c.Budget.Month)},
		"steps": {c.Limits.Steps}, "tokens": {c.Limits.Tokens}, "repeats": {c.Limits.Repeats}, "depth": {c.Limits.Depth},
		"cards": {c.Limits.Cards}, "runs_per_hour": {c.Limits.RunsPerHour},
		"base_url":   {local.BaseURL, hosted.BaseURL, claude.BaseURL},
		"context":    {local.Context, hosted.Context, claude.Context},
		"parallel":   {local.Parallel, hosted.Parallel, claude.Parallel},
		"max_output": {roomy.MaxOutput, hosted.MaxOutput, claude.MaxOutput},
		"timeout":    {local.Timeout.Minutes(), hosted.Timeout.Minutes(), claude.Timeout.Minutes()},
	} {
		columns := []string{"(?m)^", " `" + start + "`[^|]*"}
		for _, cell := range cells {
			columns = append(columns, `[^|]*\W`+regexp.QuoteMeta(strings.ReplaceAll(fmt.Sprint(cell), ",", ""))+`\D[^|]*`)
		}
		row := regexp.MustCompile(strings.Join(columns, `\|`))
		assert.True(t, row.MatchString(strings.ReplaceAll(manual(t), ",", "")), "no row gives %s as %v", start, cells)
	}
}

func TestReferenceLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	integrations, err := filepath.Glob("../../docs/*/*.md")
	require.NoError(t, err)
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range slices.Concat(pages, integrations, []string{"../../README.md", "../../CONTRIBUTING.md"}) {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, found := range link.FindAllStringSubmatch(string(content), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
			_, err := os.Stat(target)
			if assert.NoError(t, err, page) && found[2] != "" {
				linked, _ := os.ReadFile(target)
				var anchors []string
				for _, title := range heading.FindAllStringSubmatch(strings.ToLower(string(linked)), -1) {
					anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(title[1], ""), " ", "-"))
				}
				assert.Contains(t, anchors, found[2], "%s has a link to no heading", page)
			}
		}
	}
}
