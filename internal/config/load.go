package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// ErrNoOffice means that the folder holds no office.yaml.
var ErrNoOffice = errors.New("there is no office.yaml")

// A section reads its keys of office.yaml into the configuration. A key is known once a
// section has asked for it, so a new section is one such function and a line in sections.
type section func(c *Config, office *fields)

// sections run in this order, and each may use what those before it have read.
func sections() []section {
	return []section{
		readBasics, readDatabase, readModels, readLimits, readConnections,
		readMail, readSearch, readWatch, readHooks, readWebhooks, readSchedules, readTelegram, readTracing,
		readWeb,
		readOperations,
		readNotion, readPlanka,
		readBrief, readWatchdog,
		readSkills, readAgents, readAuthority,
	}
}

// Load reads and checks the owner's folder, without using the network. The error is
// [ErrNoOffice], or [Problems] with every mistake.
func Load(dir string, getenv func(string) string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return readFolder(dir).load(getenv)
}

// Locate returns the absolute path of a folder that holds an office, or [ErrNoOffice].
func Locate(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if _, lacks := os.Stat(filepath.Join(dir, OfficeFile)); err == nil && errors.Is(lacks, fs.ErrNotExist) {
		err = noOfficeIn(dir)
	}
	return dir, err
}

func noOfficeIn(dir string) error {
	return fmt.Errorf("%w in %s; run `office init` to make one", ErrNoOffice, dir)
}

// loader is the state of one load. A mistake is recorded and reading goes on with the
// default, so that the owner hears of all of them at once.
type loader struct {
	config   *Config
	files    map[string][]byte
	getenv   func(string) string
	dotenv   map[string]string
	agents   map[string]agentFile
	problems Problems
}

func (f *folder) load(getenv func(string) string) (*Config, error) {
	return f.loadWith(getenv, func(c *Config, v value) {
		v.fields(func(office *fields) {
			for key, v := range office.byKey {
				c.written[key] = v.given()
			}
			for _, read := range sections() {
				read(c, office)
			}
		})
	})
}

func (f *folder) loadWith(getenv func(string) string, read func(*Config, value)) (*Config, error) {
	if _, ok := f.files[OfficeFile]; !ok {
		if len(f.unreadable) > 0 && f.unreadable[0].File == OfficeFile {
			return nil, f.unreadable
		}
		return nil, noOfficeIn(f.dir)
	}
	l := &loader{config: &Config{Dir: f.dir, written: map[string]bool{}}, files: f.files, getenv: getenv, problems: slices.Clone(f.unreadable)}
	l.readDotenv()
	l.findAgents()
	if text, ok := l.text(OfficeFile); ok {
		if root, ok := l.parse(OfficeFile, text); ok {
			l.config.office = text
			read(l.config, root)
		}
	}
	if len(l.problems) > 0 {
		slices.SortStableFunc(l.problems, func(a, b Problem) int {
			return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
		})
		return nil, slices.Compact(l.problems)
	}
	return l.config, nil
}

func (l *loader) text(file string) (text string, ok bool) {
	text, err := decodeText(l.files[file])
	if err != nil {
		l.problems = append(l.problems, unreadable(file, err))
	}
	return text, err == nil
}

func (l *loader) parse(file, text string) (root value, ok bool) {
	node, err := parseYAML(text)
	if err != nil {
		problem := Problem{File: file, Message: "this is not valid YAML: " + err.Error(), Remedy: syntaxRemedy(text)}
		if at, ok := errors.AsType[*yaml.LoadError](err); ok {
			problem.Line, problem.Message = at.Mark.Line, "this is not valid YAML: "+at.Message
			if at.ContextMark.Line != 0 && at.ContextMark.Line != at.Mark.Line {
				problem.Message += fmt.Sprintf(", in what begins on line %d", at.ContextMark.Line)
			}
		}
		l.problems = append(l.problems, problem)
	}
	return value{loader: l, file: file}.child("", 0, node), err == nil
}

// syntaxRemedy looks first for what comes along when YAML is copied from a page or a chat.
func syntaxRemedy(text string) string {
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return "Remove the lines of ``` around it."
	case strings.Contains(text, "\u00a0"):
		return "The file has no-break spaces, as text from a web page does: replace them with ordinary ones."
	default:
		return `Indent with spaces, not tabs, and put quotes around a value that holds ": ", "*" or "${".`
	}
}

// parseYAML returns the top of a text's only document, or nil if there is none.
func parseYAML(text string) (*yaml.Node, error) {
	var documents []yaml.Node
	if err := yaml.Load([]byte(text), &documents, yaml.WithAllDocuments()); err != nil {
		return nil, err
	}
	var top *yaml.Node
	for _, document := range documents {
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if top != nil {
			return nil, &yaml.LoadError{Message: "a line of --- splits it in two", Mark: yaml.Mark{Line: document.Line}}
		}
		top = document.Content[0]
	}
	return top, nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
