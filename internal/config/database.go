package config

import (
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// DatabaseVariable overrides the database that office.yaml names.
const DatabaseVariable = "OFFICE_DATABASE_URL"

func readDatabase(c *Config, office *fields) {
	v := office.get("database").override(DatabaseVariable)
	if c.Database = Secret(v.confidential()); c.Database == "" {
		return
	}
	u, err := url.Parse(string(c.Database))
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		v.problem("Write postgres://USER:PASSWORD@HOST/NAME with the password percent-encoded, or remove it to use SQLite.",
			"%q is not a Postgres address", v.key)
		return
	}
	password, _ := u.User.Password()
	c.hide(password, url.QueryEscape(password), u.Query().Get("password"))
}

// ForgetDatabase changes a folder's files so that they name no Postgres.
func ForgetDatabase(dir string) error {
	f := readFolder(dir)
	office, err := rewrite(f.files[OfficeFile], func(text string) (string, error) {
		top, err := parseYAML(text)
		if err != nil || top == nil {
			return text, err
		}
		i := slices.IndexFunc(top.Content, func(key *yaml.Node) bool { return plainKey(key.Value) == "database" })
		if i < 0 || i%2 != 0 {
			return text, nil
		}
		top.Content = slices.Delete(top.Content, i, i+2)
		return dumpYAML(top)
	})
	if err == nil {
		err = f.write(OfficeFile, office)
	}
	if dotenv, _ := decodeText(f.files[EnvFile]); err != nil || !strings.Contains(dotenv, DatabaseVariable) {
		return err
	}
	dotenv, err := SetVariable(f.files[EnvFile], DatabaseVariable, "")
	if err != nil {
		return err
	}
	return f.write(EnvFile, dotenv)
}

// LoadDatabase returns only a folder's database setting, whatever other keys are wrong.
func LoadDatabase(dir string, getenv func(string) string) (Secret, error) {
	f := newFolder(dir)
	f.read(OfficeFile)
	f.read(EnvFile)
	c, err := f.loadWith(getenv, func(c *Config, office value) { readDatabase(c, office.open()) })
	if err != nil {
		return "", err
	}
	return c.Database, nil
}
