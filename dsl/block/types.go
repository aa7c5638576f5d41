package block

import "io/fs"

// Size is a number of bytes, written as a number or as text such as "16MB".
type Size int64

// File is a file of the site or of a bundle.
type File struct {
	FS   fs.FS
	Path string // within FS
	Name string // as diagnostics show it
	// Disk is the path on this machine, or "" for a file built into weir.
	Disk string
}

// IsSet reports whether the attribute was written.
func (f File) IsSet() bool { return f.FS != nil }

// Read returns the file's contents.
func (f File) Read() ([]byte, error) { return fs.ReadFile(f.FS, f.Path) }

// Setting is one attribute of a decoded block.
type Setting struct {
	Name string
}
