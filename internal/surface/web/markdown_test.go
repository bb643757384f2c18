package web

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"Dear <name>, **hello**":                `<p>Dear &lt;name&gt;, <strong>hello</strong></p>`,
		"<div onclick=x>\nhi</div>":             "<p>&lt;div onclick=x&gt;<br>\nhi&lt;/div&gt;</p>",
		"![a chart](https://x.example/?secret)": `<p>[Image not loaded: a chart]</p>`,
		"[go](JaVaScRiPt:alert(1))":             `<p>go</p>`,
		"[go](data:text/html,x)":                `<p>go</p>`,
		"[go](https://x.example)":               `<p><a href="https://x.example" rel="nofollow noreferrer noopener" target="_blank">go</a></p>`,
	} {
		assert.Equal(t, want, strings.TrimSpace(string(markdown(source))), source)
	}
	for _, awkward := range []string{strings.Repeat("a", maxMarkdown), strings.Repeat("*a_ ", 20_000)} {
		assert.Equal(t, `<div class="verbatim">&lt;b&gt;`+awkward+`</div>`, string(markdown("<b>"+awkward)))
	}
}

func TestSnippet(t *testing.T) {
	assert.Equal(t, "… 3 4 5 6 7 8 9 Rule: Refund it.", snippet("# Title\n\n1 2 3 4 5 6 7 8 9\n- **Rule:** Refund it.", "a refund"))
	assert.Equal(t, "Title Text", snippet("## Title\n> Text", "other"))
}

// BenchmarkAwkwardMarkdown renders the longest text allowed of each shape that parsers are slow on.
func BenchmarkAwkwardMarkdown(b *testing.B) {
	for name, piece := range map[string]string{
		"prose": "Some **words** about a candle.\n\n", "quotes": ">", "lists": "1. ", "brackets": "[", "links": "[a](", "emphasis": "*a_ ",
		"ticks": "`a``", "mail": "a@", "images": "![[]()", "cells": "|a\n|-\n", "lines": "*a_\n", "open lines": "[a](\n",
	} {
		source := strings.Repeat(piece, maxMarkdown/len(piece))
		for tangle(source) > maxTangle {
			source = source[:len(source)*9/10]
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown(source)
			}
		})
	}
}

func FuzzMarkdownLoadsAndRunsNothing(f *testing.F) {
	f.Add("# a\n![b](https://c) <img src=x> [d](javascript:e)\n| f |\n|-|\n```\n<script>")
	f.Fuzz(func(t *testing.T, source string) {
		assert.NotRegexp(t, `(?i)<(script|img|style|iframe|form)|href="(javascript|data):`, string(markdown(source)))
	})
}
