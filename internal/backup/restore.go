package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"office/internal/config"
	"office/internal/store"
)

// loadedSetting marks records that are loaded and not yet made safe to work on.
const loadedSetting = "restore:loaded"

// Restore unpacks the backup at path into dir, which may hold nothing but a .env, and
// loads its records. It asks prepare for the database, once the files are in a folder
// of their own, which prepare may change. After an error dir is as it was.
//
// The records stay marked for [Settle], which whoever opens an office must call first.
func Restore(ctx context.Context, path, dir string, prepare func(unpacked string) (store.Options, error)) (Summary, error) {
	a, err := open(path)
	if err != nil {
		return Summary{}, err
	}
	defer a.Close()
	switch err := checkEmpty(dir); {
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return a.Summary, err
		}
		defer os.Remove(dir) // which fails unless it is still empty
	case err != nil:
		return a.Summary, err
	}
	unpacked, err := os.MkdirTemp(dir, restorePrefix)
	if err != nil {
		return a.Summary, err
	}
	defer os.RemoveAll(unpacked)
	if err := a.unpack(unpacked, filepath.Join(dir, config.EnvFile)); err != nil {
		return a.Summary, err
	}
	database, err := prepare(unpacked)
	if err != nil {
		return a.Summary, err
	}
	err = store.Load(ctx, database, store.Dump{Format: a.Format, Tables: a.Tables, Rows: a.rows}, func(tx *store.Tx) error {
		return tx.Set(ctx, loadedSetting, a.MadeAt.Format(time.RFC3339Nano))
	})
	if err != nil {
		return a.Summary, err
	}
	return a.Summary, moveUp(unpacked, dir)
}

const restorePrefix = ".office-restoring-"

func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		harmless := slices.Contains([]string{config.EnvFile, ".DS_Store", "lost+found"}, entry.Name())
		if !harmless && !strings.HasPrefix(entry.Name(), restorePrefix) && !isBackup(filepath.Join(dir, entry.Name())) {
			return store.Errorf(store.ErrConflict, "%s is not empty (it holds %s), and a restore never overwrites anything; name a new folder with --dir", dir, entry.Name())
		}
	}
	return err
}

// unpack takes the owner's own .env over the backup's, if they have put one there.
func (a *archive) unpack(dir, ownEnv string) error {
	if err := os.Mkdir(filepath.Join(dir, config.StateDir), 0o700); err != nil {
		return err
	}
	for _, f := range a.Files {
		path := filepath.Join(dir, filepath.FromSlash(f.Path))
		if err := a.read(folderPrefix+f.Path, func(content io.Reader) error { return create(path, f.Mode.Perm(), content) }); err != nil {
			return err
		}
	}
	own, err := os.ReadFile(ownEnv)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, config.EnvFile), own, 0o600)
}

func create(path string, mode fs.FileMode, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

// moveUp leaves office.yaml to the last, so that a folder which has it has all.
func moveUp(from, to string) error {
	move := func(name string) error { return os.Rename(filepath.Join(from, name), filepath.Join(to, name)) }
	entries, err := os.ReadDir(from)
	for i := 0; err == nil && i < len(entries); i++ {
		if name := entries[i].Name(); name != config.OfficeFile {
			err = move(name)
		}
	}
	if err != nil {
		return err
	}
	return move(config.OfficeFile)
}

// Settle makes records that [Restore] loaded fit to work on, once: it calls rebuild for
// what a backup leaves out, and then secure, with the time at which the backup was made.
// For any other records it does nothing.
func Settle(ctx context.Context, db *store.DB, rebuild func(context.Context) error, secure func(*store.Tx, store.Time) error) error {
	if loaded, err := db.Setting(ctx, loadedSetting); loaded == "" {
		return err
	}
	if err := rebuild(ctx); err != nil {
		return fmt.Errorf("finish the restore: %w", err)
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		loaded, err := tx.Setting(ctx, loadedSetting)
		if loaded == "" { // another node was first
			return err
		}
		made, err := time.Parse(time.RFC3339Nano, loaded)
		if err != nil {
			return err
		}
		return errors.Join(secure(tx, store.At(made)), tx.Set(ctx, loadedSetting, ""))
	})
}
