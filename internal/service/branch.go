package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"office/internal/config"
)

const fetchLimit = 45 * time.Second

// Checkout is an owner's folder that is, or is inside, a git checkout.
type Checkout struct {
	Config *config.Live
	Getenv func(string) string
}

// Refusal says why a commit was not taken. The folder is as it was.
type Refusal struct {
	Commit string
	Cause  error
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("commit %.8s is not live: %v", r.Commit, r.Cause)
}

// Head returns the commit that is checked out.
func (c Checkout) Head(ctx context.Context) (string, error) { return c.line(ctx, "rev-parse", "HEAD") }

// Follow fetches a branch and, if it has new commits, checks the last and moves to it.
// It only ever fast-forwards, and git refuses that if it would overwrite a local change.
func (c Checkout) Follow(ctx context.Context, follow config.Follow) error {
	commit, err := c.fetch(ctx, follow)
	if err != nil {
		return fmt.Errorf("cannot fetch %s from %s: %w", follow.Branch, follow.Remote, err)
	}
	if ahead, err := c.line(ctx, "rev-list", "--count", "HEAD.."+commit); err != nil || ahead == "0" {
		return err
	}
	if err = c.check(ctx, follow.Branch, commit); err == nil {
		err = c.Config.Hold(func() error {
			// A stop must not leave half of a commit in the folder.
			_, err := c.git(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
			return err
		})
	}
	if err != nil && ctx.Err() == nil {
		return &Refusal{commit, err}
	}
	return err
}

func (c Checkout) fetch(ctx context.Context, follow config.Follow) (commit string, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	tracking := "refs/remotes/" + follow.Remote + "/" + follow.Branch
	_, err = c.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", follow.Remote, "+refs/heads/"+follow.Branch+":"+tracking)
	if err != nil {
		return "", err
	}
	return c.line(ctx, "rev-parse", tracking)
}

// check loads what the folder would hold: the commit's changes, over the local ones.
func (c Checkout) check(ctx context.Context, branch, commit string) error {
	switch current, err := c.line(ctx, "branch", "--show-current"); {
	case err != nil:
		return err
	case current != branch:
		return fmt.Errorf("the folder is not on the branch %s; run `git switch %[1]s` there", branch)
	}
	switch own, err := c.line(ctx, "rev-list", "--count", commit+"..HEAD"); {
	case err != nil:
		return err
	case own != "0":
		return errors.New("the folder has commits that the branch lacks; merge or rebase there, and push")
	}
	changed, err := c.changes(ctx, commit)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(changed, func(name string) bool { return strings.HasPrefix(strings.ToLower(name)+"/", config.StateDir+"/") }) {
		return errors.New("it changes .office/, which is the office's own; take that out of git")
	}
	removed, err := c.changes(ctx, commit, "--diff-filter=D")
	if err != nil {
		return err
	}
	return config.TryFiles(c.Config.Current().Dir, c.Getenv, changed, func(name string) ([]byte, error) {
		if slices.Contains(removed, name) {
			return nil, config.ErrRemoved
		}
		content, err := c.git(ctx, "cat-file", "blob", commit+":./"+name)
		return []byte(content), err
	})
}

// changes returns the files that a commit would change, by their paths in the folder.
func (c Checkout) changes(ctx context.Context, commit string, options ...string) ([]string, error) {
	names, err := c.git(ctx, slices.Concat([]string{"diff", "--name-only", "-z", "--no-renames", "--relative"}, options, []string{"HEAD", commit, "--"})...)
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), err
}

func (c Checkout) line(ctx context.Context, args ...string) (string, error) {
	said, err := c.git(ctx, args...)
	return strings.TrimSpace(said), err
}

// git asks nobody for a password, and runs no hook.
func (c Checkout) git(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	command.Dir, command.Env = c.Config.Current().Dir, append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	command.WaitDelay = time.Second // ssh can outlive git, and hold its pipes
	return output(command)
}
