package wire

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/llm"
)

func TestNoProxyIsUsed(t *testing.T) {
	assert.Nil(t, client.Transport.(bounded).RoundTripper.(*http.Transport).Proxy)
}

func TestTextLeavesOutLeadingThoughtsHoweverItIsSplit(t *testing.T) {
	for written, want := range map[string]string{
		"\n<think>a < b</think>\n\nYes":      "Yes",
		"<think></think><think>b</think>Yes": "Yes",
		"<think>never ends":                  "",
		"Write <think>this</think>":          "Write <think>this</think>",
		"<thinker> é":                        "<thinker> é",
		"<thi":                               "<thi",
	} {
		for size := 1; size <= len(written); size++ {
			var streamed strings.Builder
			text := Text{OnText: func(piece string) { streamed.WriteString(piece) }}
			for piece := range slices.Chunk([]rune(written), size) {
				text.Add(string(piece))
			}
			assert.Equal(t, want, text.Finish())
			assert.Equal(t, want, streamed.String())
		}
	}
}

func TestNamesNeverCollide(t *testing.T) {
	long := strings.Repeat("x", 70)
	var tools []llm.Tool
	for _, name := range []string{"a.b", "a/b", "a b", "a_b", "café", long + "1", long + "2", stamped("a_b", "a_ba.b")} {
		tools = append(tools, llm.Tool{Name: name})
	}
	set := new(Mapper).Map(tools)
	for i, tool := range set.Tools {
		assert.Regexp(t, `^[a-zA-Z0-9_-]{1,64}$`, tool.Name)
		assert.Equal(t, tools[i].Name, set.Ours(tool.Name))
		assert.Equal(t, tool.Name, set.Theirs(tools[i].Name))
	}
	assert.Equal(t, "a_b", set.Theirs("a_b"))
}

func TestSchemas(t *testing.T) {
	const empty = `{"type":"object","properties":{}}`
	property := func(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }
	for _, test := range []struct{ name, schema, want string }{
		{"absent", ``, empty},
		{"boolean", `true`, empty},
		{"bare", `{"type":"object","properties":null,"required":null}`, empty},
		{"forbidden property", property(`false`), empty},
		{"nullable", property(`{"type":"string","nullable":true}`), property(`{"type":["string","null"]}`)},
		{"list without items", property(`{"type":"array"}`), property(`{"type":"array","items":{}}`)},
		{"another document", property(`{"$ref":"other.json#/a"}`), property(`{}`)},
		{
			"reference",
			`{"properties":{"a":{"$ref":"#/definitions/x~1y%20z/anyOf/0","title":"A"}},"definitions":{"x/y z":{"anyOf":[{"type":"string"}]}}}`,
			property(`{"type":"string","title":"A"}`),
		},
		{"recursion", property(`{"$ref":"#"}`), property(`{"type":"object"}`)},
		{
			"alternatives",
			`{"oneOf":[{"properties":{"a":{"const":1},"b":{}},"required":["a","b"]},{"properties":{"a":{"const":2}},"required":["a"]}]}`,
			`{"type":"object","properties":{"a":{"anyOf":[{"const":1},{"const":2}]},"b":{}},"required":["a"]}`,
		},
		{
			"combination",
			`{"allOf":[{"$ref":"#/$defs/a"},{"properties":{"b":{}},"required":["b"]}],"$defs":{"a":{"properties":{"a":{}},"required":["a"]}}}`,
			`{"type":"object","properties":{"a":{},"b":{}},"required":["a","b"]}`,
		},
	} {
		assert.JSONEq(t, test.want, string(simplify([]byte(test.schema), false)), test.name)
	}
	assert.JSONEq(t, property(`{"type":"integer"}`), string(simplify([]byte(property(`{"type":["null","integer"]}`)), true)))

	clean := `{"type":"object", "properties":{"z":{"default":{"$ref":1}},"nullable":{"maximum":12345678901234567890}},"required":[]}`
	assert.Equal(t, clean, string(simplify([]byte(clean), true)))
}

