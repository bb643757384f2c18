package config

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"strings"
)

// ErrTouched is why [Redo] refuses an office that the owner has made their own.
var ErrTouched = errors.New("this office is already set up")

// Untouched reports whether the configuration is still exactly what [Init] writes for
// the zero Setup, so that replacing it loses nothing.
func (c *Config) Untouched() bool {
	if c.Name != (Setup{}).withDefaults().Name { // spares nearly every office the reading
		return false
	}
	_, err := readFolder(c.Dir).untouched()
	return err == nil
}

// untouched returns the files of the default office, if the folder's settings and agents are those.
func (f *folder) untouched() (map[string][]byte, error) {
	defaults, err := Setup{}.withDefaults().files()
	if err != nil {
		return nil, err
	}
	for _, name := range append(keys(f.files), keys(defaults)...) {
		if (name == OfficeFile || isAgentFile(name)) && !bytes.Equal(f.files[name], defaults[name]) {
			return nil, ErrTouched
		}
	}
	return defaults, nil
}

// Redo turns an untouched office into the one that s describes. A file of the brain
// that anyone has changed stays as it is.
func Redo(dir string, s Setup) error {
	editing.Lock()
	defer editing.Unlock()
	f := readFolder(dir)
	defaults, err := f.untouched()
	if err != nil {
		return err
	}
	s = s.withDefaults()
	if err := s.check(); err != nil {
		return err
	}
	files, err := s.files()
	if err != nil {
		return err
	}
	for name, data := range files {
		if current, _ := os.ReadFile(f.path(name)); bytes.Equal(current, defaults[name]) && !bytes.Equal(current, data) {
			err = cmp.Or(err, f.write(name, data))
		}
	}
	for name := range defaults {
		if files[name] == nil {
			err = cmp.Or(err, os.Remove(f.path(name)))
		}
	}
	return err
}

// SetModel makes the model that s describes the default, in place of c's. Every other
// entry that is the same as the default follows it. What the owner has tuned stays,
// unless it was for another server.
func (e *Edit) SetModel(c *Config, s Setup) (err error) {
	type price struct {
		Input  float64 `yaml:"input"`
		Output float64 `yaml:"output"`
	}
	s = s.withDefaults()
	written := struct {
		Provider Provider `yaml:"provider"`
		Model    string   `yaml:"model"`
		BaseURL  string   `yaml:"base_url,omitempty"`
		APIKey   string   `yaml:"api_key,omitempty"`
		Runtime  Runtime  `yaml:"runtime,omitempty"`
		Price    *price   `yaml:"price,omitempty,flow"`
	}{Provider: s.Provider, Model: s.Model, BaseURL: s.BaseURL, Runtime: s.Runtime}
	if s.Price != nil {
		written.Price = &price{s.Price.Input, s.Price.Output}
	}
	switch variable := s.keyVariable(); {
	case s.APIKey != "":
		written.APIKey, err = e.keepSecret(variable, string(s.APIKey))
	case variable != "":
		written.APIKey = "${" + variable + "}"
	}
	for _, name := range keys(c.Models) {
		model := c.Models[name]
		if model.Name = DefaultModel; model != c.Models[DefaultModel] {
			continue
		}
		kept := []string{"fallback"}
		if model.Provider == s.Provider && model.BaseURL == cmp.Or(strings.TrimRight(s.BaseURL, "/"), model.BaseURL) { // the rest suit one server
			kept = append(kept, "context", "max_output", "parallel", "timeout", "command")
		}
		err = cmp.Or(err, e.Change(OfficeFile, func(office []byte) ([]byte, error) {
			return SetKey(office, []string{"models", name}, written, kept...)
		}))
	}
	return err
}
