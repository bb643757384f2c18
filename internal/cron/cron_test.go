package cron_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"office/internal/cron"
)

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, zone, line, from, want string }{
		{"a repeated time fires once", "America/New_York", "30 1 * * *", "2027-11-06T12:00:00Z", "11-07 01:30 -0400, 11-08 01:30 -0500"},
		{"and not from inside the repeat", "America/New_York", "30 1 * * *", "2027-11-07T06:10:00Z", "11-08 01:30 -0500"},
		{"a skipped time fires after the gap", "America/New_York", "30 2 * * *", "2027-03-13T12:00:00Z", "03-14 03:00 -0400, 03-15 02:30 -0400"},
		{"several skipped fire as one", "America/New_York", "*/30 * * * *", "2027-03-14T06:15:00Z", "03-14 01:30 -0500, 03-14 03:00 -0400, 03-14 03:30 -0400"},
		{"a day without midnight", "America/Santiago", "@daily", "2027-09-04T12:00:00Z", "09-05 01:00 -0300, 09-06 00:00 -0300"},
		{"an evening that repeats", "America/Santiago", "30 23 * * *", "2027-04-03T12:00:00Z", "04-03 23:30 -0300, 04-04 23:30 -0400"},
		{"a gap of half an hour", "Australia/Lord_Howe", "15 2 * * *", "2027-10-02T00:00:00Z", "10-03 02:30 +1100, 10-04 02:15 +1100"},
		{"a day that never was", "Pacific/Apia", "0 9 * * fri", "2011-12-28T00:00:00Z", "12-31 00:00 +1400, 01-06 09:00 +1400"},
		{"the end of a leap year", "America/New_York", "0 21 * * *", "2040-12-31T12:00:00Z", "12-31 21:00 -0500, 01-01 21:00 -0500"},
		{"day or weekday", "UTC", "0 0 13 * FRI", "2027-01-07T00:00:00Z", "01-08 00:00 +0000, 01-13 00:00 +0000, 01-15 00:00 +0000"},
		{"but both after a star", "UTC", "0 0 */2 * fri", "2027-01-02T00:00:00Z", "01-15 00:00 +0000, 01-29 00:00 +0000"},
		{"seven is Sunday", "UTC", "0 0 * jan-feb 6-7", "2027-01-01T00:00:00Z", "01-02 00:00 +0000, 01-03 00:00 +0000, 01-09 00:00 +0000"},
		{"up to Sunday by name", "UTC", "0 0 * * sat-sun", "2027-01-01T00:00:00Z", "01-02 00:00 +0000, 01-03 00:00 +0000, 01-09 00:00 +0000"},
		{"a leap day", "UTC", "0 0 29 2 *", "2096-03-01T00:00:00Z", "02-29 00:00 +0000"},
		{"a nickname", "UTC", "@Weekly", "2027-01-01T00:00:00Z", "01-03 00:00 +0000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			zone, err := time.LoadLocation(c.zone)
			require.NoError(t, err)
			line, err := cron.Parse(c.line)
			require.NoError(t, err)
			at, err := time.Parse(time.RFC3339, c.from)
			require.NoError(t, err)
			for want := range strings.SplitSeq(c.want, ", ") {
				at = line.Next(at, zone)
				assert.Equal(t, want, at.Format("01-02 15:04 -0700"))
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for _, line := range []string{
		"", "* * * *", "0 0 9 * * *", "60 * * * *", "*/0 * * * *", "0 0 30 2 *", "0 0 31 apr,jun *", ", * * * *",
		"0 0 L * *", "0 0 * * fri#2", "@reboot", "@every 1h", "TZ=UTC @daily a b c", "TZ=UTC 0 9 * *", "0 0 * * 8",
	} {
		_, err := cron.Parse(line)
		assert.Error(t, err, line)
	}
}

// field is a field's text, with the values that it was made from.
type field struct {
	text   string
	values []int
}

func drawField(t *rapid.T, low, high int, names ...string) (f field) {
	spell := func(n int) string {
		if n-low < len(names) && rapid.Bool().Draw(t, "by name") {
			return names[n-low]
		}
		return fmt.Sprint(n)
	}
	var parts []string
	for range rapid.IntRange(1, 2).Draw(t, "parts") {
		from, to, step, text := low, high, 1, "*"
		if rapid.Bool().Draw(t, "range") {
			from = rapid.IntRange(low, high).Draw(t, "from")
			to = rapid.IntRange(from, high).Draw(t, "to")
			if text = spell(from); to > from {
				text += "-" + spell(to)
			}
		}
		if to-from > 1 && rapid.Bool().Draw(t, "stepped") {
			step = rapid.IntRange(2, to-from).Draw(t, "step")
			text += fmt.Sprint("/", step)
		}
		for n := from; n <= to; n += step {
			f.values = append(f.values, n)
		}
		parts = append(parts, text)
	}
	f.text = strings.Join(parts, ",")
	return f
}

// The oracle watches the clock minute by minute, and fires whenever it has passed a
// matching time that it had never reached before.
func TestNextAgreesWithWatchingTheClock(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "2027"))
		require.NoError(t, flag.Set("rapid.checks", "1500"))
	}
	zones := []string{
		"America/New_York", "America/Santiago", "Australia/Lord_Howe", "America/Havana", "Asia/Beirut", "Africa/Cairo",
		"Europe/Dublin", "Antarctica/Troll", "America/Nuuk", "Pacific/Chatham", "Africa/Casablanca",
	}
	rapid.Check(t, func(t *rapid.T) {
		zone, err := time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone"))
		require.NoError(t, err)
		minutes, hours, days := drawField(t, 0, 59), drawField(t, 0, 23), drawField(t, 1, 31)
		months := drawField(t, 1, 12, strings.Fields("jan FEB Mar apr may jun jul aug sep oct nov dec")...)
		weekdays := drawField(t, 0, 7, strings.Fields("sun MON Tue wed thu fri sat")...)
		matches := func(wall time.Time) bool {
			byDay := slices.Contains(days.values, wall.Day())
			byWeekday := slices.ContainsFunc(weekdays.values, func(n int) bool { return n%7 == int(wall.Weekday()) })
			onDay := byDay || byWeekday
			if days.text[0] == '*' || weekdays.text[0] == '*' {
				onDay = byDay && byWeekday
			}
			return onDay && slices.Contains(minutes.values, wall.Minute()) && slices.Contains(hours.values, wall.Hour()) &&
				slices.Contains(months.values, int(wall.Month()))
		}
		line, err := cron.Parse(strings.Join([]string{minutes.text, hours.text, days.text, months.text, weekdays.text}, " "))
		if err != nil {
			require.ErrorContains(t, err, "no time that ever comes")
			require.Greater(t, slices.Min(days.values), 29)
			return
		}

		someDay := time.Date(2026, 1, rapid.IntRange(1, 16*365).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		_, change := someDay.In(zone).ZoneBounds()
		if change.IsZero() {
			change = someDay
		}
		from := change.Add(time.Duration(rapid.IntRange(-3*3600, 2*3600).Draw(t, "seconds")) * time.Second)
		until := change.Add(26 * time.Hour)
		wallAt := func(at time.Time) time.Time {
			_, offset := at.In(zone).Zone()
			return at.UTC().Add(time.Duration(offset) * time.Second)
		}
		var want, got []int64
		start := change.Add(-4 * time.Hour).Truncate(time.Minute)
		for at, highest := start, wallAt(start); at.Before(until); at = at.Add(time.Minute) {
			fires := false
			for highest.Before(wallAt(at)) {
				highest = highest.Add(time.Minute)
				fires = fires || matches(highest)
			}
			if fires && at.After(from) {
				want = append(want, at.Unix())
			}
		}
		for at := line.Next(from, zone); at.Before(until); at = line.Next(at, zone) {
			got = append(got, at.Unix())
		}
		require.Equal(t, want, got)
	})
}

func FuzzLineThatParsesFires(f *testing.F) {
	f.Add("*/15 9-17 1,29 feb mon-7")
	f.Add("@weekly")
	f.Fuzz(func(t *testing.T, text string) {
		if line, err := cron.Parse(text); err == nil {
			from := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
			assert.True(t, line.Next(from, time.UTC).After(from))
		}
	})
}
