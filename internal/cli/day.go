package cli

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"office/internal/brief"
	"office/internal/notice"
	"office/internal/schedule"
	"office/internal/surface/api"
	"office/internal/text"
)

type briefCommand struct {
	Last bool `help:"Show the newest brief again, and change nothing."`
}

func (c briefCommand) Run(s *session) error {
	request := posting("/brief", nil)
	if c.Last {
		request = reading("/brief", nil)
	}
	return show(s, request, func(b brief.Brief) { s.say("%s", strings.TrimSpace(b.Markdown)) })
}

type schedulesCommand struct {
	List listSchedules `cmd:"" default:"withargs" help:"List the schedules, with their next times."`
	Now  runSchedule   `cmd:"" name:"run" help:"Run a schedule now, and follow it."`
}

func (schedulesCommand) Help() string {
	return `Examples:

    office schedules
    office schedules --from 2027-03-13 --count 3
    office schedules run weekly-review`
}

type listSchedules struct {
	From  string `help:"Times after this one, such as 2027-03-13, \"2027-03-13 09:00\" or 2027-03-13T14:00:00Z." placeholder:"TIME"`
	Count int    `help:"How many times to show for each." default:"1"`
}

func (c listSchedules) Run(s *session) error {
	from, err := s.instant(c.From)
	if err != nil {
		return err
	}
	return show(s, reading("/schedules", query{"from": from, "count": fmt.Sprint(c.Count)}), func(list api.List[schedule.Listing]) {
		const layout = "Mon 2 Jan 2006 15:04 MST"
		var rows [][]any
		for _, one := range list.Items {
			row := []any{one.Name, one.Cron, one.Agent, cmp.Or(one.OnlyIf, "-"), "", text.Line(cmp.Or(one.Last, "-"), 60)}
			for _, next := range one.Next {
				row[4] = next.In(s.location()).Format(layout)
				rows, row = append(rows, row), []any{"", "", "", "", "", ""}
			}
		}
		table(s, rows, "There are no schedules in office.yaml.", "NAME\tCRON\tAGENT\tONLY IF\tNEXT\tLAST TIME", func(row []any) []any { return row })
	})
}

// instant returns a time that the owner typed, as RFC 3339. One without a zone is in the office's.
func (s *session) instant(typed string) (string, error) {
	if _, err := time.Parse(time.RFC3339, typed); err == nil || typed == "" {
		return typed, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z07:00"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(typed, "T", " ", 1), s.location()); err == nil {
			return t.Format(time.RFC3339), nil
		}
	}
	return "", fmt.Errorf("%q is not a time like 2027-03-13, \"2027-03-13 09:00\" or 2027-03-13T14:00:00Z", typed)
}

type runSchedule struct {
	Name string `arg:"" help:"Its name, from \"office schedules\"."`
}

func (c runSchedule) Run(s *session) error {
	return s.startAndFollow(posting("/schedules/"+url.PathEscape(c.Name)+"/run", nil))
}

type noticesCommand struct {
	Kind   string `help:"Only those of one kind, such as alert or message."`
	paging `embed:""`
}

func (c noticesCommand) Run(s *session) error {
	return show(s, reading("/notices", c.with(query{"kind": c.Kind})), func(list api.List[notice.Notice]) {
		table(s, list.Items, "There is nothing to tell.", "ID\tWHEN\tKIND\tNOTICE", func(n notice.Notice) []any {
			return []any{n.ID, s.when(n.CreatedAt), n.Kind, n.Text}
		})
		s.more(list.Next)
	})
}
