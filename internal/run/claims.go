package run

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"office/internal/config"
	"office/internal/gate"
	"office/internal/store"
	"office/internal/text"
	"office/internal/tool"
)

// deed is a kind of thing that a result can say was done.
type deed struct {
	verbs   []string
	classes []config.Class // of the actions that bear it out
	stems   []string       // in the name of any other outward tool that does
}

var deeds = []deed{
	{
		[]string{"sent", "emailed", "mailed", "forwarded", "messaged"},
		[]config.Class{config.Public, config.Paid, config.Contractual, config.Unclassed},
		[]string{"send", "mail", "message", "reply", "forward", "invite"},
	},
	{[]string{"paid", "refunded", "transferred"}, []config.Class{config.Paid, config.Unclassed}, []string{"pay", "refund", "transfer"}},
	{[]string{"published", "posted", "tweeted"}, []config.Class{config.Public, config.Unclassed}, []string{"publish", "post", "tweet"}},
}

// claimPatterns read English in lower case.
type claimPatterns struct{ own, told, doubt, dated, draft, quoted, sentence, address *regexp.Regexp }

var patterns = sync.OnceValue(func() claimPatterns {
	const (
		verb   = `(sent|emailed|mailed|forwarded|messaged|paid|refunded|transferred|published|posted|tweeted)\b`
		adverb = `(?:(?:just|already|also|now|then|all|successfully) )*`
		thing  = `(?:e-?mails?|mail|messages?|reply|replies|reminders?|invoices?|refunds?|payments?|posts?|newsletters?|quotes?|announcements?|it|they|all|both|everything)`
	)
	return claimPatterns{
		own: regexp.MustCompile(`\bi(?:'ve| have)? ` + adverb + `(?:\w+ [^,;]{0,60}?\band ` + adverb + `)?` + verb +
			`|^(?:done\W+)?` + adverb + verb + `(?:\W*$| (?:the|an?|it|them|your|all|both|\d+|to \S+@)\b| [$€£])`),
		told: regexp.MustCompile(`\bwe(?:'ve| have)? ` + adverb + verb +
			`|\b(?:has|have) ` + adverb + `been ` + adverb + verb +
			`|\b` + thing + `(?: (?:to|for|of) \S+)? (?:was|were|is now|are now) ` + adverb + verb +
			`|^(?:\w+ )?` + thing + ` ` + adverb + verb + `(?:\W*$| to\b| successfully)`),
		doubt:    regexp.MustCompile(`\b(?:not|never|no|nothing|none|neither|if|once|when|after|until|before|unless|whether|will|would|should|could|says?|said|claims?)\b|n't\b`),
		dated:    regexp.MustCompile(`\b(?:last|ago|yesterday|earlier|previously|so far|in (?:19|20)\d\d|on \w*\d|(?:on|in) (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\w+day))|\bby \w`),
		draft:    regexp.MustCompile(`^(?:subject:|(?:dear|hi|hello|hey) [^,.!:]{1,40},|draft\b.{0,40}$)|\b(?:here is|here's|below is|draft|suggested|proposed)\b.*:$`),
		quoted:   regexp.MustCompile("\"[^\"]*\"|“[^”]*”|`[^`]*`"),
		sentence: regexp.MustCompile(`.+?(?:[.!?]+(?:\s+|$)|$)`),
		address:  regexp.MustCompile(`[\w.+-]+@[\w-]+(?:\.[\w-]+)+`),
	}
})

// claim is a sentence that says that something was done.
type claim struct {
	deed
	verb, sentence string
	own            bool // "I sent", which no record of someone else's doing bears out
}

// claimsIn returns what a result says was sent, paid or published. It leaves out drafts,
// quotations, questions, denials, conditions, history, and work handed to one of the team.
func claimsIn(result string, team []string) (claims []claim) {
	lower := strings.ToLower(result)
	if !slices.ContainsFunc(deeds, func(d deed) bool { return containsAny(lower, d.verbs) }) {
		return nil
	}
	var inFence, inDraft, draftBegun bool
	for line := range strings.Lines(strings.NewReplacer("**", "", "’", "'").Replace(result)) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, fence):
			inFence, inDraft = !inFence, false
		case strings.HasPrefix(line, ">"):
			inDraft = false
		case strings.HasPrefix(line, "---"): // a rule opens a draft, or ends it
			inDraft = inDraft && !draftBegun
		case inFence || line == "":
		case inDraft:
			draftBegun = true
		default:
			line = strings.TrimLeft(line, "#-*•✓✅ ")
			for _, sentence := range patterns().sentence.FindAllString(patterns().quoted.ReplaceAllString(line, "“…”"), -1) {
				if inDraft, draftBegun = patterns().draft.MatchString(strings.ToLower(strings.TrimSpace(sentence))), false; inDraft {
					break
				}
				if c, ok := claimOf(strings.TrimSpace(sentence), team); ok {
					claims = append(claims, c)
				}
			}
		}
	}
	return claims
}

