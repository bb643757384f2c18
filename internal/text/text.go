// Package text shapes strings for prompts and for people.
package text

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Head returns the start of s: at most size bytes, and whole characters.
func Head(s string, size int) string {
	if len(s) <= size {
		return s
	}
	size = max(size, 0)
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size]
}

// Cut returns s, or about size bytes of its start and a note that says so.
func Cut(s string, size int) string {
	head := Head(s, size)
	if len(head) == len(s) {
		return s
	}
	return fmt.Sprintf("%s\n[Cut here: %d of %d bytes are shown.]", head, len(head), len(s))
}

// Line returns s on one line of at most width characters.
func Line(s string, width int) string {
	head := Head(s, 8*width)
	line := []rune(strings.Join(strings.Fields(head), " "))
	if len(line) <= width && len(head) == len(s) {
		return string(line)
	}
	return string(line[:min(len(line), width-1)]) + "…"
}

// Reveal spells out, as ⟨U+202E⟩, each character that cannot be seen or that
// changes how the rest is shown, on a terminal as on a page. Line breaks and tabs stay.
func Reveal(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var shown strings.Builder
	for _, r := range s {
		if hidden(r) {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Revealed reports whether s holds something that [Reveal] has spelled out.
func Revealed(s string) bool { return strings.Contains(s, "⟨U+") }

// Hides reports whether [Reveal] would spell anything out.
func Hides(s string) bool {
	return strings.ContainsFunc(strings.ReplaceAll(s, "\r\n", "\n"), hidden)
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	const emojiStyle, blankBraille = '\uFE0F', '\u2800'
	return r == blankBraille || r != emojiStyle && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Count returns "1 card" or "3 cards".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Span returns a duration in its largest sensible unit, such as "3 days".
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return Count(int(d/day), "day")
	case d >= time.Hour:
		return Count(int(d/time.Hour), "hour")
	case d >= time.Minute:
		return Count(int(d/time.Minute), "minute")
	default:
		return Count(int(max(d, 0)/time.Second), "second")
	}
}

// When returns a time on the wall clock of a zone, such as "17:00 on Sat 2 Jan".
func When(t time.Time, zone *time.Location) string { return t.In(zone).Format("15:04 on Mon 2 Jan") }

// Digest returns a short name for s that no other text has.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:12])
}
