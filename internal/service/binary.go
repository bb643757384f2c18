package service

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"time"

	"office/internal/pace"
	"office/internal/store"
)

const (
	binaryPoll = 2 * time.Second

	// A binary that was refused is tried again this often: the fault may be the folder's.
	binaryRetry = time.Minute
	tryLimit    = 20 * time.Second
)

// AwaitReplacement returns true once another binary is at path, whole and fit to serve
// the office in dir, and false when ctx ends. It tells refused of each that is not fit.
func AwaitReplacement(ctx context.Context, path, dir string, refused func(error)) bool {
	running, _ := os.Stat(path) // if it is gone, whatever comes is new
	last, retryAt := running, time.Time{}
	for pace.Tick(ctx, binaryPoll) {
		now, err := os.Stat(path)
		switch {
		case err != nil || unchanged(running, now):
		case !unchanged(last, now): // it may still be being written
			retryAt = time.Time{}
		case time.Now().After(retryAt):
			if err = try(ctx, path, dir); err == nil {
				return true
			}
			if retryAt = time.Now().Add(binaryRetry); ctx.Err() == nil {
				refused(err)
			}
		}
		last = now
	}
	return false
}

func unchanged(was, is fs.FileInfo) bool {
	return was != nil && os.SameFile(was, is) && was.Size() == is.Size() && was.Mode() == is.Mode() && was.ModTime().Equal(is.ModTime())
}

// try finds out what would keep a binary from starting, while the old one still runs.
func try(ctx context.Context, path, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	said, err := run(ctx, path, "version", "--json")
	if err != nil {
		return fmt.Errorf("it does not run: %w", err)
	}
	var version struct{ Format int64 }
	if json.Unmarshal([]byte(said), &version) != nil || version.Format < store.Format() {
		return fmt.Errorf("it cannot read the office's database, which has format %d", store.Format())
	}
	if _, err := run(ctx, path, "check", "--dir", dir); err != nil {
		return fmt.Errorf("it finds mistakes in the folder: %w", err)
	}
	return nil
}
