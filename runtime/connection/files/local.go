package files

import (
	"errors"
	"io"
	"os"
	"path"
	"runtime"
	"sync"

	"github.com/weirflow/weir/runtime/connection/link"
)

// Local returns the folder at a path on this machine.
func Local(l *link.Link, root string) *Folder { return &Folder{l, &local{root: root}} }

// local opens its root for each call, so it follows a folder that is mounted anew.
type local struct {
	root string
	stager
}

// renaming makes looking for a file and taking its name one step. The calls that
// do so in the kernel are missing from network file systems.
var renaming sync.Mutex

func (l *local) write(c *link.Call, upload Upload) error { return l.stage(c, l, upload) }

func (l *local) within(do func(*os.Root) error) error {
	root, err := os.OpenRoot(l.root)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

func (l *local) create(c *link.Call, name string, upload Upload) error {
	if err := os.MkdirAll(l.root, 0o777); err != nil {
		return unusable(err)
	}
	return l.within(func(root *os.Root) error {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		written, err := io.Copy(file, moving{c, upload.Content})
		if err == nil {
			err = errors.Join(requireSize(written, upload), file.Sync())
		}
		return errors.Join(err, file.Close())
	})
}

func (l *local) entries(_ *link.Call, folder string) ([]entry, error) {
	root, err := os.OpenRoot(l.root)
	if err != nil {
		return nil, unusable(err)
	}
	defer root.Close()
	dir, err := root.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	listing, err := dir.Readdir(0)
	if err != nil {
		return nil, err
	}
	return entriesOf(folder, listing, root.Stat), nil
}

func (l *local) open(_ *link.Call, name string) (file io.ReadCloser, err error) {
	err = l.within(func(root *os.Root) error {
		if _, err := statFile(root.Stat, name); err != nil {
			return err
		}
		file, err = root.Open(name)
		return err
	})
	return file, err
}

func (l *local) rename(_ *link.Call, from, to string, overwrite bool) error {
	return l.within(func(root *os.Root) error {
		if _, err := statFile(root.Stat, from); err != nil {
			return err
		}
		if err := root.MkdirAll(path.Dir(to), 0o777); err != nil {
			return err
		}
		if err := takeName(root, from, to, overwrite); err != nil {
			return err
		}
		return syncFolders(root, to)
	})
}

func takeName(root *os.Root, from, to string, overwrite bool) error {
	renaming.Lock()
	defer renaming.Unlock()
	if !overwrite {
		if err := requireVacant(root.Lstat, to); err != nil {
			return err
		}
	}
	return root.Rename(from, to)
}

// syncFolders makes a name durable, with any folders that were made for it.
func syncFolders(root *os.Root, name string) error {
	if runtime.GOOS == "windows" { // it cannot sync a folder, and journals renames
		return nil
	}
	for name != "." {
		name = path.Dir(name)
		dir, err := root.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (l *local) remove(_ *link.Call, name string) error {
	return l.within(func(root *os.Root) error {
		if _, err := statFile(root.Stat, name); err != nil {
			return err
		}
		return root.Remove(name)
	})
}

func (l *local) Close() error { return nil }
