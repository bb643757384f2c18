package config

import (
	"path/filepath"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files
)

const (
	defaultChief  = "chief"
	defaultListen = "127.0.0.1:7425"
)

const (
	// TokenVariable holds the owner's token.
	TokenVariable = "OFFICE_TOKEN"

	// OwnToken is what the environment is asked for in its absence. No real variable has this name.
	OwnToken = "=" + TokenVariable
)

func readBasics(c *Config, office *fields) {
	c.Name = office.get("name").text(filepath.Base(c.Dir))
	c.Location = parsed(office.get("timezone"), time.Local, "a time zone, such as America/New_York or Europe/Madrid",
		func(name string) (*time.Location, bool) {
			location, err := time.LoadLocation(name)
			return location, err == nil && name != ""
		})
	c.Listen = office.get("listen").hostPort(defaultListen, defaultListen)
	if c.Token = Secret(office.variable(TokenVariable)); c.Token == "" {
		c.Token = Secret(office.variable(OwnToken))
	}
	c.hide(string(c.Token))

	chief := office.get("chief")
	c.Chief = chief.agent(defaultChief)
	if _, ok := office.agents[defaultChief]; !ok && !chief.given() {
		chief.problem("Write agents/chief.md, or name another agent with `chief:`.", "the office has no chief")
	}
	c.Checker = office.get("checker").agent("")
}

func readLimits(c *Config, office *fields) {
	c.Budget = office.get("budget").budget(Budget{Day: 5, Month: 50})
	office.get("limits").fields(func(f *fields) {
		c.Limits = Limits{
			Steps:       f.get("steps").count(40),
			Tokens:      f.get("tokens").count(2_000_000),
			Repeats:     f.get("repeats").count(3),
			Depth:       f.get("depth").count(5),
			Cards:       f.get("cards").count(100),
			RunsPerHour: f.get("runs_per_hour").count(120),
		}
	})
}

func (v value) budget(b Budget) Budget {
	v.fields(func(f *fields) {
		b = Budget{Day: f.get("day").dollars(b.Day), Month: f.get("month").dollars(b.Month)}
	})
	return b
}
