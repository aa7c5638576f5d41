package block

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// File is a file or folder of the site or of a bundle.
type File struct {
	FS   fs.FS
	Path string // within FS
	Name string // as diagnostics show it
	// Disk is the path on this machine, or "" for a file built into weir.
	Disk string
}

// OnDisk returns the file at a path of this machine, to be shown as name.
func OnDisk(diskPath, name string) (File, error) {
	absolute, err := filepath.Abs(diskPath)
	if err != nil {
		return File{}, err
	}
	// Rooted at the volume, since a bundle may lie beside the site.
	root := filepath.VolumeName(absolute) + string(filepath.Separator)
	inside := path.Clean(filepath.ToSlash(strings.TrimPrefix(absolute, root)))
	return File{FS: os.DirFS(root), Path: inside, Name: name, Disk: absolute}, nil
}

// IsSet reports whether the attribute was written.
func (f File) IsSet() bool { return f.FS != nil }

// Read returns the file's contents.
func (f File) Read() ([]byte, error) {
	data, err := fs.ReadFile(f.FS, f.Path)
	return data, f.rename(err)
}

// List returns a folder's entries, by name.
func (f File) List() ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, f.Path)
	return entries, f.rename(err)
}

func (f File) rename(err error) error {
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // fs returns it bare
		return &fs.PathError{Op: "reading", Path: f.Name, Err: failure.Err}
	}
	return err
}

// Join returns the file at a path relative to this folder.
func (f File) Join(relative string) File {
	if f.Disk != "" && filepath.IsAbs(relative) {
		file, _ := OnDisk(relative, relative) // fails only for a relative path
		return file
	}
	joined := File{FS: f.FS, Path: path.Join(f.Path, relative), Name: path.Join(f.Name, relative)}
	if f.Disk != "" {
		joined.Disk = filepath.Join(f.Disk, relative)
	}
	return joined
}
