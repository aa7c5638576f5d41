package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// OpenReadOnly is Open for one who only looks: the database itself refuses every
// write. It fails with ErrNotFound for a store that nothing has used yet.
func OpenReadOnly(ctx context.Context, address, dataDir string) (s *Store, err error) {
	if address == "" {
		s, err = openFileReadOnly(dataDir)
	} else {
		s, err = openPostgres(address, postgresSession+"; SET default_transaction_read_only = on")
	}
	if err != nil {
		return nil, err
	}
	switch used, err := s.Get(ctx, s.dialect.hasSchema, nil, new(int)); {
	case err != nil:
		return nil, errors.Join(fmt.Errorf("opening the store: %w", err), s.Close())
	case !used:
		return nil, errors.Join(ErrNotFound, s.Close())
	}
	return s, nil
}

func openFileReadOnly(dataDir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dataDir, FileName))
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	db, err := sql.Open("sqlite", fileURL(path, "mode=ro"))
	if err != nil {
		return nil, err
	}
	return newStore(sqliteDialect, db, db), nil
}
