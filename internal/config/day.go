package config

import (
	"strings"
	"time"
)

// Watchdog is how the office looks after itself.
type Watchdog struct {
	Ping      Secret // a URL to fetch while all is well, if any
	PingEvery time.Duration
	MinFreeMB int
}

func readBrief(c *Config, office *fields) {
	usual := &TimeOfDay{Hour: 7}
	c.Brief = parsed(office.get("brief"), usual, `a time such as "07:00", or off`, func(text string) (*TimeOfDay, bool) {
		switch strings.ToLower(text) {
		case "off", "false", "no":
			return nil, true
		case "on", "true", "yes":
			return usual, true
		}
		at, ok := parseTimeOfDay(text)
		return &at, ok && !at.Any
	})
}

func readWatchdog(c *Config, office *fields) {
	office.get("watchdog").fields(func(f *fields) {
		c.Watchdog = Watchdog{
			Ping:      Secret(f.get("ping").url()),
			PingEvery: f.get("ping_every").duration(5*time.Minute, time.Minute),
			MinFreeMB: f.get("min_free_mb").count(500),
		}
		if c.Watchdog.Ping != "" {
			c.hide(f.get("ping").confidential())
		}
	})
}
