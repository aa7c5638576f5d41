package files

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/weirflow/weir/runtime/connection/link"
)

// An unfinished file is hidden, and its name shares no text with the final one.
const (
	temporaryPrefix = ".weir-"
	temporarySuffix = ".part"
)

func isTemporary(name string) bool {
	return strings.HasPrefix(name, temporaryPrefix) && strings.HasSuffix(name, temporarySuffix)
}

// disk is a store with real folders, where a file is visible while it is written.
type disk interface {
	store
	// create writes a new file, and its folders, and syncs it.
	create(c *link.Call, name string, upload Upload) error
}

// stager writes to a disk under a temporary name, then renames. It also clears
// what an earlier, killed attempt at the same file left behind.
type stager struct {
	mu        sync.Mutex
	folder    string // the last one written to, so that a run of files lists it once
	leftovers []string
}

func (s *stager) stage(c *link.Call, d disk, upload Upload) error {
	folder, base := path.Dir(upload.Name), sha256.Sum256([]byte(path.Base(upload.Name)))
	stem := fmt.Sprintf("%s%x-", temporaryPrefix, base[:8])
	temporary := path.Join(folder, stem+rand.Text()+temporarySuffix)
	err := d.create(c, temporary, upload)
	if err == nil {
		c.Progress()
		err = d.rename(c, temporary, upload.Name, upload.Overwrite)
	}
	if err != nil {
		_ = d.remove(c, temporary)
		s.remember("", nil) // if that failed too, the retry finds the file
		return err
	}
	// Only now, so that a rival writer who loses its file finds ours in place.
	for _, name := range s.leftoversIn(c, d, folder) {
		if strings.HasPrefix(name, stem) {
			_ = d.remove(c, path.Join(folder, name))
		}
	}
	return nil
}

func (s *stager) leftoversIn(c *link.Call, d disk, folder string) []string {
	s.mu.Lock()
	known, names := s.folder == folder, s.leftovers
	s.mu.Unlock()
	if known {
		return names
	}
	names = nil
	entries, _ := d.entries(c, folder) // a drop box may forbid listing
	for _, e := range entries {
		if isTemporary(e.Name) {
			names = append(names, e.Name)
		}
	}
	s.remember(folder, names)
	return names
}

func (s *stager) remember(folder string, names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folder, s.leftovers = folder, names
}

// statFunc describes a file, following symbolic links.
type statFunc func(name string) (fs.FileInfo, error)

// entriesOf keeps the files and folders of a listing, and links that lead to one.
func entriesOf(folder string, listing []fs.FileInfo, stat statFunc) []entry {
	entries := make([]entry, 0, len(listing))
	for _, info := range listing {
		name := info.Name()
		if info.Mode()&fs.ModeSymlink != 0 {
			if target, err := stat(path.Join(folder, name)); err == nil {
				info = target
			}
		}
		if info.IsDir() || info.Mode().IsRegular() {
			entries = append(entries, entry{Info{name, info.Size(), info.ModTime()}, info.IsDir()})
		}
	}
	return entries
}

// statFile keeps operations away from folders, and from pipes, which block.
func statFile(stat statFunc, name string) (fs.FileInfo, error) {
	info, err := stat(name)
	if err == nil && !info.Mode().IsRegular() {
		return nil, badName(path.Base(name), "a folder or a special file has that name")
	}
	return info, err
}

func requireVacant(stat statFunc, name string) error {
	_, err := stat(name)
	if err == nil {
		return fs.ErrExist
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func requireSize(written int64, upload Upload) error {
	if written != upload.Size {
		return fmt.Errorf("%d of its %d bytes arrived", written, upload.Size)
	}
	return nil
}
