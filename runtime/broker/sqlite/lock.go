package sqlite

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// lockDir is a folder of empty files whose locks end with their process.
type lockDir string

func newLockDir(path string) (lockDir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return lockDir(path), os.MkdirAll(path, 0o700)
}

func (d lockDir) path(name string) string { return filepath.Join(string(d), filepath.Base(name)) }

func (d lockDir) open(name string) (*os.File, error) {
	return os.OpenFile(d.path(name), os.O_CREATE|os.O_RDWR, 0o600)
}

// acquire makes a new file and locks it.
func (d lockDir) acquire() (*os.File, error) {
	file, err := d.open(rand.Text())
	if err != nil {
		return nil, err
	}
	if _, err := tryLock(file); err != nil { // nobody else knows its name yet
		discardLock(file)
		return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return file, nil
}

// abandoned reports whether a lock's owner is surely gone, and if so removes the file.
func (d lockDir) abandoned(name string) bool {
	file, err := os.Open(d.path(name))
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if locked, _ := tryLock(file); locked {
		discardLock(file)
		return true
	}
	_ = file.Close()
	return false
}

func discardLock(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name()) // a file that nobody locks means the same as none
}
