package config

import (
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Backups are those that the office makes by itself.
type Backups struct {
	Every   time.Duration // zero means only before a migration
	Keep    int
	Dir     string // absolute
	Secrets bool
}

// Follow is the git branch that the owner's folder keeps up with.
type Follow struct {
	Remote, Branch string
	Every          time.Duration
}

func readOperations(c *Config, office *fields) {
	const day = 24 * time.Hour
	c.Backups = Backups{Every: day, Keep: 7, Dir: filepath.Join(c.Dir, StateDir, "backups")}
	if v := office.get("backups"); !v.is(yaml.ScalarNode) {
		v.fields(func(f *fields) {
			c.Backups.Every = f.get("every").duration(c.Backups.Every, time.Hour)
			c.Backups.Keep = f.get("keep").count(c.Backups.Keep)
			c.Backups.Secrets = f.get("secrets").flag()
			if dir := f.get("dir"); dir.given() {
				c.Backups.Dir = dir.path()
			}
		})
	} else if !v.flag() {
		c.Backups.Every = 0
	}

	c.Retention = office.get("retention").duration(0, day)

	follow := Follow{Remote: "origin", Every: time.Minute}
	if v := office.get("follow"); v.is(yaml.ScalarNode) {
		follow.Branch, c.Follow = v.gitName(""), &follow
	} else {
		v.optional(func(f *fields) {
			c.Follow = &Follow{
				Remote: f.get("remote").gitName(follow.Remote),
				Branch: f.get("branch").required("main").gitName(""),
				Every:  f.get("every").duration(follow.Every, time.Millisecond),
			}
		})
	}
}

// gitName cannot be taken by git for an option, an address or a pattern.
func (v value) gitName(otherwise string) string {
	return parsed(v, otherwise, "its name in git, such as origin or main", func(name string) (string, bool) {
		return name, name != "" && name[0] != '-' && !strings.ContainsAny(name, " \t\n:*?[\\^~") && !strings.Contains(name, "..")
	})
}
