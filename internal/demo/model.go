package demo

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"office/internal/llm"
	"office/internal/pace"
)

type scene struct {
	Agent string `yaml:"agent"`
	Cue   string `yaml:"cue"`
	Turns []turn `yaml:"turns"`
}

type turn struct {
	Tool    string `yaml:"tool"`
	With    string `yaml:"with"`
	Say     string `yaml:"say"`
	Refused string `yaml:"refused"`
}

// model plays the scenes. The last of them suits any run.
type model struct {
	scenes  []scene
	watched atomic.Bool // someone may be looking, so it writes at a reader's pace
}

// Complete implements [llm.Client].
func (m *model) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	const bytesPerToken, perWord = 4, 35 * time.Millisecond
	var task string
	var calls []llm.Call
	size := len(request.System)
	for _, message := range request.Messages {
		if size, calls = size+len(message.Text), append(calls, message.Calls...); message.Role == llm.User {
			task = message.Text
		}
	}
	turns := m.scenes[slices.IndexFunc(m.scenes, func(s scene) bool {
		return (s.Agent == "" || strings.Contains(request.System, "You are "+s.Agent+" at")) && strings.Contains(task, s.Cue)
	})].Turns
	next := turns[min(len(calls), len(turns)-1)]

	reply := llm.Reply{Text: next.Say, Stop: llm.Finished}
	if next.Refused != "" && calls[len(calls)-1].Failed {
		reply.Text = next.Refused
	}
	if next.Tool != "" {
		reply.Calls = []llm.Call{{ID: rand.Text(), Name: next.Tool, Arguments: next.With}}
	}
	reply.Usage = llm.Usage{Input: size / bytesPerToken, Output: len(reply.Text+next.With) / bytesPerToken}
	if m.watched.Load() && request.OnText != nil {
		for word := range strings.SplitAfterSeq(reply.Text, " ") {
			if !pace.Sleep(ctx, perWord) {
				return llm.Reply{}, ctx.Err()
			}
			request.OnText(word)
		}
	}
	return reply, nil
}
