// Package files delivers, lists and reads files by one set of rules, on a local
// disk, an SFTP server or an S3 bucket. connection.Files states the rules.
package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// Codes of the business errors about files.
const (
	BadName  = "bad_file_name"
	Exists   = "file_exists"
	NotFound = "file_not_found"
)

// Upload is a file to deliver.
type Upload struct {
	Name      string
	Content   io.ReadSeeker // read from its start, perhaps more than once
	Size      int64         // of all of Content
	Overwrite bool          // replace a different file of that name
}

// Info describes a file.
type Info struct {
	Name     string // relative to the connection's folder
	Size     int64
	Modified time.Time
}

type entry struct {
	Info     // Name is the last part only
	isFolder bool
}

// store is a place for files. Names have been checked. It reports fs.ErrNotExist
// for a missing file, and fs.ErrExist for one that it was not told to replace.
type store interface {
	// write stores all of a file or none of it.
	write(c *link.Call, upload Upload) error
	entries(c *link.Call, folder string) ([]entry, error)
	open(c *link.Call, name string) (io.ReadCloser, error)
	rename(c *link.Call, from, to string, overwrite bool) error
	remove(c *link.Call, name string) error
	io.Closer
}

// Folder is the files of one connection.
type Folder struct {
	link  *link.Link
	store store
}

// Close releases the folder's sessions.
func (f *Folder) Close() error { return f.store.Close() }

func (f *Folder) begin(ctx context.Context, names ...string) (*link.Call, error) {
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}
	return f.link.Begin(ctx)
}

// Put delivers a file.
func (f *Folder) Put(ctx context.Context, upload Upload) error {
	c, err := f.begin(ctx, upload.Name)
	if err != nil {
		return err
	}
	defer c.End()
	err = f.put(c, upload)
	if errors.Is(err, fs.ErrExist) {
		return c.Errorf(value.Business, Exists, "a different file named %q is already there", upload.Name)
	}
	return c.Fail(fmt.Sprintf("write %q", upload.Name), err)
}

func (f *Folder) put(c *link.Call, upload Upload) error {
	size, err := upload.Content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size != upload.Size {
		return fmt.Errorf("its content has %d bytes, not the %d expected", size, upload.Size)
	}
	if !upload.Overwrite {
		if err := f.compare(c, upload); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if _, err := upload.Content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	err = f.store.write(c, upload)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		// Another writer came first.
		if found := f.compare(c, upload); found == nil || !upload.Overwrite {
			return found
		}
	}
	return err
}

func (f *Folder) compare(c *link.Call, upload Upload) error {
	if _, err := upload.Content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return holds(c, f.store, upload.Name, upload.Content)
}

// holds returns nil if the file has exactly this content, and fs.ErrExist if it has other.
func holds(c *link.Call, s store, name string, content io.Reader) error {
	file, err := s.open(c, name)
	if err != nil {
		return err
	}
	defer file.Close()
	ours, theirs := sha256.New(), sha256.New()
	size, err := io.Copy(ours, moving{c, content})
	if err != nil {
		return err
	}
	if _, err := io.Copy(theirs, moving{c, io.LimitReader(file, size+1)}); err != nil {
		return err
	}
	if !bytes.Equal(ours.Sum(nil), theirs.Sum(nil)) {
		return fs.ErrExist
	}
	return nil
}

// moving is a reader whose every read counts as a call's progress.
type moving struct {
	call *link.Call
	from io.Reader
}

func (m moving) Read(p []byte) (int, error) {
	if err := m.call.Err(); err != nil {
		return 0, err
	}
	m.call.Progress()
	return m.from.Read(p)
}

// List returns the files that match a glob.
func (f *Folder) List(ctx context.Context, glob string) ([]Info, error) {
	if err := CheckGlob(glob); err != nil {
		return nil, err
	}
	c, err := f.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer c.End()
	found, err := f.walk(c, ".", glob)
	slices.SortFunc(found, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	return found, c.Fail(fmt.Sprintf("list %q", glob), err)
}

func (f *Folder) walk(c *link.Call, folder, glob string) (found []Info, err error) {
	pattern, rest, deeper := strings.Cut(glob, "/")
	if deeper && !strings.ContainsAny(pattern, `*?[\`) {
		return f.walk(c, path.Join(folder, pattern), rest)
	}
	c.Progress()
	entries, err := f.store.entries(c, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if e.isFolder != deeper || !matches(pattern, e.Name) {
			continue
		}
		e.Name = path.Join(folder, e.Name)
		if !deeper {
			found = append(found, e.Info)
			continue
		}
		below, err := f.walk(c, e.Name, rest)
		if err != nil {
			return nil, err
		}
		found = append(found, below...)
	}
	return found, err
}

// Open streams a file.
func (f *Folder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	c, err := f.begin(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := f.store.open(c, name)
	if err != nil {
		defer c.End()
		return nil, failOn(c, "read", name, err)
	}
	c.Pause()
	return &download{c, name, file}, nil
}

// download runs the clock only while it waits for bytes, so a slow reader is no timeout.
type download struct {
	call *link.Call
	name string
	file io.ReadCloser
}

func (d *download) Read(p []byte) (int, error) {
	n, err := moving{d.call, d.file}.Read(p)
	d.call.Pause()
	if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection, not the file's end
		return n, err
	}
	return n, d.call.Fail(fmt.Sprintf("read %q", d.name), err)
}

func (d *download) Close() error {
	defer d.call.End()
	d.call.Progress()
	return d.call.Fail(fmt.Sprintf("close %q", d.name), d.file.Close())
}

// Rename moves a file.
func (f *Folder) Rename(ctx context.Context, from, to string, overwrite bool) error {
	if from == to {
		return badName(to, "a file cannot be renamed to its own name")
	}
	c, err := f.begin(ctx, from, to)
	if err != nil {
		return err
	}
	defer c.End()
	err = f.store.rename(c, from, to, overwrite)
	if errors.Is(err, fs.ErrExist) {
		return c.Errorf(value.Business, Exists, "cannot rename %q: a file named %q is already there", from, to)
	}
	return failOn(c, "rename", from, err)
}

// Remove deletes a file.
func (f *Folder) Remove(ctx context.Context, name string) error {
	c, err := f.begin(ctx, name)
	if err != nil {
		return err
	}
	defer c.End()
	if err := f.store.remove(c, name); !errors.Is(err, fs.ErrNotExist) {
		return failOn(c, "remove", name, err)
	}
	return nil
}

func failOn(c *link.Call, verb, name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return c.Errorf(value.Business, NotFound, "there is no file named %q", name)
	}
	return c.Fail(fmt.Sprintf("%s %q", verb, name), err)
}

// unusable marks a failure to set up as Down, and hides its kind: a missing key
// file or root folder must never read as a missing data file.
func unusable(err error) error { return link.Down(errors.New(err.Error())) }
