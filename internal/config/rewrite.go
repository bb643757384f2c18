package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// SetKey returns office.yaml with a value at a path of keys, such as {"budget", "day"}.
// The value is anything that encodes as YAML; a secret belongs in .env, with "${NAME}" here.
// Comments are kept, and so is every byte outside the top-level key that changes. Of a
// mapping that is replaced, the kept keys stay.
func SetKey(office []byte, path []string, value any, kept ...string) ([]byte, error) {
	return rewrite(office, func(text string) (string, error) {
		return editYAML(text, path, func(node *yaml.Node) error {
			var with yaml.Node
			if err := with.Encode(value); err != nil {
				return err
			}
			for pair := range slices.Chunk(cmp.Or(node.Alias, node).Content, 2) {
				if slices.Contains(kept, plainKey(pair[0].Value)) {
					with.Content = append(with.Content, pair...)
				}
			}
			node.Kind, node.Style, node.Tag, node.Value, node.Content = with.Kind, with.Style, with.Tag, with.Value, with.Content
			if node.LineComment != "" && node.Kind != yaml.ScalarNode {
				node.Style = yaml.FlowStyle // a block has no line for the comment
			}
			return nil
		})
	})
}

// AppendItem is [SetKey] for adding to the end of a list, which it starts if need be.
func AppendItem(office []byte, path []string, value any) ([]byte, error) {
	return rewrite(office, func(text string) (string, error) {
		return editYAML(text, path, func(list *yaml.Node) error {
			if err := become(list, yaml.SequenceNode); err != nil {
				return err
			}
			item := new(yaml.Node)
			list.Content = append(list.Content, item)
			return item.Encode(value)
		})
	})
}

// AddTools returns an agent's file with those of the tools that it does not list yet.
func AddTools(agent []byte, tools ...string) ([]byte, error) { return addNames(agent, "tools", tools) }

func addNames(agent []byte, key string, names []string) ([]byte, error) {
	return rewriteFront(agent, func(front string) (string, error) {
		return editYAML(front, []string{key}, func(list *yaml.Node) error {
			if list.Kind == yaml.ScalarNode {
				if !isNull(list) {
					names = append(splitWords(list.Value), names...)
				}
				list.Kind, list.Style, list.Tag, list.Value = yaml.SequenceNode, yaml.FlowStyle, "", ""
			}
			if list.Kind != yaml.SequenceNode {
				return errors.New("it is not a list")
			}
			for _, name := range names {
				if !slices.ContainsFunc(list.Content, func(item *yaml.Node) bool { return item.Value == name }) {
					list.Content = append(list.Content, stringNode(name))
				}
			}
			return nil
		})
	})
}

// SetVariable returns .env with a variable set. Its other lines stay as they are.
func SetVariable(dotenv []byte, name string, secret Secret) ([]byte, error) {
	if !variableName().MatchString(name) {
		return nil, fmt.Errorf("%q cannot be the name of a variable; use letters, digits and _", name)
	}
	assignment := name + "='" + string(secret) + "'\n" // which a shell reads the same way
	if strings.ContainsFunc(string(secret), func(r rune) bool { return r == '\'' || unicode.IsControl(r) }) {
		assignment = name + "=" + strconv.Quote(string(secret)) + "\n"
	}
	return rewrite(dotenv, func(text string) (string, error) {
		lines := slices.Collect(strings.Lines(text))
		for i, line := range slices.Backward(lines) { // the last one is in force
			if other, _, _ := parseAssignment(line); other == name {
				lines[i] = assignment
				return strings.Join(lines, ""), nil
			}
		}
		return text + assignment, nil
	})
}

