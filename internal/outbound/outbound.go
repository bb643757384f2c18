// Package outbound is what the office's HTTP clients have in common.
package outbound

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Transport uses no proxy, as nothing found in the environment may decide where a key goes.
var Transport = &http.Transport{
	DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
	TLSHandshakeTimeout: 15 * time.Second,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 256,
	IdleConnTimeout:     time.Minute,
}

// Client follows no redirect, so that a key goes only to the address that the owner
// wrote. A zero limit is none.
func Client(limit time.Duration) *http.Client {
	return &http.Client{
		Transport: Transport, Timeout: limit,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// WithoutURL returns the cause of a failed request, as its URL may hold a secret.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// RetryAfter returns how long a server asks to be left alone, in seconds or by a date,
// and zero if it does not say.
func RetryAfter(header http.Header) time.Duration {
	const longest = 24 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), longest)
	}
	return 0
}
