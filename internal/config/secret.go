package config

import (
	"cmp"
	"crypto/subtle"
	"slices"
	"strings"
)

const (
	hidden = "[secret]"

	// Redacting anything shorter would mangle ordinary words.
	shortestSecret = 8
)

// Secret is a string that does not print. Convert it with string(s) where it is sent.
type Secret string

func (Secret) String() string { return hidden }

// GoString hides the secret from the %#v verb.
func (Secret) GoString() string { return hidden }

// MarshalText hides the secret from JSON and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Redact replaces every secret of this configuration that occurs in text.
func (c *Config) Redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return text
}

// hide adds to what Redact replaces. The longest comes first, so that a secret which
// contains another is replaced whole.
func (c *Config) hide(secrets ...string) {
	for _, secret := range secrets {
		at, known := slices.BinarySearchFunc(c.secrets, secret, func(a, b string) int {
			return cmp.Or(len(b)-len(a), strings.Compare(a, b))
		})
		if !known && len(secret) >= shortestSecret {
			c.secrets = slices.Insert(c.secrets, at, secret)
		}
	}
}

// BorneBy reports whether an Authorization header carries this secret as its bearer
// token. Nothing carries an empty secret.
func (s Secret) BorneBy(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	return s != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(s)) == 1
}

var secretName = pattern(`(?i)key|token|secret|cookie|credential|authorization|pass(word|wd|phrase|$)|.pwd$|(^|[_-])(auth|dsn|pat)([_-]|$)`)

// soundsSecret reports whether a key, variable, header or flag of this name holds a secret.
func soundsSecret(name string) bool { return secretName().MatchString(name) }
