package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"office/internal/config"
	"office/internal/store"
	"office/internal/text"
)

// Preview returns an open action as it would be with edit as its payload, and decides nothing.
func (g *Gate) Preview(ctx context.Context, id int64, edit store.JSON) (Action, error) {
	a, err := GetApproval(ctx, g.db, id)
	if err == nil {
		err = a.mustBeOpen(g.db.Now())
	}
	if err == nil {
		err = g.applyEdit(ctx, g.db, &a, edit)
	}
	return a, err
}

// applyEdit does nothing for an edit that is empty or changes nothing, and refuses one
// that could not run.
func (g *Gate) applyEdit(ctx context.Context, q store.Querier, a *Action, edit store.JSON) error {
	edit = store.JSON(store.Text(string(edit)))
	if edit == "" || fingerprint(a.Tool, edit) == fingerprint(a.Tool, a.Payload) {
		return nil
	}
	if text.Revealed(string(edit)) && !text.Revealed(string(a.Payload)) {
		return store.Errorf(store.ErrInvalid, "the edit holds a ⟨U+…⟩, which only stands for an invisible character and would be sent as written; delete it")
	}
	if err := g.schemas.check(a.Schema, edit); err != nil {
		return store.Errorf(store.ErrInvalid, "the edited arguments are wrong: %v", err)
	}
	a.Edit, a.Payload, a.Origins = edit, edit, retrace(a.Origins, edit)
	if why, err := trespass(ctx, q, edit); why != "" || err != nil {
		return cmp.Or(err, store.Errorf(store.ErrInvalid, "%s", why))
	}
	if ruling := judge(g.config(), a); ruling.Verdict == config.Never {
		return store.Errorf(store.ErrInvalid, "no approval can run this edit. %s", ruling.Why)
	}
	return nil
}

// WithField returns the payload with a new value, as a person typed it, for one of
// [Action.Fields]. Text stays text and a number a number, and no other byte changes.
func (a *Action) WithField(index int, typed string) (store.JSON, error) {
	fields, err := flatten(a.Payload)
	if err != nil || index < 0 || index >= len(fields) {
		return "", store.Errorf(store.ErrInvalid, "action %d has no such field", a.ID)
	}
	field, value := fields[index], strings.TrimSpace(typed)
	if lower := strings.ToLower(value); lower == "true" || lower == "false" || lower == "null" { // a phone writes "True"
		value = lower
	}
	switch valid := json.Valid([]byte(value)); {
	case field.kind == numberField && (!valid || !strings.ContainsAny(value[:1], "-0123456789")):
		return "", store.Errorf(store.ErrInvalid, "%s takes a plain number, such as 1250.50", field.Path)
	case field.kind == textField || !valid:
		value, _ = text.JSON(typed) // any string can be encoded
	}
	return a.Payload[:field.from] + store.JSON(value) + a.Payload[field.to:], nil
}
