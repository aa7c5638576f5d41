package sqlite

import (
	"database/sql"
	"fmt"
	"path/filepath"

	"github.com/weirflow/weir/runtime/internal/sqlitefile"
)

const (
	applicationID = 0x77656971 // "weiq"
	schemaVersion = 1
)

// Entries are apart from messages, so that holding one does not rewrite its body.
var schema = []string{
	`CREATE TABLE queues (name TEXT PRIMARY KEY, shared INTEGER NOT NULL) WITHOUT ROWID`,
	`CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, properties BLOB NOT NULL, body BLOB)`,
	`CREATE TABLE entries (
		queue TEXT NOT NULL, id INTEGER NOT NULL, size INTEGER NOT NULL,
		holder INTEGER, redelivered INTEGER NOT NULL DEFAULT 0,
		PRIMARY KEY (queue, id)) WITHOUT ROWID`,
	`CREATE TABLE holders (
		id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, lock TEXT NOT NULL, browsing INTEGER NOT NULL)`,
	`CREATE TABLE notes (id INTEGER PRIMARY KEY, queue TEXT NOT NULL, holder INTEGER, note BLOB NOT NULL)`,
	fmt.Sprint(`PRAGMA application_id = `, applicationID),
	fmt.Sprint(`PRAGMA user_version = `, schemaVersion),
}

func openDatabase(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := sqlitefile.CreatePrivate(path); err != nil {
		return nil, err
	}
	return openFile(path, "rw")
}

func openFile(absolute, mode string) (*sql.DB, error) {
	return sql.Open("sqlite", sqlitefile.URL(absolute, "_pragma=busy_timeout(10000)&mode="+mode))
}

// writerSetup prepares the one connection that writes.
const writerSetup = `
	PRAGMA page_size = 16384;
	PRAGMA journal_mode = WAL;
	PRAGMA synchronous = FULL;
	PRAGMA fullfsync = ON;
	PRAGMA journal_size_limit = 67108864;
	PRAGMA cache_size = -8192;
	PRAGMA temp_store = MEMORY;
	PRAGMA busy_timeout = 0`

func migrate(tx *tx) error {
	switch id, version := tx.number(`PRAGMA application_id`), tx.number(`PRAGMA user_version`); {
	case id == 0 && tx.number(`SELECT count(*) FROM sqlite_schema`) == 0:
		for _, statement := range schema {
			tx.exec(statement)
		}
	case id != applicationID:
		return fmt.Errorf("it is a database of another kind")
	case version != schemaVersion:
		return fmt.Errorf("it has schema version %d, and this weir knows version %d: use the weir that wrote it", version, schemaVersion)
	}
	return nil
}
