// Package sqlitefile has what all users of SQLite files need. It registers the driver "sqlite".
package sqlitefile

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// URL is the driver's name for a file.
func URL(absolute, options string) string {
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options}
	return name.String()
}

// CreatePrivate makes a database that only its owner can read, unless it exists.
// SQLite would let everyone read a new one.
func CreatePrivate(path string) error {
	// Closing a file that exists would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// IsBusy reports whether err is from a lock that another connection holds.
func IsBusy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == codes.SQLITE_BUSY
}
