// Package config reads the owner's folder: office.yaml, agents, skills and .env.
//
// A [Config] is complete, checked and immutable. Code that lives longer than one
// operation holds a [Source] and asks it again each time, so that edits take effect.
package config

import (
	"strings"
	"time"
)

// Owner is the name under which the owner appears wherever an agent's name can.
const Owner = "owner"

// Office is the author of a card that the office itself makes.
const Office = "office"

// StateDir is the one part of the folder that is the office's, and not the owner's.
const StateDir = ".office"

// Source returns the configuration in force. It is cheap, and never returns nil.
type Source func() *Config

// Config is everything that the owner wrote, with defaults filled in.
type Config struct {
	Dir      string // the owner's folder, absolute
	Name     string
	Location *time.Location
	Chief    string
	Checker  string // the agent that checks results before the owner sees them, if any
	Listen   string
	WebURL   string // where a proxy serves the web app, if one does
	Database Secret // a Postgres URL; empty means SQLite
	Token    Secret // the owner's; see [TokenVariable]

	Models      map[string]Model // always has "default"
	Embedder    *Model
	Budget      Budget
	Limits      Limits
	Connections map[string]Connection
	Authority   Authority
	Backups     Backups
	Retention   time.Duration // how long transcripts are kept; zero is for ever
	Brief       *TimeOfDay    // of the morning brief; nil if it is off
	Watchdog    Watchdog

	// Each of these is nil or empty unless office.yaml has its section.
	Mail      *Mail
	Search    string // the address of a SearXNG server
	Watch     []Watch
	Hooks     map[string]Hook
	Webhooks  []Webhook
	Schedules []Schedule
	Telegram  *Telegram
	Tracing   *Tracing // from tracing or langfuse
	Follow    *Follow
	Notion    *Notion
	Planka    *Planka

	Agents map[string]Agent
	Skills map[string]Skill

	office  string // the text of office.yaml
	secrets []string
	written map[string]bool // the top-level keys of office.yaml
}

// Provider names a model protocol.
type Provider string

// The protocols that the office speaks.
const (
	Ollama    Provider = "ollama"
	OpenAI    Provider = "openai"
	Anthropic Provider = "anthropic"
)

// Runtime says how an Anthropic model is reached, and so who pays for it.
type Runtime string

// There is no default runtime.
const (
	RuntimeAPI Runtime = "api" // the metered API
	RuntimeSDK Runtime = "sdk" // the owner's own claude command, on their subscription
)

// Model is one entry under models, or the embedder. It is comparable, so that a
// client can be kept for as long as its settings stay the same.
type Model struct {
	Name      string // its key under models
	Provider  Provider
	Model     string
	BaseURL   string
	APIKey    Secret
	Runtime   Runtime
	Command   string        // the claude executable, for RuntimeSDK
	Context   int           // tokens, prompt and reply together
	MaxOutput int           // tokens in one reply
	Parallel  int           // calls in flight at once
	Timeout   time.Duration // for one call
	Price     Price
	Fallback  string // a key of Config.Models, or empty

	fallbackHosted bool
}

// Price is in USD per million tokens. The zero Price is free.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64

	// A call whose prompt is over LongAbove tokens costs LongFactor times as much.
	// LongAbove is zero for a model with one rate.
	LongAbove  int
	LongFactor float64
}

// Budget caps spending in USD. Zero allows only free models; +Inf is no cap,
// which is what an agent has unless its file says otherwise.
type Budget struct{ Day, Month float64 }

// Limits are the guards that need no price.
type Limits struct {
	Steps       int // model turns in one run
	Tokens      int // tokens in one run, in and out
	Repeats     int // the same call with the same result, running
	Depth       int // levels of delegation
	Cards       int // cards under one goal
	RunsPerHour int // runs started by one hook, schedule, mailbox or other program
}

// Connection is an MCP server: a Command to start, or a URL to call.
type Connection struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]Secret
	URL     string
	Headers map[string]Secret
	OAuth   *OAuth
	Timeout time.Duration // for one call
	Trusted bool
	Tools   map[string]Class // by the server's own name for the tool
}

// OAuth says that the owner signs in to a connection. Without a ClientID the office
// registers itself with the server.
type OAuth struct {
	ClientID     string
	ClientSecret Secret
	Scopes       []string
}

// Agent is one file under agents/.
type Agent struct {
	Name        string
	File        string // such as agents/chief.md
	Description string
	Model       string // a key of Config.Models
	Tier        Tier
	Tools       []string // with wildcards expanded, in the file's order
	DelegatesTo []string
	Skills      []string // keys of Config.Skills
	Budget      Budget
	Prompt      string
}

// Skill is one folder under skills/.
type Skill struct {
	Name        string
	Description string
	Dir         string // absolute
	Body        string // SKILL.md after its front matter
}

// BusinessKey is how a business's name is stored, so that cards, costs and searches agree on it.
func BusinessKey(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