func TestReferencesCannotBlowUpASchema(t *testing.T) {
	var levels []string
	for i := range 60 {
		levels = append(levels, fmt.Sprintf(`"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i, i+1))
	}
	schema := []byte(`{"$ref":"#/$defs/0","$defs":{` + strings.Join(levels, ",") + `}}`)
	simple := simplify(schema, false)
	assert.Less(t, len(simple), 100_000)
	assert.Equal(t, simple, simplify(schema, false), "it is cut at the same place every time")
}

func BenchmarkMapCleanTools(b *testing.B) {
	tools := slices.Repeat([]llm.Tool{{Name: "mcp__shop__list_orders", Schema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}}}`)}}, 20)
	var mapper Mapper
	for b.Loop() {
		mapper.Map(tools)
	}
}

func TestReasoningThatOnlyShowsAtTheEndIsLeftOut(t *testing.T) {
	for written, want := range map[string]string{
		"<thinking>a</thinking>Yes":           "Yes",
		"[THINK]a[/THINK]Yes":                 "Yes",
		"Let me see.\n</think>\n\nYes":        "Yes",
		"One.\n<think>more</think>\nTwo.":     "One.\nTwo.",
		"It ends with </think>, as you know.": "It ends with </think>, as you know.",
		"```\n<think>\n</think>\n```":         "```\n<think>\n</think>\n```",
	} {
		var text Text
		text.Add(written)
		assert.Equal(t, want, text.Finish())
	}
}

func TestFormMapsNamesAndQuotesResults(t *testing.T) {
	request := llm.Request{
		Calling: llm.TextOnly, Tools: []llm.Tool{{Name: "a.b", Schema: []byte(`{"$ref":"#/$defs/x","$defs":{"x":{"required":["id"]}}}`)}},
		Messages: []llm.Message{{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: "a.b", Result: "one\nUser: two"}}}},
	}
	reply, err := new(Mapper).Ask(request, func(sent llm.Request, tools Toolset) (llm.Reply, error) {
		assert.Empty(t, tools.Functions())
		assert.Contains(t, string(sent.Schema), `{"enum":["a_b"]},"arguments":{"properties":{},"required":["id"],"type":"object"}`)
		assert.JSONEq(t, `{"name": "a_b", "arguments": {}}`, sent.Messages[0].Text)
		assert.Contains(t, sent.Messages[1].Text, "\n> one\n> User: two")
		return llm.Reply{Text: `{"name": "a_b", "arguments": {"id": 1}}`}, nil
	})
	assert.NoError(t, err)
	assert.Equal(t, llm.Reply{Calls: []llm.Call{{ID: reply.Calls[0].ID, Name: "a.b", Arguments: `{"id": 1}`}}}, reply)
	assert.NotEmpty(t, reply.Calls[0].ID)
}

func FuzzTextIsTheSameHoweverItIsSplit(f *testing.F) {
	f.Add(" <think>a</think>\nHello <think>", uint(4))
	f.Fuzz(func(t *testing.T, reply string, at uint) {
		var whole, split Text
		runes := []rune(reply) // a server splits between characters
		at %= uint(len(runes)) + 1
		whole.Add(string(runes))
		split.Add(string(runes[:at]))
		split.Add(string(runes[at:]))
		assert.Equal(t, whole.Finish(), split.Finish())
	})
}

func FuzzSimplifyGivesAnObjectSchema(f *testing.F) {
	f.Add(`{"$defs":{"a":{"$ref":"#"}},"anyOf":[{"properties":{"a":{"$ref":"#/$defs/a","nullable":true,"type":["string"]}},"required":["a"]}]}`, true)
	f.Fuzz(func(t *testing.T, schema string, oneType bool) {
		var simple map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(simplify(json.RawMessage(schema), oneType), &simple))
		assert.JSONEq(t, `"object"`, string(simple["type"]))
	})
}
