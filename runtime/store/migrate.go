package store

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema says that a later version of weir has changed the store.
var ErrNewerSchema = errors.New("a newer weir has upgraded this store")

// Migrate applies the missing migrations, all or none.
func (s *Store) Migrate(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("opening the store: %w", err)
	}
	return nil
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	var known []string
	for _, file := range files {
		known = append(known, strings.TrimSuffix(file.Name(), ".sql"))
	}
	// Shorter names first puts a feature's 9 before its 10.
	slices.SortFunc(known, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })

	return s.Write(ctx, func(tx *Tx) error {
		s.migrating.Store(true)
		defer s.migrating.Store(false)
		applied, err := tx.lockSchema(ctx)
		if err != nil {
			return err
		}
		for _, name := range applied {
			if !slices.Contains(known, name) {
				return fmt.Errorf("%w (migration %s): run that version, or restore a backup from before the upgrade", ErrNewerSchema, name)
			}
		}
		for _, name := range known {
			if slices.Contains(applied, name) {
				continue
			}
			if err := tx.runMigration(ctx, name); err != nil {
				return fmt.Errorf("migration %s: %w", name, err)
			}
		}
		return nil
	})
}

// lockSchema waits for any other process's migration, and lists those applied.
func (tx *Tx) lockSchema(ctx context.Context) ([]string, error) {
	if _, err := tx.Exec(ctx, tx.dialect.lockSchema); err != nil {
		return nil, err
	}
	if _, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS weir_migrations (name TEXT PRIMARY KEY, applied BIGINT NOT NULL)`); err != nil {
		return nil, err
	}
	return List(ctx, tx, `SELECT name FROM weir_migrations`, nil, Itself[string])
}

func (tx *Tx) runMigration(ctx context.Context, name string) error {
	script, err := migrations.ReadFile("migrations/" + name + ".sql")
	if err != nil {
		return err
	}
	if _, err := tx.db.ExecContext(ctx, tx.dialect.schema.Replace(string(script))); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO weir_migrations (name, applied) VALUES (?, {now})`, name)
	return err
}
