package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/runtime/broker"
)

type surveyor struct {
	*sql.DB
	path string
}

// Survey opens the queues in the file at path for reading. It need not exist.
func Survey(path string) (broker.Surveyor, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := openFile(path, "ro")
	return surveyor{db, path}, err
}

// Survey implements broker.Surveyor. It counts what is being processed too, since
// only a writer can tell whether the process that holds it is alive.
func (s surveyor) Survey(ctx context.Context, q broker.Queue) (depth int, err error) {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return 0, noQueue(q.Name)
	}
	err = s.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM entries WHERE queue = name) FROM queues WHERE name = ?`, q.Name).Scan(&depth)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, noQueue(q.Name)
	}
	return depth, err
}
