package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"office/internal/config"
	"office/internal/pace"
	"office/internal/service"
	"office/internal/text"
)

const (
	// firstUpkeep leaves a starting office to its work.
	firstUpkeep = time.Minute
	upkeepEvery = 15 * time.Minute

	// fetchPatience is how long a git server may be away before the owner is told.
	fetchPatience = 30 * time.Minute
)

// Upkeep makes the regular backup if one is due, and then prunes old transcripts.
func (o *Office) Upkeep(ctx context.Context) error {
	if err := o.Desk.BackUpIfDue(ctx); err != nil {
		return err
	}
	pruned, err := o.engine.Prune(ctx)
	if pruned > 0 {
		o.DB.Log().Info("pruned old transcripts", "runs", pruned)
	}
	return err
}

func (o *Office) keepUp(ctx context.Context) {
	o.DB.WhileLeading(ctx, func(ctx context.Context) {
		for pause := firstUpkeep; pace.Sleep(ctx, pause); pause = upkeepEvery {
			if err := o.Upkeep(ctx); err != nil && ctx.Err() == nil {
				o.DB.Log().Error("upkeep failed", "error", err)
			}
		}
	})
}

// followBranch runs on every node, as each has a folder of its own.
func (o *Office) followBranch(ctx context.Context) {
	reached := time.Now()
	for pause := time.Duration(0); pace.Sleep(ctx, pause); {
		follow := o.config().Follow
		if follow == nil {
			o.liveCommit.Store(nil)
			pause, reached = time.Minute, time.Now()
			continue
		}
		pause = follow.Every
		err := o.follow(ctx, *follow)
		refusal, refused := errors.AsType[*service.Refusal](err)
		switch {
		case err == nil || ctx.Err() != nil:
			reached = time.Now()
		case refused:
			reached = time.Now()
			o.Desk.WarnOnce(ctx, "follow:"+refusal.Commit, "refused", fmt.Sprintf(
				"Commit %.8s on %s is not live, and the office goes on as before:\n%v", refusal.Commit, follow.Branch, refusal.Cause))
		case time.Since(reached) > fetchPatience:
			o.Desk.Warn(ctx, "follow", "The office is not following its branch: "+err.Error())
		default:
			o.DB.Log().Warn("the branch is not being followed", "error", err)
		}
	}
}

func (o *Office) follow(ctx context.Context, follow config.Follow) error {
	if o.liveCommit.Load() == nil { // a fetch may take long, or fail
		if err := o.noteCommit(ctx); err != nil {
			return err
		}
	}
	return errors.Join(o.checkout.Follow(ctx, follow), o.noteCommit(ctx))
}

// noteCommit names the commit that is checked out as live, once its files are in force.
func (o *Office) noteCommit(ctx context.Context) error {
	head, err := o.checkout.Head(ctx)
	if err != nil {
		return err
	}
	if err := o.Desk.Reload(ctx); err != nil || o.checkout.Config.Problems() != nil {
		return err
	}
	if before := o.liveCommit.Swap(&head); before == nil || *before != head {
		o.DB.Log().Info("a commit is live", "commit", head)
	}
	return nil
}

// AwaitUpdate reports true once the binary at path has been replaced by one that can
// take over, and false when ctx ends.
func (o *Office) AwaitUpdate(ctx context.Context, path string) bool {
	return service.AwaitReplacement(ctx, path, o.config().Dir, func(err error) {
		news := fmt.Sprintf("There is a new binary at %s, but the office goes on with %s, as %v.", path, Version(), err)
		o.Desk.WarnOnce(ctx, "binary", text.Digest(news), news)
	})
}
