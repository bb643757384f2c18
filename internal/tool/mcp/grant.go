package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"office/internal/config"
	"office/internal/outbound"
)

// ErrSignIn marks a connection that is of no use until the owner signs in to it.
var ErrSignIn = errors.New("you need to sign in")

// authLimit bounds one request to an authorization server.
const authLimit = 30 * time.Second

// grant is what a sign-in leaves on disk.
type grant struct {
	Server       string           `json:"server"` // the one URL to which the tokens may be sent
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"` // only one that the server issued to us
	Token        *oauth2.Token    `json:"token"`
}

// keyring holds one connection's grant. The file is the record, as a command such as
// doctor may use it beside the running office.
type keyring struct {
	settings config.Connection
	path     string

	mu     sync.Mutex
	token  *oauth2.Token
	recent []string // tokens to hide from what the server says
}

func newKeyring(dir string, settings config.Connection) *keyring {
	return &keyring{settings: settings, path: filepath.Join(dir, config.StateDir, "oauth", url.QueryEscape(settings.Name)+".json")}
}

// access returns a token other than the one that the server rejected, if it did.
// It is empty when the owner has never signed in to this server.
func (k *keyring) access(ctx context.Context, rejected string) (string, error) {
	usable := func(token *oauth2.Token) bool { return token.Valid() && token.AccessToken != rejected }
	k.mu.Lock()
	token := k.token
	k.mu.Unlock()
	if usable(token) {
		return token.AccessToken, nil
	}
	if _, err := os.Stat(k.path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}

	// A refresh token used twice can make the server revoke the grant.
	unlock, err := k.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	g, err := k.load()
	if err != nil || !k.matches(g) {
		return "", err
	}
	k.remember(g.Token)
	if !usable(g.Token) {
		if g.Token, err = k.refresh(ctx, g); err != nil {
			return "", err
		}
		k.remember(g.Token)
		if err := k.save(g); err != nil {
			return "", err
		}
	}
	return g.Token.AccessToken, nil
}

func (k *keyring) matches(g grant) bool {
	id := k.client().ClientID
	return g.Server == k.settings.URL && (id == "" || id == g.ClientID)
}

func (k *keyring) client() config.OAuth { return *cmp.Or(k.settings.OAuth, &config.OAuth{}) }

func (k *keyring) refresh(ctx context.Context, g grant) (*oauth2.Token, error) {
	if g.Token.RefreshToken == "" {
		return nil, fmt.Errorf("the sign-in has expired, so %w", ErrSignIn)
	}
	// It is finished even if the caller gives up, or the next refresh token would be lost.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, authClient())
	// The library's own refresh cannot name the resource, which MCP requires.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: cmp.Or(g.ClientSecret, string(k.client().ClientSecret)),
		TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := request.Token(ctx)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refused.Response.StatusCode; status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return nil, fmt.Errorf("%w, so %w", tokenRefusal(refused), ErrSignIn)
		}
		return nil, tokenRefusal(refused)
	}
	return token, err
}

// tokenRefusal leaves out the body, which may repeat a token.
func tokenRefusal(refused *oauth2.RetrieveError) error {
	return fmt.Errorf("its authorization server gave no token (%s)", cmp.Or(refused.ErrorCode, refused.Response.Status))
}

func authClient() *http.Client {
	return &http.Client{Transport: outbound.Transport, Timeout: authLimit, CheckRedirect: stayOnHost}
}

// lock shuts out other goroutines and other processes alike.
func (k *keyring) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(k.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock its sign-in: %w", err)
	}
	return func() { lock.Close() }, nil
}

func (k *keyring) load() (g grant, err error) {
	content, err := os.ReadFile(k.path)
	if err != nil {
		return g, err
	}
	if json.Unmarshal(content, &g) != nil || g.Token == nil {
		return g, fmt.Errorf("%s is damaged, so %w", k.path, ErrSignIn)
	}
	return g, nil
}

// save needs the lock. A crash leaves the old grant or the new one.
func (k *keyring) save(g grant) error {
	file, err := os.OpenFile(k.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(g), file.Sync(), file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), k.path)
	}
	if err != nil {
		return fmt.Errorf("save the sign-in: %w", err)
	}
	return nil
}

func (k *keyring) remember(token *oauth2.Token) {
	const kept = 16
	k.mu.Lock()
	defer k.mu.Unlock()
	k.token = token
	for _, secret := range []string{token.AccessToken, token.RefreshToken} {
		if secret != "" && !slices.Contains(k.recent, secret) {
			k.recent = append(k.recent[max(0, len(k.recent)-kept):], secret)
		}
	}
}

func (k *keyring) redact(text string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range k.recent {
		text = strings.ReplaceAll(text, secret, config.Secret(secret).String())
	}
	return text
}
