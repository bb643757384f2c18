// Package testenv finds the programs that tests need. A test skips without its
// program, except under CI, where nothing may go untested.
package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Missing ends a test that cannot run without what.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("CI must provide %s", what)
	}
	tb.Skipf("needs %s", what)
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" on PATH")
	}
	return path
}

// FreeAddress returns a loopback address that nothing listens on. Its port is below those
// that the system hands out, so it is not given away while a test's server restarts.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	for tries := 0; ; tries++ {
		address := fmt.Sprint("127.0.0.1:", 10_000+rand.IntN(22_000))
		listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", address)
		if err == nil {
			require.NoError(tb, listener.Close())
			return address
		}
		require.Less(tb, tries, 100, err)
	}
}

// Until waits for probe to report true. The limit is generous, as it only ends a
// test that has already failed.
func Until(tb testing.TB, what string, probe func() bool) {
	tb.Helper()
	const limit = time.Minute
	for start := time.Now(); !probe(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > limit {
			tb.Fatalf("no %s within %s", what, limit)
		}
	}
}