func claimOf(sentence string, team []string) (c claim, found bool) {
	p, lower := patterns(), strings.ToLower(sentence)
	at := p.own.FindStringSubmatchIndex(lower)
	if c.own = at != nil; !c.own && !p.dated.MatchString(lower) {
		at = p.told.FindStringSubmatchIndex(lower)
	}
	if at == nil || p.doubt.MatchString(lower[:at[1]]) || strings.HasSuffix(lower, "?") {
		return c, false
	}
	var rest string
	for i := 2; i < len(at); i += 2 {
		if at[i] >= 0 {
			c.verb, rest = lower[at[i]:at[i+1]], lower[at[i+1]:]
		}
	}
	inside := []string{" you ", "for approval", "for your approval", "for review", "for your review", " attention", "to the board", "team context"}
	for _, name := range team {
		inside = append(inside, " to "+name+" ", " to the "+name+" ")
	}
	c.deed, c.sentence = deeds[slices.IndexFunc(deeds, func(d deed) bool { return slices.Contains(d.verbs, c.verb) })], sentence
	return c, !containsAny(strings.NewReplacer(".", " ", ",", " ").Replace(rest)+" ", inside)
}

func containsAny(s string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// bearsOut reports whether a finished action is of the claim's kind, and went to the address that it names.
func (c claim) bearsOut(a gate.Action) bool {
	addresses := patterns().address.FindAllString(strings.ToLower(c.sentence), -1)
	return (slices.Contains(c.classes, a.Class) || containsAny(strings.ToLower(a.Tool), c.stems)) &&
		(len(addresses) == 0 || a.Class == config.Paid || containsAny(strings.ToLower(string(a.Payload)+a.Receipt), addresses))
}

// unbacked flags each claim of a result that the records do not bear out.
func (w *worker) unbacked(ctx context.Context, q store.Querier, result string) (flags []string, err error) {
	const maxFlags = 5
	team := []string{config.Owner}
	for name := range w.Config().Agents {
		team = append(team, name)
	}
	own := slices.Collect(w.Actions)
	claims := slices.DeleteFunc(claimsIn(result, team), func(c claim) bool {
		return slices.ContainsFunc(own, func(a *gate.Action) bool { return a.Outward() && a.Outcome == gate.Done && c.bearsOut(*a) })
	})
	if len(claims) == 0 {
		return nil, nil
	}
	done, err := w.deedsDone(ctx, q)
	looked := w.lookedUp()
	for _, c := range claims {
		if len(flags) < maxFlags && !slices.ContainsFunc(done, c.bearsOut) && (c.own || !strings.Contains(looked, c.verb)) {
			flags = append(flags, fmt.Sprintf("It says “%s”, and no such action is on record.", text.Line(c.sentence, 120)))
		}
	}
	return flags, err
}

// deedsDone returns the outward actions that were carried out for the run's goal. A
// reply that tried none may be about the conversation so far, or a card that it read.
func (t *Transcript) deedsDone(ctx context.Context, q store.Querier) (done []gate.Action, err error) {
	page := store.Page{Limit: store.MaxLimit}
	actions, err := gate.List(ctx, q, gate.Filter{Goal: t.Run.Goal, Outward: true}, page)
	recalls := slices.ContainsFunc(t.Opening, func(p Part) bool { return p.Source.Name == earlierMessage }) ||
		slices.ContainsFunc(slices.Collect(t.Actions), func(a *gate.Action) bool { return a.Tool == "read_board" })
	if err == nil && len(actions) == 0 && t.Run.Card == 0 && recalls {
		actions, err = gate.List(ctx, q, gate.Filter{Outward: true, FinishedSince: t.Run.CreatedAt.Plus(-conversationAge)}, page)
	}
	return slices.DeleteFunc(actions, func(a gate.Action) bool { return a.Outcome != gate.Done }), err
}

// lookedUp returns, in lower case, the records that the run has read.
func (t *Transcript) lookedUp() string {
	var read []string
	for _, part := range t.Opening {
		if part.Source.Kind == tool.FromOutside {
			read = append(read, part.Text)
		}
	}
	for a := range t.Actions {
		if a.Class == config.Read && a.Outcome == gate.Done {
			read = append(read, a.Answer)
		}
	}
	return strings.ToLower(strings.Join(read, "\n"))
}
