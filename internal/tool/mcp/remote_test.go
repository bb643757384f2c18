package mcp

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/config"
	"office/internal/tool"
	"office/internal/tool/mcp/mcptest"
)

func shopHandler(shop *mcptest.Shop, options *sdk.StreamableHTTPOptions) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return shop.Server }, options)
}

func serve(t *testing.T, handler http.HandlerFunc) config.Connection {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return config.Connection{Name: "shop", URL: web.URL + "/mcp", Headers: map[string]config.Secret{"X-Key": "the-shops-key"}}
}

// asks reports whether a request is for a method, and leaves its body to be read.
func asks(r *http.Request, method string) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"method":"`+method+`"`))
}

func TestACallIsNeverPostedTwice(t *testing.T) {
	const hangUp = 0
	for status, noEffect := range map[int]bool{401: true, 403: true, 404: true, 429: true, 500: false, 504: false, 303: false, hangUp: false} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			var posts atomic.Int32
			handler := shopHandler(mcptest.NewShop(t), nil)
			f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				if !asks(r, "tools/call") {
					handler.ServeHTTP(w, r)
					return
				}
				if posts.Add(1); status == hangUp {
					panic(http.ErrAbortHandler)
				}
				http.Redirect(w, r, "/mcp", status)
			}))
			_, err := f.call("mcp__shop__sync_stock", "{}")
			require.ErrorContains(t, err, "connection shop did not answer sync_stock")
			if noEffect {
				assert.ErrorIs(t, err, tool.ErrNoEffect)
			} else {
				assert.NotErrorIs(t, err, tool.ErrNoEffect)
			}
			assert.EqualValues(t, 1, posts.Load())
		})
	}
}

func TestAForgottenSessionIsRenewedBeforeTheCallIsSent(t *testing.T) {
	shop := mcptest.NewShop(t)
	f := newFixture(t, shop.HTTP())
	f.text("mcp__shop__sync_stock", "{}")
	for session := range shop.Server.Sessions() {
		require.NoError(t, session.Close())
	}
	assert.Equal(t, "receipt-2 for sync_stock", f.text("mcp__shop__sync_stock", "{}"))
	assert.Empty(t, f.Health())
}

func TestAServerThatIsDownGotNothing(t *testing.T) {
	web := httptest.NewServer(shopHandler(mcptest.NewShop(t), &sdk.StreamableHTTPOptions{Stateless: true}))
	web.Config.SetKeepAlivesEnabled(false) // a call on a kept connection that has just died may have arrived
	f := newFixture(t, config.Connection{Name: "shop", URL: web.URL + "/?key=in-the-url"})
	found, err := f.Tool(t.Context(), "support", "mcp__shop__sync_stock")
	require.NoError(t, err)
	web.Close()
	_, err = found.Run(t.Context(), tool.Call{})
	assert.ErrorIs(t, err, tool.ErrNoEffect)
	assert.ErrorContains(t, err, "refused")
	assert.NotContains(t, err.Error(), "in-the-url")
}

func TestAServerWithoutTheHandshake(t *testing.T) {
	handler := shopHandler(mcptest.NewShop(t), &sdk.StreamableHTTPOptions{Stateless: true})
	f := newFixture(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asks(r, "initialize") {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method"}}`, http.StatusNotFound)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	assert.Equal(t, mcptest.Orders, f.text("mcp__shop__list_orders", "{}"))
}

func TestHeadersFollowARedirectOnlyOnTheSameHost(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another host was called") })
	handler := shopHandler(mcptest.NewShop(t), nil)
	connection := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "the-shops-key", r.Header.Get("X-Key"))
		switch r.URL.Path {
		case "/mcp":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		case "/mcp/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		default:
			handler.ServeHTTP(w, r)
		}
	})
	f := newFixture(t, connection)
	assert.Equal(t, "receipt-1 for sync_stock", f.text("mcp__shop__sync_stock", "{}"))

	connection.URL += "/away"
	_, err := f.List(t.Context(), connection)
	assert.ErrorContains(t, err, "it redirects to "+elsewhere.URL+", which is not followed")
}
