package gate_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/app/apptest"
	"office/internal/gate"
	"office/internal/run"
	"office/internal/store"
	"office/internal/text"
)

func TestWithFieldChangesOneValueAndKeepsItsType(t *testing.T) {
	const payload = ` {"to" : ", a:", "id":12345678901234567890, "items":[ {"n": 1.50}, [ ] ], "gift":false, "note": null}`
	action := gate.Action{Payload: payload}
	for _, c := range []struct {
		field           int
		typed, was, now string
	}{
		{0, "5", `", a:"`, `"5"`},
		{0, "<\"x\">\n", `", a:"`, `"<\"x\">\n"`},
		{2, " -2.25 ", `1.50`, `-2.25`},
		{3, `["a"]`, `[ ]`, `["a"]`},
		{4, "True", `false`, `true`},
		{5, "Thank you", `null`, `"Thank you"`},
	} {
		edited, err := action.WithField(c.field, c.typed)
		require.NoError(t, err)
		assert.Equal(t, strings.Replace(payload, c.was, c.now, 1), string(edited)) //nolint:testifylint // the bytes matter
	}
	for _, typed := range []string{"", "1,250", "$5", `"5"`, `5, "to": "x"`} {
		_, err := action.WithField(2, typed)
		assert.ErrorContains(t, err, "items[0].n takes a plain number", typed)
	}
	_, err := action.WithField(6, "x")
	assert.ErrorIs(t, err, store.ErrInvalid)
}

func TestEditThatARuleForbidsIsRefusedAndTheActionWaitsOn(t *testing.T) {
	setup := apptest.Setup{
		Script: steps(shop("refund", `{"order":"1042","amount":20}`), say("Done.")), Agents: chief("3"),
		YAML: `authority: {rules: [{tool: mcp__shop__refund, when: "args.amount > 200", then: never}]}`,
	}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		o.Ask("Refund it.")
		_, err := o.Desk.Approve(t.Context(), o.Approval(gate.Pending).ID, `{"order":"1042","amount":2000}`)
		require.ErrorIs(t, err, store.ErrInvalid)
		assert.ErrorContains(t, err, "args.amount > 200")
		assert.Len(t, o.Approvals(gate.Pending), 1)
	})
}

func TestSecretInAnEditOrAReasonStaysOutOfThePrompt(t *testing.T) {
	const secret = "sk-0123456789abcdef"
	setup := apptest.Setup{
		Script: steps(shop("send_email", email), shop("sync_stock", nil), say("Done.")), Agents: chief("3"),
		Tools: "sync_stock: paid", Model: `api_key: "${KEY}", price: {input: 0, output: 0}`, Env: map[string]string{"KEY": secret},
	}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		id := o.Ask("Mail Dana.")
		_, err := o.Desk.Approve(t.Context(), o.Approval(gate.Pending).ID, store.JSON(emailWith("body", secret)))
		require.NoError(t, err)
		_, err = o.Desk.Reject(t.Context(), o.Approval(gate.Pending).ID, "Use "+secret)
		require.NoError(t, err)
		o.Ended(id, run.Done)
		require.Len(t, told(o), 2)
		assert.NotContains(t, strings.Join(told(o), " "), secret)
		assert.Contains(t, string(o.Shop.Effects()[0].Args), secret, "the edit runs as it was written")
	})
}

func TestRecipientOfAnyLengthLeavesAKnownOutcome(t *testing.T) {
	var to strings.Builder
	for range 200 {
		to.WriteString(rand.Text()) // which Postgres cannot compress
	}
	setup := apptest.Setup{Script: steps(shop("send_email", emailWith("to", to.String()+"@shop.example")), say("Done.")), Agents: chief("3")}
	apptest.Each(t, setup, func(t *testing.T, o *apptest.Office) {
		id, approval := o.Ask("Mail them."), o.Approval(gate.Pending)
		approve(t, o, approval.ID)
		o.Ended(id, run.Done)
		assert.Equal(t, gate.Done, reload(t, o, approval.ID).Outcome)
	})
}

func TestEditCopiedFromASpelledOutPayloadIsRefused(t *testing.T) {
	apptest.Each(t, apptest.Setup{Script: steps(shop("send_email", emailWith("body", "👩\u200d🍳 40%")), say("Done.")), Agents: chief("3")}, func(t *testing.T, o *apptest.Office) {
		o.Ask("Mail Dana.")
		a := o.Approval(gate.Pending)
		_, err := o.Desk.Approve(t.Context(), a.ID, store.JSON(strings.Replace(text.Reveal(string(a.Payload)), "40%", "20%", 1)))
		require.ErrorIs(t, err, store.ErrInvalid)
		assert.ErrorContains(t, err, "invisible character")
	})
}