// rewrite hands edit a file as whole Unix lines, and gives a Windows file its line ends back.
func rewrite(file []byte, edit func(text string) (string, error)) ([]byte, error) {
	text, err := decodeText(file)
	if err != nil {
		return nil, fmt.Errorf("the file cannot be edited: %w", err)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if text, err = edit(text); err != nil {
		return nil, err
	}
	if bytes.Contains(file, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text), nil
}

func rewriteFront(agent []byte, edit func(front string) (string, error)) ([]byte, error) {
	return rewrite(agent, func(text string) (string, error) {
		m, err := splitMarkdown(text)
		if err != nil {
			return "", err
		}
		if m.front == "" {
			m.rest = "---\n" + m.rest
		}
		front, err := edit(opening().ReplaceAllString(m.front, ""))
		return "---\n" + front + m.rest, err
	})
}

// editYAML calls change on the node at path, which is null if it is new. The YAML library
// drops blank lines and alignment, so it is given only the lines that have to change.
func editYAML(text string, path []string, change func(*yaml.Node) error) (string, error) {
	if len(path) == 0 {
		return "", errors.New("no key to edit")
	}
	top, err := parseYAML(text)
	if err != nil {
		return "", fmt.Errorf("the file is not valid YAML, so mend it first: %w", err)
	}
	lines := slices.Collect(strings.Lines(text))
	from, to := linesOf(path[0], top, lines)
	if _, err := parseYAML(strings.Join(lines[from:to], "")); err != nil {
		from, to = 0, len(lines) // they use an anchor from elsewhere
	}
	edited, err := changeAt(strings.Join(lines[from:to], ""), path, change)
	if err != nil {
		return "", fmt.Errorf("editing %s: %w", strings.Join(path, "."), err)
	}
	text = strings.Join(slices.Replace(lines, from, to, edited), "")
	if _, err := parseYAML(text); err != nil {
		return "", fmt.Errorf("%s cannot be added to the file as it is laid out; edit it by hand", strings.Join(path, "."))
	}
	return text, nil
}

// linesOf returns the lines of a top-level key and its value, or none at the end if it is new.
func linesOf(key string, top *yaml.Node, lines []string) (from, to int) {
	from, to = len(lines), len(lines)
	if top == nil {
		return from, to
	}
	if top.Kind != yaml.MappingNode || top.Style&yaml.FlowStyle != 0 || top.Column != 1 {
		return 0, to
	}
	for pair := range slices.Chunk(top.Content, 2) {
		if from < len(lines) {
			to = pair[0].Line - 1
			break
		}
		if plainKey(pair[0].Value) == key {
			from = pair[0].Line - 1
		}
	}
	for to > from && (strings.TrimSpace(lines[to-1]) == "" || lines[to-1][0] == '#') {
		to--
	}
	return from, to
}

func changeAt(text string, path []string, change func(*yaml.Node) error) (string, error) {
	document := yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{nullNode()}}
	if text != "" {
		if err := yaml.Load([]byte(text), &document); err != nil {
			return "", err
		}
	}
	node := document.Content[0]
	for depth, key := range path {
		if err := become(node, yaml.MappingNode); err != nil {
			return "", err
		}
		node = under(node, key, depth == 0)
	}
	if err := change(node); err != nil {
		return "", err
	}
	return dumpYAML(&document)
}

// under returns a mapping's value for a key, adding the key if need be. Below the top, keys
// can be names of the owner's or a server's choosing, and must match exactly.
func under(mapping *yaml.Node, key string, top bool) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key || top && plainKey(pair[0].Value) == key {
			return pair[1]
		}
	}
	node := nullNode()
	mapping.Content = append(mapping.Content, stringNode(key), node)
	return node
}

// become makes a null node an empty list or mapping, and refuses a node of another kind.
func become(node *yaml.Node, kind yaml.Kind) error {
	if isNull(node) {
		node.Kind, node.Tag, node.Value = kind, "", ""
	}
	if node.Kind != kind {
		return fmt.Errorf("%q is an alias or a value of another shape; edit the file by hand", node.Value)
	}
	return nil
}

func nullNode() *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"} }

func dumpYAML(v any) (string, error) {
	text, err := yaml.Dump(v, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(text), err
}
