package extract

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, name, data string) Document {
	t.Helper()
	doc, err := Text(t.Context(), name, []byte(data))
	require.NoError(t, err)
	return doc
}

func refusal(t *testing.T, name, data string) error {
	t.Helper()
	_, err := Text(t.Context(), name, []byte(data))
	require.Error(t, err)
	return err
}

func utf16(t *testing.T, text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// fuzz checks that a parser, called without the net that Text holds under it, neither
// panics nor returns what is not text.
func fuzz(f *testing.F, parse parser, file func(seed string) string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
	}
	f.Fuzz(func(t *testing.T, seed string) {
		if doc, err := parse(t.Context(), []byte(file(seed))); err == nil {
			assert.True(t, utf8.ValidString(doc.Title+doc.Text))
		}
	})
}

func asIs(seed string) string { return seed }

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "---\ntags: a\n---\n\n# Año nuevo\n\nCafé\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for _, saved := range []string{clean, crlf, "\uFEFF" + crlf, utf16(t, crlf), strings.ReplaceAll(clean, "\n", "\r")} {
		assert.Equal(t, Document{Title: "Año nuevo", Text: clean}, read(t, "NOTES.MD", saved))
	}
	assert.Equal(t, Document{Title: "to do"}, read(t, "notes/to do.txt", ""))
}

func TestRefusalsNameTheirCause(t *testing.T) {
	assert.ErrorIs(t, refusal(t, "photo.jpg", "x"), ErrUnsupported)
	assert.ErrorContains(t, refusal(t, "a.csv", "a\r\nCaf\xe9"), "line 2 is not UTF-8")
	assert.ErrorContains(t, refusal(t, "a.txt", "a\x00b\x00"), "line 1 is not UTF-8")
	for _, name := range []string{"a.pdf", "a.docx", "a.xlsx", "a.eml"} {
		assert.ErrorContains(t, refusal(t, name, "just words"), "damaged")
	}
	_, err := Text(t.Context(), "a.txt", make([]byte, MaxSize+1))
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestAParserCannotTakeTheProcessWithIt(t *testing.T) {
	_, err := contain(t.Context(), nil, func(context.Context, []byte) (Document, error) { panic("index out of range") })
	assert.ErrorContains(t, err, "index out of range")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = contain(ctx, nil, func(context.Context, []byte) (Document, error) {
		cancel()
		<-t.Context().Done()
		return Document{}, nil
	})
	assert.ErrorIs(t, err, context.Canceled)
}

const commas = "item,note,price\nNoir,\"dark,\nsmoky\",19\nAmber,,12\n"

func TestCSVIsTheSameWithAnySeparator(t *testing.T) {
	const want = "item | note | price\nNoir | dark, smoky | 19\nAmber |  | 12\n"
	for _, saved := range []string{
		commas,
		"item;note;price;;\n;;;;\nNoir;dark, smoky;19;;\n\nAmber;;12;;",
		"sep=|\nitem|note|price\nNoir|dark, smoky|19\nAmber||12",
		utf16(t, "item\tnote\tprice\r\nNoir\tdark, smoky\t19\r\nAmber\t\t12\r\n"),
	} {
		assert.Equal(t, want, read(t, "a.csv", saved).Text, saved)
	}
	assert.Equal(t, "Prices, 2027\na | 1,5\nb | 2,5\n", read(t, "a.csv", "Prices, 2027\na;1,5\nb;2,5\n").Text)
}

func FuzzCSV(f *testing.F) { fuzz(f, parseCSV, asIs, commas, "sep=;\n\"a;b") }

const priceList = `<meta charset=windows-1252><title>Our
	prices</title><style>p{}</style><h1>Prices</h1><p>Wax &amp; wicks &lt; 5&nbsp;` + "\x80" + `, snake_case <img alt=logo src="data:,x">
	<table><tr><th>Item<th>Price<tr><td>Noir<td>19</table><table><tr><td><p>One<p>Two<td>Three</table>`

func TestHTML(t *testing.T) {
	assert.Equal(t, Document{
		Title: "Our prices",
		Text:  "# Prices\n\nWax & wicks < 5 €, snake_case logo\n\nItem | Price\nNoir | 19\n\nOne\n\nTwo\n\nThree",
	}, read(t, "a.html", priceList))
	assert.Equal(t, "## Learn C#\n\n# #", read(t, "a.html", "<h2>Learn\nC#</h2><h3> </h3><h1>#").Text)
	assert.Equal(t, "Año", read(t, "a.html", utf16(t, "<title>a</title><p>Año")).Text)
	assert.ErrorContains(t, refusal(t, "a.html", strings.Repeat("<div>", 10000)), "damaged")
}

func TestPageKeepsOnlyTheArticle(t *testing.T) {
	const menu = `<nav><a href="/">Home</a></nav>`
	address := &url.URL{Scheme: "https", Host: "example.com"}
	article := strings.Repeat("<p>"+strings.Repeat("Soy wax burns slowly, and holds scent well. ", 10), 4)
	doc, err := Page(t.Context(), address, "text/html", []byte(menu+"<article>"+article+"</article>"))
	require.NoError(t, err)
	assert.Contains(t, doc.Text, "Soy wax")
	assert.NotContains(t, doc.Text, "Home")

	doc, err = Page(t.Context(), address, "text/html", []byte(menu+"<p>Call us."))
	require.NoError(t, err)
	assert.Equal(t, "[Home](https://example.com/)\n\nCall us.", doc.Text)
}

func FuzzHTML(f *testing.F) { fuzz(f, parseHTML, asIs, priceList, "<h1>#<h1 00000") }
