package backup_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"office/internal/backup"
	"office/internal/config"
	"office/internal/store"
	"office/internal/store/storetest"
)

const leastOffice = "models: {default: {provider: ollama, model: small}}\n"

func noEnv(string) string { return "" }

// newSource returns an office with a database, and some files besides the least that loads.
func newSource(t testing.TB, database store.Options, files map[string]string) (backup.Source, *store.DB) {
	dir := t.TempDir()
	for _, files := range []map[string]string{{"office.yaml": leastOffice, "agents/chief.md": "---\ntools: []\n---\nYou help.\n"}, files} {
		for name, content := range files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	cfg, err := config.Load(dir, noEnv)
	require.NoError(t, err)
	return backup.Source{Config: cfg, Database: database}, storetest.Open(t, database)
}

func write(t testing.TB, source backup.Source, secrets bool) string {
	path := filepath.Join(t.TempDir(), "backup.zip")
	_, err := source.Write(t.Context(), path, secrets)
	require.NoError(t, err)
	return path
}

func restore(ctx context.Context, path, dir string, database store.Options) error {
	_, err := backup.Restore(ctx, path, dir, func(string) (store.Options, error) { return database, nil })
	return err
}

// entries returns what is in an archive, by name.
func entries(t *testing.T, path string) map[string]string {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	found := map[string]string{}
	for _, file := range archive.File {
		entry, err := file.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(entry)
		require.NoError(t, err)
		found[file.Name] = string(content)
	}
	return found
}

func zipOf(t *testing.T, entries map[string]string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range entries {
		entry, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(entry, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

type records struct {
	Format int64
	Tables []store.Table
	Rows   map[string][]string
}

func recordsOf(t *testing.T, database store.Options) records {
	snapshot, err := store.Inspect(t.Context(), database)
	require.NoError(t, err)
	defer snapshot.Close()
	found := records{Format: snapshot.Format, Rows: map[string][]string{}}
	found.Tables, err = snapshot.Tables(t.Context())
	require.NoError(t, err)
	for _, table := range found.Tables {
		require.NoError(t, snapshot.Rows(t.Context(), table, func(row []any) error {
			if row[0] != "restore:loaded" {
				found.Rows[table.Name] = append(found.Rows[table.Name], fmt.Sprintf("%#v", row))
			}
			return nil
		}))
		slices.Sort(found.Rows[table.Name])
	}
	return found
}

// fill gives every table two rows. All keys in a row are alike, so every reference holds.
func fill(t *testing.T, db *store.DB, tables []store.Table) {
	for _, row := range []map[store.ColumnType]any{
		{store.IntegerColumn: 1, store.RealColumn: 0.0, store.BooleanColumn: false, store.TextColumn: "", store.BlobColumn: []byte{0}},
		{
			store.IntegerColumn: 7, store.RealColumn: 0.5, store.BooleanColumn: true, store.BlobColumn: []byte{0, 0xff, '\n'},
			store.TextColumn: "“Café” '); \"<b>\"\\ \r\n\t\u2028🕯",
		},
	} {
		storetest.Write(t, db, func(tx *store.Tx) error {
			for _, table := range tables {
				var values store.Filter
				var places []string
				for _, column := range table.Columns {
					places = append(places, values.Bind(row[column.Type]))
				}
				assert.NoError(t, tx.Exec(t.Context(), "INSERT INTO "+table.Name+" VALUES ("+strings.Join(places, ", ")+")", values.Args...), table.Name)
			}
			return nil
		})
	}
}

func TestEveryTableSurvivesBothEngines(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	source, db := newSource(t, storetest.SQLite(t), nil)
	fill(t, db, recordsOf(t, source.Database).Tables)
	storetest.Write(t, db, func(tx *store.Tx) error {
		assert.NoError(t, tx.Exec(ctx, `UPDATE spent SET cost = $1`, int64(math.MaxInt64)))
		for i := range 450 { // several statements' worth
			assert.NoError(t, tx.Set(ctx, fmt.Sprint("setting ", i), "value"))
		}
		return tx.SkipIDs(ctx, "notices", 10)
	})
	want := recordsOf(t, source.Database)

	for _, next := range []store.Options{storetest.Postgres(t), storetest.SQLite(t)} {
		require.NoError(t, restore(ctx, write(t, source, false), t.TempDir(), next))
		assert.Equal(t, want, recordsOf(t, next))

		var id int64
		storetest.Write(t, storetest.Open(t, next), func(tx *store.Tx) error {
			err := tx.Get(ctx, &id, `INSERT INTO notices (kind, subject_id, agent, text, created_at) VALUES ('', 0, '', '', 0) RETURNING id`)
			assert.NoError(t, tx.Exec(ctx, `DELETE FROM notices WHERE id = $1`, id))
			return err
		})
		i := slices.IndexFunc(want.Tables, func(table store.Table) bool { return table.Name == "notices" })
		want.Tables[i].LastID++
		assert.Equal(t, want.Tables[i].LastID, id, "no id is given out twice")
		source.Database = next
	}
}

func TestOnlyTheseTablesAreLeftOut(t *testing.T) {
	t.Parallel()
	var tables []string
	require.NoError(t, storetest.Open(t, storetest.SQLite(t)).Select(t.Context(), &tables,
		`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'river%'`))
	assert.ElementsMatch(t, []string{
		"sqlite_sequence", "goose_db_version", "nodes", "web_links", "web_sessions", "mirror_folders", "mirror_files",
		"search_backlog", "search_chunks", "search_terms", "search_segments", "search_postings", "search_space",
	}, slices.DeleteFunc(tables, store.IsRecord))
}

func TestBackupIsOfOneMoment(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		source, db := newSource(t, database, nil)
		ctx, stop := context.WithCancel(t.Context())
		var writing sync.WaitGroup
		writing.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				_ = db.Write(ctx, func(tx *store.Tx) error { // it ends with ctx
					assert.NoError(t, tx.Exec(ctx, `INSERT INTO recipients VALUES ($1)`, fmt.Sprint(n)))
					return tx.Set(ctx, fmt.Sprint(n), "set")
				})
			}
		})
		for range 3 {
			found := entries(t, write(t, source, false))
			assert.Equal(t, strings.Count(found["records/recipients.jsonl"], "\n"), strings.Count(found["records/settings.jsonl"], "\n"))
		}
		stop()
		writing.Wait()
	})
}

