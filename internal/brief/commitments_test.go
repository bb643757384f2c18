package brief

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"office/internal/config"
	"office/internal/store"
)

func parsed(content string) Commitments {
	return parseCommitments(content, time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), "2027-03-20")
}

func TestDueDatesAsPeopleTypeThem(t *testing.T) {
	for _, due := range []string{
		"2027-03-15", "2027/3/15", "2027-03-15 17:00", "2027-03-15T17:00:00Z", "15/03/2027", "3/15/27", "15.3.2027", "15-03-2027", "3/15", "15 March",
		"15th of March, 2027", "Mar 15", "Mar. 15, 2027", "MARCH 15TH", "Mon 15 Mar 2027", "Monday, March 15, 2027", "15-Mar-27", "**15 Mar**",
		"by 15\u00a0Mar\u00a02027", "15. March 2027",
	} {
		found := parsed(config.Skeleton(CommitmentsPath) + "| Send the quote | Dana | " + due + " | open |")
		assert.Equal(t, Commitments{Overdue: []Commitment{{5, "Send the quote (to Dana)", "2027-03-15"}}}, found, due)
	}
}

func TestUnclearDatesAreNotGuessed(t *testing.T) {
	for due, want := range map[string]Commitments{
		"03/04/2027":    {Unclear: []Commitment{{1, "Quote", "03/04/2027"}}},
		"next Friday":   {Unclear: []Commitment{{1, "Quote", "next Friday"}}},
		"2027-02-30":    {Unclear: []Commitment{{1, "Quote", "2027-02-30"}}},
		"01/02/2027":    {Overdue: []Commitment{{1, "Quote", "2027-02-01"}}}, // past either way
		"February 2027": {Overdue: []Commitment{{1, "Quote", "2027-02-28"}}},
		"20 Dec":        {Overdue: []Commitment{{1, "Quote", "2026-12-20"}}},
		"04/05/2027":    {}, "2027-03-20": {}, "March 2027": {}, "": {}, "-": {}, "TBD": {},
	} {
		assert.Equal(t, want, parsed("| Quote | | "+due+" |"), due)
	}
}

func TestLayouts(t *testing.T) {
	found := parsed(strings.Join([]string{
		"# Commitments", "Last updated 2027-01-01.", "",
		"**Status** | Deadline | What | Client", ":--|:-:|--:|--",
		"not done | 2027-03-01 | late A \\| B | Dana", "| | | |",
		"Done. | 2027-03-01 | no | Dana", "✅ | 2027-03-01 | no", "| | 2027-03-01 | ~~no~~ |",
		"Promise\tDue", "late pasted\t2027-03-02",
		"- [ ] late, agreed on 1 Jan, due 3 March", "- [x] no, by 3 March", "* no 2027-03-03 (done)", "+ no 2027-03-03 DONE", "- no: promised 2027-01-05, due 2027-04-01",
		"- no date, 1/2 of it", "1. late 2027-03-04: get it done", "late call by Friday 5 March", "<!-- - no 2027-03-01 -->",
		"## Done", "### February", "- no 2027-02-01", "## Open", "• late 6 Mar",
	}, "\r\n"))
	var promises []string
	for _, c := range found.Overdue {
		promises = append(promises, c.Due+" "+c.Promise)
	}
	assert.Equal(t, []string{
		"2027-03-01 late A | B (to Dana)", "2027-03-02 late pasted", "2027-03-03 late, agreed on 1 Jan, due 3 March",
		"2027-03-04 late 2027-03-04: get it done", "2027-03-05 late call by Friday 5 March", "2027-03-06 late 6 Mar",
	}, promises)
	assert.Empty(t, found.Unclear)
}

func FuzzCommitments(f *testing.F) {
	f.Add("| What | To | Due |\n|-|-|-|\n| Quote | Dana | 8 March |\n- [ ] Call Lee by 3/4/27\n")
	f.Fuzz(func(t *testing.T, content string) {
		const today = "2027-06-01"
		for _, promise := range parseCommitments(content, time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), today).Overdue {
			assert.NoError(t, store.CheckDay(promise.Due))
			assert.Less(t, promise.Due, today)
		}
	})
}
