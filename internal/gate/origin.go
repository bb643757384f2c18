package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"office/internal/store"
	"office/internal/text"
	"office/internal/tool"
)

// Origin says where an address, a URL or an amount in a payload came from.
type Origin struct {
	Kind  string `json:"kind"  enum:"address,url,amount"`
	Value string `json:"value"`
	From  string `json:"from"  enum:"owner,brain,system,outside,nowhere"`
	Name  string `json:"source,omitempty"`

	Recipient bool `json:"recipient,omitempty"`
	FirstTime bool `json:"first_time,omitempty" doc:"A recipient that no earlier action went to."`
}

const nowhere = "nowhere"

// Doubtful reports whether the owner should look twice.
func (o Origin) Doubtful() bool { return o.From == nowhere || o.FirstTime }

func (o Origin) String() string {
	var from string
	switch tool.SourceKind(o.From) {
	case tool.FromOwner:
		from = fmt.Sprintf("came from you (%s)", o.Name)
	case tool.FromBrain:
		from = fmt.Sprintf("came from the brain (%s)", o.Name)
	case tool.FromSystem:
		from = "came from " + o.Name
	case tool.FromOutside:
		from = fmt.Sprintf("came from outside text (%s)", o.Name)
	default:
		from = "came from nowhere: it is not in your words, the brain or anything that was looked up"
	}
	if o.FirstTime {
		from += ". The office has never written to it before"
	}
	return text.Reveal(o.Value + " " + from + ".")
}

// Cautions returns what the owner should know besides the origins, in sentences.
func (a *Action) Cautions() (cautions []string) {
	if !a.Doubt.IsZero() && (a.Open() || a.Outcome == Unknown) {
		cautions = append(cautions, fmt.Sprintf("The office was restored from a backup of %s. This may have been sent after that backup was made: check first.",
			a.Doubt.Format("15:04 UTC on 2 Jan 2006")))
	}
	if a.Outside != "" {
		cautions = append(cautions, fmt.Sprintf("%s had read outside text (%s), which may have steered it.", a.Agent, text.Reveal(a.Outside)))
	}
	fields, _ := flatten(a.Payload)
	if slices.ContainsFunc(fields, func(f Field) bool { return text.Hides(f.Path + f.Value) }) {
		cautions = append(cautions, "It holds invisible or direction-changing characters, shown here as ⟨U+…⟩.")
	}
	return cautions
}

// Evidence is text that a run was given, with who stands behind it.
type Evidence struct {
	Source tool.Source
	Text   string

	// asked is the call that it answers. What a tool merely echoes did not come from it.
	asked string
}

// evidence returns what the run was given, what it looked up, and then what the rest
// of its goal's runs did, since agents pass values on in words that prove nothing.
func (s submission) evidence(ctx context.Context) ([]Evidence, error) {
	evidence, err := s.Given(ctx, s.tx)
	if err != nil {
		return nil, err
	}
	var lookups []struct {
		Arguments, Answer string
		Sources           store.Slice[tool.Source]
	}
	err = s.tx.Select(ctx, &lookups, `SELECT arguments, answer, sources FROM actions
		WHERE goal_id = $1 AND sources <> '' ORDER BY run_id <> $2, id`, s.Goal, s.Run)
	for _, lookup := range lookups {
		var asked []string
		fields, _ := flatten(store.JSON(lookup.Arguments))
		for _, field := range fields {
			asked = append(asked, field.Value)
		}
		for _, source := range lookup.Sources {
			to := min(source.To, len(lookup.Answer))
			evidence = append(evidence, Evidence{source, lookup.Answer[min(source.From, to):to], strings.Join(asked, "\n")})
		}
	}
	return evidence, err
}

// gives reports whether a URL stands word for word in the evidence.
func (e Evidence) gives(url string) bool {
	return e.Source.Kind != tool.FromInternal && holdsURL(e.Text, url) && !holdsURL(e.asked, url)
}

// explain becomes the origin of the values that it holds and that have none yet. It
// reads its text once for each kind, however many values there are.
func (e Evidence) explain(origins []Origin) {
	if e.Source.Kind == tool.FromInternal {
		return
	}
	held, echoed := map[string]map[string]bool{}, map[string]map[string]bool{}
	for i, o := range origins {
		if o.From != nowhere {
			continue
		}
		if held[o.Kind] == nil {
			held[o.Kind], echoed[o.Kind] = valuesIn(e.Text, o.Kind), valuesIn(e.asked, o.Kind)
		}
		if key := o.key(); held[o.Kind][key] && !echoed[o.Kind][key] {
			origins[i].From, origins[i].Name = string(e.Source.Kind), e.Source.Name
		}
	}
}

// trace finds the origin of everything in a payload that could send something astray.
func trace(ctx context.Context, tx *store.Tx, payload store.JSON, evidence []Evidence) ([]Origin, error) {
	origins := mentions(payload)
	for _, e := range evidence {
		e.explain(origins)
	}
	for i, o := range origins {
		if o.Recipient {
			err := tx.Later(ctx, &origins[i].FirstTime, `SELECT NOT EXISTS (SELECT 1 FROM recipients WHERE address = $1)`, strings.ToLower(o.Value))
			if err != nil {
				return nil, err
			}
		}
	}
	return origins, tx.Await(ctx)
}

// retrace returns the origins of the owner's edit: what is new in it came from them.
func retrace(before []Origin, edit store.JSON) []Origin {
	origins := mentions(edit)
	for i, o := range origins {
		origins[i].From, origins[i].Name = string(tool.FromOwner), "your edit"
		if j := slices.IndexFunc(before, o.same); j >= 0 {
			origins[i].From, origins[i].Name, origins[i].FirstTime = before[j].From, before[j].Name, before[j].FirstTime
		}
	}
	return origins
}

func (o Origin) same(other Origin) bool { return o.Kind == other.Kind && o.Value == other.Value }

func (a *Action) rememberRecipients(ctx context.Context, tx *store.Tx) error {
	for _, o := range a.Origins {
		if !o.Recipient || len(o.Value) > maxAddress { // Postgres cannot index just any length
			continue
		}
		if err := tx.Queue(ctx, `INSERT INTO recipients (address) VALUES ($1) ON CONFLICT DO NOTHING`, strings.ToLower(o.Value)); err != nil {
			return err
		}
	}
	return nil
}
