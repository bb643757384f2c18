package config

import (
	"encoding/base64"
	"slices"
	"strings"
)

// Webhook is another program that is told of notices.
type Webhook struct {
	URL   Secret   // often all that guards the receiver
	Key   Secret   // the bytes that sign a request
	Kinds []string // of notice; empty means all
}

// NoticeKinds lists the kinds that a [Webhook] can ask for.
var NoticeKinds = []string{
	"approval", "scheduled", "expiring", "expired", "unknown", "action_failed", "decided", "acted",
	"review", "blocked", "todo", "moved", "question", "answered", "reply", "run_failed", "message", "note",
	"brief", "budget", "suggestion", "alert", "recovered", "skipped",
}

func readWebhooks(c *Config, office *fields) {
	for _, v := range office.get("webhooks").items() {
		v.fields(func(f *fields) {
			webhook := Webhook{
				URL: Secret(f.get("url").required("https://n8n.example/webhook/office").url()),
				Key: f.get("secret").required(`"${WEBHOOK_SECRET}"`).signingKey(),
			}
			c.hide(string(webhook.URL))
			for _, kind := range f.get("kinds").words() {
				webhook.Kinds = append(webhook.Kinds, oneOf(kind, "kind of notice", NoticeKinds...))
			}
			if webhook.URL != "" && slices.ContainsFunc(c.Webhooks, func(w Webhook) bool { return w.URL == webhook.URL }) {
				v.problem("Keep one entry, with the kinds of both.", "two webhooks have the same url")
			}
			c.Webhooks = append(c.Webhooks, webhook)
		})
	}
}

// signingKey reads a secret as Standard Webhooks writes one, so that its libraries can check it.
func (v value) signingKey() Secret {
	const shortest = 24
	encoded := strings.TrimPrefix(strings.TrimSpace(string(v.secret())), "whsec_")
	v.config.hide(encoded)
	key, err := base64.StdEncoding.DecodeString(encoded)
	if encoded != "" && (err != nil || len(key) < shortest) {
		v.problem("Make one with `openssl rand -base64 32`.", "%q must be at least %d bytes in base64", v.key, shortest)
	}
	return Secret(key)
}
