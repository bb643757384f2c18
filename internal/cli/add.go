package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"office/internal/memory"
	"office/internal/surface/api"
	"office/internal/text"
)

type addCommand struct {
	Paths    []string `arg:"" name:"path" type:"path" help:"Files and folders: Markdown, text, PDF, Word, Excel, CSV, HTML and .eml."`
	Trusted  bool     `help:"You vouch for them, so they do not count as outside text."`
	Business string   `help:"The business that they belong to." placeholder:"NAME"`
	Meeting  bool     `help:"They are meeting notes: have the chief turn them into decisions and cards."`
}

func (addCommand) Help() string {
	return `Adding again costs only what changed. A file that cannot be read is named, and the
rest are added. Examples:

    office add ~/Documents/contracts
    office add --trusted prices.xlsx
    office add --meeting --trusted notes/2027-03-01.md`
}

func (c addCommand) Run(s *session) error {
	if c.Meeting {
		s.working()
	}
	all, err := c.add(s)
	if err != nil {
		return err
	}
	counts := map[memory.Outcome]int{}
	for _, added := range all {
		counts[added.Outcome]++
	}
	if s.json {
		err = printJSON(api.List[memory.Added]{Items: all})
	} else {
		s.say("%d added, %d updated, %d unchanged, %d failed.",
			counts[memory.OutcomeAdded], counts[memory.OutcomeUpdated], counts[memory.OutcomeUnchanged], counts[memory.OutcomeFailed])
	}
	for _, added := range all {
		if c.Meeting && added.Outcome != memory.OutcomeFailed {
			err = errors.Join(err, s.startAndFollow(posting("/meetings", api.Versioned{Path: added.Path})))
		}
	}
	if failed := counts[memory.OutcomeFailed]; failed > 0 {
		return errors.Join(fmt.Errorf("%s could not be added", text.Count(failed, "file")), err)
	}
	return err
}

// add reads the answer as it comes, to show progress.
func (c addCommand) add(s *session) (all []memory.Added, err error) {
	body, err := s.open(s.ctx, posting("/files/local", api.Paths{Paths: c.Paths, Trusted: c.Trusted, Business: c.Business}))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	defer s.status("")
	decoder := json.NewDecoder(body)
	for range 3 { // {"items":[
		_, err = decoder.Token()
	}
	for all = []memory.Added{}; err == nil && decoder.More(); {
		var added memory.Added
		if err = decoder.Decode(&added); err != nil {
			break
		}
		if all = append(all, added); added.Outcome == memory.OutcomeFailed {
			s.status("")
			s.note("%s: %s", added.Name, added.Error)
		}
		s.status(fmt.Sprintf("%d  %s", len(all), text.Line(filepath.Base(added.Name), 60)))
	}
	if err == nil {
		err = endOfAdding(decoder)
	}
	if err != nil {
		return nil, fmt.Errorf("the office stopped adding after %s: %w. Those are kept, so add the same again", text.Count(len(all), "file"), err)
	}
	return all, nil
}

// endOfAdding reads what follows the last item: ]} or else ],"error":"…"}.
func endOfAdding(decoder *json.Decoder) error {
	var cause string
	if _, err := decoder.Token(); err != nil {
		return err
	}
	if next, err := decoder.Token(); err != nil || next != "error" {
		return err
	}
	return cmp.Or(decoder.Decode(&cause), errors.New(cause))
}
