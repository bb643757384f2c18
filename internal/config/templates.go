package config

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"text/template"
)

// Each folder under templates/teams is a team: about.txt, and its agents. The files under
// templates/common are Go templates that every new office gets.
//
//go:embed templates
var templates embed.FS

const (
	teamsDir  = "templates/teams"
	commonDir = "templates/common"
	gitignore = ".gitignore"
)

// DefaultOllamaModel is what a new office runs on unless the owner chooses another.
const DefaultOllamaModel = "qwen3:14b"

// ErrOfficeExists is why [Init] refuses a folder that holds an office.yaml.
var ErrOfficeExists = errors.New("there is already an office")

// Template is a team that a new office can start with.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Templates lists the teams by name.
func Templates() (all []Template) {
	teams, _ := templates.ReadDir(teamsDir) // embedded files cannot fail
	for _, team := range teams {
		about, _ := templates.ReadFile(path.Join(teamsDir, team.Name(), "about.txt"))
		all = append(all, Template{team.Name(), strings.TrimSpace(string(about))})
	}
	return all
}

// Setup is the owner's answers for a new office. The zero Setup is the office template on Ollama.
type Setup struct {
	Template string
	Name     string
	About    string // what the business does, for brain/MEMORY.md
	Timezone string
	Provider Provider
	Model    string
	BaseURL  string
	APIKey   Secret // goes to .env
	Runtime  Runtime
	Price    *Price // its Input and Output, for a model whose price the office does not know
}

// Init makes a new office, and replaces no file that is already in the folder. It refuses a
// Setup that is wrong, but not one that only lacks an API key or a price: [Load] then tells
// the owner where to add them.
func Init(dir string, s Setup) error {
	editing.Lock()
	defer editing.Unlock()
	f := newFolder(dir)
	if _, err := os.Lstat(f.path(OfficeFile)); err == nil {
		return fmt.Errorf("%w in %s; edit its office.yaml, or choose another folder with --dir", ErrOfficeExists, dir)
	}
	s = s.withDefaults()
	if err := s.check(); err != nil {
		return err
	}
	files, err := s.files()
	if err != nil {
		return err
	}
	if err := s.protectSecrets(f, files[gitignore]); err != nil {
		return err
	}
	for name, data := range files {
		if _, err := os.Lstat(f.path(name)); err != nil && name != OfficeFile {
			if err := f.write(name, data); err != nil {
				return err
			}
		}
	}
	return f.write(OfficeFile, files[OfficeFile]) // last, so that an Init that fails can be run again
}

func (s Setup) withDefaults() Setup {
	s.Template = strings.ToLower(cmp.Or(s.Template, "office"))
	s.Name = cmp.Or(strings.Join(strings.Fields(s.Name), " "), "My business")
	s.About = strings.TrimSpace(s.About)
	s.Provider = Provider(strings.ToLower(string(cmp.Or(s.Provider, Ollama))))
	s.Runtime = Runtime(strings.ToLower(string(s.Runtime)))
	s.Model = cmp.Or(s.Model, map[Provider]string{Ollama: DefaultOllamaModel, Anthropic: "claude-sonnet-5-5"}[s.Provider])
	return s
}

// keyVariable is the variable that holds the model's API key, or "" if it needs none.
func (s Setup) keyVariable() string {
	hosted := s.BaseURL == "" && (s.Provider == OpenAI || s.Runtime == RuntimeAPI)
	if s.APIKey == "" && !hosted {
		return ""
	}
	if s.BaseURL != "" || s.Provider == Ollama {
		return "MODEL_API_KEY" // the environment's OPENAI_API_KEY must not go to another server
	}
	return strings.ToUpper(slug(string(s.Provider))) + "_API_KEY"
}

// LacksPrice reports whether the setup is right but for the price of its model.
func (s Setup) LacksPrice() bool {
	s = s.withDefaults()
	return s.check() == nil && s.load() != nil
}

// check loads the office as it would be once it has a key and a price.
func (s Setup) check() error {
	s.Price = cmp.Or(s.Price, &Price{})
	return s.load()
}

func (s Setup) load() error {
	files, err := s.files()
	if err != nil {
		return err
	}
	_, err = (&folder{files: files}).load(func(name string) string { return map[string]string{s.keyVariable(): "key"}[name] })
	if problems, ok := errors.AsType[Problems](err); ok { // with no file yet, a line means nothing
		return fmt.Errorf("cannot set up the office: %s. %s", problems[0].Message, problems[0].Remedy)
	}
	return err
}

// protectSecrets adds to .gitignore and then to .env, either of which the folder may have.
func (s Setup) protectSecrets(f *folder, ignored []byte) error {
	f.read(gitignore)
	f.read(EnvFile)
	if len(f.unreadable) > 0 {
		return f.unreadable
	}
	ignored, err := rewrite(f.files[gitignore], func(text string) (string, error) {
		return strings.TrimSuffix(text, string(ignored)) + string(ignored), nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", gitignore, err)
	}
	if err := f.write(gitignore, ignored); err != nil || s.APIKey == "" {
		return err
	}
	dotenv, err := SetVariable(f.files[EnvFile], s.keyVariable(), s.APIKey)
	if err != nil {
		return fmt.Errorf("%s: %w", EnvFile, err)
	}
	return f.write(EnvFile, dotenv)
}

// files returns all that a new office holds but .env.
func (s Setup) files() (map[string][]byte, error) {
	agents, err := templates.ReadDir(path.Join(teamsDir, s.Template, agentsDir))
	if err != nil {
		var names []string
		for _, t := range Templates() {
			names = append(names, t.Name)
		}
		return nil, fmt.Errorf("unknown template %q. %s", s.Template, suggest(s.Template, names))
	}
	l := &loader{files: map[string][]byte{}}
	for _, agent := range agents {
		name := path.Join(agentsDir, agent.Name())
		if l.files[name], err = templates.ReadFile(path.Join(teamsDir, s.Template, name)); err != nil {
			return nil, err
		}
	}
	l.findAgents()
	models := []string{DefaultModel} // and any other that the team uses
	for _, name := range keys(l.agents) {
		models = including(models, l.agents[name].front.open().get("model").text(DefaultModel))
	}
	return l.files, fs.WalkDir(templates, commonDir, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.Replace(strings.TrimPrefix(source, commonDir+"/"), "gitignore", gitignore, 1)
		l.files[name], err = s.render(source, models)
		return err
	})
}

func (s Setup) render(source string, models []string) ([]byte, error) {
	quote := func(text any) string { return strconv.Quote(strings.ReplaceAll(fmt.Sprint(text), "${", "$${")) }
	t, err := template.New(path.Base(source)).Funcs(template.FuncMap{"quote": quote}).ParseFS(templates, source)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, struct {
		Setup
		Models      []string
		KeyVariable string
	}{s, models, s.keyVariable()})
	return text.Bytes(), err
}

// Skeleton returns a file of a new office's brain, such as "brain/INBOX.md", as it is
// before anyone has written in it.
func Skeleton(path string) string {
	content, _ := templates.ReadFile(commonDir + "/" + path) // a file that has no skeleton starts empty
	return string(content)
}