func TestSecretsOnlyOnRequest(t *testing.T) {
	t.Parallel()
	source, _ := newSource(t, storetest.SQLite(t), map[string]string{
		"office.yaml": `# The key is hush-api-key.
models: {default: {provider: openai, base_url: "http://127.0.0.1:1/v1", model: m, api_key: hush-api-key, price: {input: 0, output: 0}}}
database: postgres://me:hush@db.example/office
limits: {tokens: 5000}
connections:
  a: {command: a, args: [--token, hush1, --api-key=hush2, --plain, kept], env: {A_KEY: hush3, B_KEY: "${B}", MODE: kept, DB_PASS: hush7, GIT_AUTHOR: kept}, tools: {get_token: read}}
  b: {url: "https://b.example/mcp?key=hush4", headers: {Authorization: Bearer hush5}, oauth: true}
webhooks: [{url: "https://c.example/hush8", secret: "${C}"}]
backups: {secrets: false}
`,
		".env": "B=hush6\nC=" + strings.Repeat("hush", 8), ".env.old": "hush", "office.yaml~": "hush", ".office/token": "hush", ".office/oauth/a.json": "hush",
		".office/backups/x": "never", ".office/mirror": "never", ".git/config": "never", "notes/plan.txt": "kept",
	})
	dir, outside := source.Config.Dir, t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "MEMORY.md"), []byte("kept"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "brain")))
	require.NoError(t, os.Symlink(filepath.Join(dir, ".env"), filepath.Join(dir, "notes", "link")))

	path := filepath.Join(dir, "inside.zip")
	for range 2 { // the second holds no copy of the first
		summary, err := source.Write(t.Context(), path, false)
		require.NoError(t, err)
		assert.Equal(t, []string{"notes/link"}, summary.Skipped)
	}
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	found := entries(t, path)
	assert.NotRegexp(t, "hush|never|inside", fmt.Sprint(found))
	assert.Equal(t, "kept", found["folder/brain/MEMORY.md"])

	restored := t.TempDir()
	summary, err := backup.Restore(t.Context(), path, restored, func(string) (store.Options, error) { return storetest.SQLite(t), nil })
	require.NoError(t, err)
	assert.Equal(t, []string{
		"MODELS_DEFAULT_API_KEY", "DATABASE", "CONNECTIONS_A_ARGS_2", "CONNECTIONS_A_ARGS_3", "CONNECTIONS_A_ENV_A_KEY",
		"CONNECTIONS_A_ENV_DB_PASS", "CONNECTIONS_B_URL", "CONNECTIONS_B_HEADERS_AUTHORIZATION", "WEBHOOKS_1_URL",
	}, summary.Withheld)
	_, err = config.Load(restored, noEnv)
	assert.ErrorContains(t, err, "MODELS_DEFAULT_API_KEY is not set")

	all, whole := write(t, source, true), t.TempDir()
	assert.NotContains(t, fmt.Sprint(entries(t, all)), "never")
	require.NoError(t, restore(t.Context(), all, whole, storetest.SQLite(t)))
	cfg, err := config.Load(whole, noEnv)
	require.NoError(t, err)
	assert.Equal(t, source.Config.Connections, cfg.Connections)
	assert.FileExists(t, filepath.Join(whole, ".office", "oauth", "a.json"))
}

