package notify

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

var unsafeInNames = regexp.MustCompile(`^[.-]+|[^\pL\pN_.-]+`)

// safeName makes text fit to be a file's name.
func safeName(text string) string { return unsafeInNames.ReplaceAllString(text, "_") }

func stamp(t time.Time) string { return t.UTC().Format("20060102150405") }

// createIn makes a new, empty file that outlasts a crash, and returns its path.
// dir may be relative to the site. A name that is taken gets a number.
func createIn(site, dir, name string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(site, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := makeDir(dir); err != nil {
		return "", err
	}
	extension := filepath.Ext(name)
	stem := filepath.Join(dir, strings.TrimSuffix(name, extension))
	for n, path := 2, stem+extension; ; n, path = n+1, stem+"-"+strconv.Itoa(n)+extension {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return path, errors.Join(file.Close(), syncDir(dir))
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// makeDir is os.MkdirAll, made durable.
func makeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // it cannot sync a folder, and need not
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
