package connection

import (
	"context"
	"io"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection/files"
)

// DirKind is connection "dir".
var DirKind = &block.Kind{
	Keyword: "connection", Variant: "dir", Secrets: true,
	Help: "A folder on this machine, or one mounted on it. No file name, and no symbolic link, leads out of it.",
	Example: `connection "dir" "outbox" {
  path = "files/out"
}`,
	New: func() any { return new(Dir) },
}

// Dir is a local folder.
type Dir struct {
	block.Decl
	Root   string `weir:"path,required" help:"The folder, absolute or relative to the site. It is made when the first file is written."`
	Limits `weir:",inline"`

	opened lazy[*files.Folder]
}

// Check implements block.Checker.
func (d *Dir) Check(p block.Problems) { d.Limits.check(p) }

func (d *Dir) folder() *files.Folder {
	return d.opened.get(func() *files.Folder {
		return files.Local(d.link(&d.Decl), inSite(d.Decl.Dir, d.Root))
	})
}

// Put implements Files.
func (d *Dir) Put(ctx context.Context, upload files.Upload) error {
	return d.folder().Put(ctx, upload)
}

// List implements Files.
func (d *Dir) List(ctx context.Context, glob string) ([]files.Info, error) {
	return d.folder().List(ctx, glob)
}

// Open implements Files.
func (d *Dir) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return d.folder().Open(ctx, name)
}

// Rename implements Files.
func (d *Dir) Rename(ctx context.Context, from, to string, overwrite bool) error {
	return d.folder().Rename(ctx, from, to, overwrite)
}

// Remove implements Files.
func (d *Dir) Remove(ctx context.Context, name string) error { return d.folder().Remove(ctx, name) }

// Close implements io.Closer.
func (d *Dir) Close() error { return d.folder().Close() }
