package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Edit is changes to several files of the owner's folder, to be tried or written together.
type Edit struct {
	dir    string
	getenv func(string) string
	files  map[string][]byte
}

// NewEdit returns an edit that changes nothing yet.
func NewEdit(dir string, getenv func(string) string) *Edit {
	return &Edit{dir: dir, getenv: getenv, files: map[string][]byte{}}
}

// Change edits one file, as this edit has it so far.
func (e *Edit) Change(name string, change func([]byte) ([]byte, error)) (err error) {
	content, changed := e.files[name]
	if !changed {
		if content, err = ReadFile(e.dir, name); err != nil {
			return err
		}
	}
	if content, err = change(content); err == nil {
		e.files[name] = content
	}
	return err
}

// Load returns the configuration as it would be, or the [Problems].
func (e *Edit) Load() (*Config, error) {
	f := readFolder(e.dir)
	maps.Copy(f.files, e.files)
	return f.load(e.getenv)
}

// Apply writes the edit as [Apply] does.
func (e *Edit) Apply() error { return Apply(e.dir, e.getenv, e.files) }

func (e *Edit) set(value any, path ...string) error {
	return e.Change(OfficeFile, func(office []byte) ([]byte, error) { return SetKey(office, path, value) })
}

// keepSecret puts a secret in .env, and returns the reference to it. A variable that
// holds something else is left alone, and the name gets a number.
func (e *Edit) keepSecret(variable, secret string) (reference string, err error) {
	name := variable
	err = e.Change(EnvFile, func(dotenv []byte) ([]byte, error) {
		l := &loader{files: map[string][]byte{EnvFile: dotenv}, getenv: e.getenv}
		l.readDotenv()
		free := func(held string) bool { return held == "" || held == secret }
		for n := 2; !free(e.getenv(name)) || !free(l.dotenv[name]); n++ {
			name = fmt.Sprintf("%s_%d", variable, n)
		}
		return SetVariable(dotenv, name, Secret(secret))
	})
	return "${" + name + "}", err
}

// ErrRemoved is what the read function of [TryFiles] returns for a file that is to go.
var ErrRemoved = errors.New("the file is removed")

// TryFiles returns what [Load] would if the named files were changed, working on a copy.
// It reads only those that configure the office.
func TryFiles(dir string, getenv func(string) string, changed []string, read func(name string) ([]byte, error)) error {
	f := readFolder(dir)
	changes := map[string][]byte{}
	for _, name := range slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return checkEditable(name) != nil }) {
		delete(f.files, name)
		f.unreadable = slices.DeleteFunc(f.unreadable, func(p Problem) bool { return p.File == name })
		if data, err := read(name); err == nil {
			changes[name] = data
		} else if !errors.Is(err, ErrRemoved) {
			return err
		}
	}
	maps.Copy(f.files, changes)
	_, err := f.load(getenv)
	return err
}