func TestOnlyABackupIsEverReplaced(t *testing.T) {
	t.Parallel()
	source, _ := newSource(t, storetest.SQLite(t), nil)
	_, err := source.Write(t.Context(), filepath.Join(source.Config.Dir, "office.yaml"), false)
	require.ErrorContains(t, err, "is not a backup")

	path := write(t, source, false)
	before := entries(t, path)
	source.Database.Path += "-gone"
	_, err = source.Write(t.Context(), path, false)
	require.Error(t, err)
	assert.Equal(t, before, entries(t, path))
	left, _ := os.ReadDir(filepath.Dir(path))
	assert.Len(t, left, 1)
}

func TestBadBackupIsRefusedBeforeAnythingIsTouched(t *testing.T) {
	t.Parallel()
	source, db := newSource(t, storetest.SQLite(t), map[string]string{"note.txt": "A note that is long enough to have a middle."})
	storetest.Write(t, db, func(tx *store.Tx) error { return tx.Set(t.Context(), "name", "value") })
	path := write(t, source, false)
	good, err := os.ReadFile(path)
	require.NoError(t, err)
	rewritten := func(old, with string) []byte {
		changed := map[string]string{}
		for name, content := range entries(t, path) {
			changed[strings.ReplaceAll(name, old, with)] = strings.ReplaceAll(content, old, with)
		}
		return zipOf(t, changed)
	}
	flipped := bytes.Clone(good)
	flipped[bytes.Index(good, []byte("folder/note.txt"))+len("folder/note.txt")+20] ^= 1

	for name, bad := range map[string]struct {
		content []byte
		says    string
	}{
		"empty":      {nil, "is not a backup"},
		"other zip":  {rewritten("office-backup", "other"), "is not a backup"},
		"truncated":  {good[:len(good)/2], "its end is missing"},
		"flipped":    {flipped, "damaged (folder/note.txt"},
		"newer":      {rewritten(fmt.Sprintf(`"format":%d`, store.Format()), `"format":9999`), "newer office"},
		"escaping":   {rewritten("note.txt", "../note.txt"), "no place for a file"},
		"absolute":   {rewritten("note.txt", "/note.txt"), "no place for a file"},
		"a git hook": {rewritten("note.txt", ".git/hooks/post-merge"), "no place for a file"},
		"short row":  {rewritten(`["name","value"]`, `["name"]`), "1 values for 2 columns"},
		"wrong type": {rewritten(`["name","value"]`, `["name",5]`), "not of type text"},
		"lost table": {rewritten("records/runs.jsonl", "records/x"), "runs.jsonl is missing"},
	} {
		root, file := t.TempDir(), filepath.Join(t.TempDir(), "bad")
		require.NoError(t, os.WriteFile(file, bad.content, 0o600))
		err := restore(t.Context(), file, filepath.Join(root, "new"), store.Options{Path: filepath.Join(root, "office.db")})
		assert.ErrorContains(t, err, bad.says, name)
		made, _ := os.ReadDir(root)
		assert.Empty(t, made, name)
	}
}

func TestRestoreOverwritesNothing(t *testing.T) {
	t.Parallel()
	storetest.EachEngine(t, func(t *testing.T, database store.Options) {
		source, db := newSource(t, database, nil)
		path := write(t, source, false)
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.Set(t.Context(), "name", "value") })

		assert.ErrorContains(t, restore(t.Context(), path, source.Config.Dir, storetest.SQLite(t)), "is not empty")
		dir := filepath.Join(t.TempDir(), "new")
		assert.ErrorContains(t, restore(t.Context(), path, dir, database), "already has records")
		assert.NoDirExists(t, dir)
		assert.Len(t, recordsOf(t, database).Rows, 1)
	})
}
