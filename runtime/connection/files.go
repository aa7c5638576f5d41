package connection

import (
	"context"
	"io"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/files"
)

// Files is a connection that holds files: dir, sftp or s3. Names are relative
// to its folder, with / between their parts, and cannot leave it.
type Files interface {
	value.Ref
	io.Closer
	// Put delivers a file, which appears under its name only when whole. Putting
	// the same content again does nothing. Other content is the business error
	// file_exists, unless the upload says Overwrite.
	Put(ctx context.Context, upload files.Upload) error
	// List returns the files that match a glob, sorted by name. As in a shell, a
	// wildcard matches neither a / nor a leading dot.
	List(ctx context.Context, glob string) ([]files.Info, error)
	// Open streams a file for as long as ctx lasts. A missing one is the business
	// error file_not_found.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Rename moves a file, making folders as needed. A name that is taken is
	// file_exists, unless overwrite is set.
	Rename(ctx context.Context, from, to string, overwrite bool) error
	// Remove deletes a file. One that is already gone is no error.
	Remove(ctx context.Context, name string) error
}
