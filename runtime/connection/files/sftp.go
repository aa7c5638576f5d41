package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"sync"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

const (
	maxSFTPSessions = 16
	// sftpRequests is how many writes of 32 KiB are in flight, so that distance does not set the pace.
	sftpRequests = 64
)

// SFTP returns the folder root on the server at address.
func SFTP(l *link.Link, address, root string, login func(address string) (*ssh.ClientConfig, error)) *Folder {
	dial := func(c *link.Call) (*sftpSession, error) {
		config, err := login(address)
		if err != nil {
			return nil, unusable(err)
		}
		return dialSFTP(c, address, config)
	}
	return &Folder{l, &sftpStore{root: path.Clean(root), pool: link.NewPool(maxSFTPSessions, dial)}}
}

// sftpSession serves one call at a time, because closing its socket is the only
// way to interrupt a request.
type sftpSession struct {
	*sftp.Client
	socket net.Conn
}

func dialSFTP(c *link.Call, address string, config *ssh.ClientConfig) (*sftpSession, error) {
	socket, err := new(net.Dialer).DialContext(c, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := &sftpSession{socket: socket}
	defer s.watch(c)()
	conn, channels, requests, err := ssh.NewClientConn(socket, address, config)
	if err == nil {
		s.Client, err = sftp.NewClient(ssh.NewClient(conn, channels, requests))
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// watch closes the session if the call ends before stop is called.
func (s *sftpSession) watch(c *link.Call) (stop func() bool) {
	return context.AfterFunc(c, func() { _ = s.Close() })
}

func (s *sftpSession) Ping(c *link.Call) error {
	defer s.watch(c)()
	_, err := s.Getwd()
	return err
}

func (s *sftpSession) Close() error {
	if err := s.socket.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

type sftpStore struct {
	root string
	pool *link.Pool[*sftpSession]
	stager
}

// take lends a session until release is called with the outcome of its use.
func (s *sftpStore) take(c *link.Call) (session *sftpSession, release func(error), err error) {
	if session, err = s.pool.Get(c); err != nil {
		return nil, nil, err
	}
	stop := session.watch(c)
	return session, func(err error) {
		answered := err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) ||
			errors.Is(err, fs.ErrPermission) || errors.As(err, new(*sftp.StatusError)) || errors.As(err, new(*value.Error))
		if stop() && answered {
			s.pool.Put(session)
		} else {
			s.pool.Discard(session)
		}
	}, nil
}

func (s *sftpStore) with(c *link.Call, do func(*sftpSession) error) error {
	session, release, err := s.take(c)
	if err != nil {
		return err
	}
	err = do(session)
	release(err)
	return err
}

func (s *sftpStore) write(c *link.Call, upload Upload) error { return s.stage(c, s, upload) }

func (s *sftpStore) create(c *link.Call, name string, upload Upload) error {
	name = path.Join(s.root, name)
	return s.with(c, func(session *sftpSession) error {
		if err := session.MkdirAll(path.Dir(name)); err != nil {
			return err
		}
		file, err := session.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC) // some servers refuse read-write
		if err != nil {
			return err
		}
		_, err = file.ReadFromWithConcurrency(moving{c, upload.Content}, sftpRequests)
		if _, canSync := session.HasExtension("fsync@openssh.com"); canSync && err == nil {
			err = file.Sync()
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		info, err := session.Stat(name)
		if err != nil {
			return err
		}
		return requireSize(info.Size(), upload)
	})
}

func (s *sftpStore) entries(c *link.Call, folder string) (entries []entry, err error) {
	folder = path.Join(s.root, folder)
	err = s.with(c, func(session *sftpSession) error {
		listing, err := session.ReadDir(folder)
		if errors.Is(err, fs.ErrNotExist) {
			if _, err := session.Stat(s.root); err != nil {
				return unusable(fmt.Errorf("the folder %s: %w", s.root, err))
			}
		}
		entries = entriesOf(folder, listing, session.Stat)
		return err
	})
	return entries, err
}

func (s *sftpStore) open(c *link.Call, name string) (io.ReadCloser, error) {
	session, release, err := s.take(c)
	if err != nil {
		return nil, err
	}
	name = path.Join(s.root, name)
	file, size, err := session.openSized(name)
	if err != nil {
		release(err)
		return nil, err
	}
	return &sftpFile{file, size, sync.OnceValue(func() error {
		err := file.Close()
		release(err)
		return err
	})}, nil
}

func (s *sftpSession) openSized(name string) (file *sftp.File, size int64, err error) {
	info, err := statFile(s.Stat, name)
	if err != nil {
		return nil, 0, err
	}
	file, err = s.Open(name)
	return file, info.Size(), err
}

// sftpFile counts its bytes, since a closed channel also reports io.EOF.
type sftpFile struct {
	file    *sftp.File
	missing int64
	close   func() error
}

func (f *sftpFile) Read(p []byte) (int, error) {
	n, err := f.file.Read(p)
	if f.missing -= int64(n); f.missing > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (f *sftpFile) Close() error { return f.close() }

func (s *sftpStore) rename(c *link.Call, from, to string, overwrite bool) error {
	from, to = path.Join(s.root, from), path.Join(s.root, to)
	return s.with(c, func(session *sftpSession) error {
		if _, err := statFile(session.Stat, from); err != nil {
			return err
		}
		if err := session.MkdirAll(path.Dir(to)); err != nil {
			return err
		}
		if overwrite {
			return session.replace(from, to)
		}
		// Some servers overwrite on a plain rename, and the rest do not say why they refuse.
		if err := requireVacant(session.Lstat, to); err != nil {
			return err
		}
		err := session.Rename(from, to)
		if err != nil && errors.Is(requireVacant(session.Lstat, to), fs.ErrExist) {
			return fs.ErrExist
		}
		return err
	})
}

func (s *sftpSession) replace(from, to string) error {
	if _, atomic := s.HasExtension("posix-rename@openssh.com"); atomic {
		return s.PosixRename(from, to)
	}
	if err := s.removeFile(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.Rename(from, to)
}

func (s *sftpSession) removeFile(name string) error {
	if _, err := statFile(s.Stat, name); err != nil {
		return err
	}
	return s.Remove(name)
}

func (s *sftpStore) remove(c *link.Call, name string) error {
	return s.with(c, func(session *sftpSession) error { return session.removeFile(path.Join(s.root, name)) })
}

func (s *sftpStore) Close() error { return s.pool.Close() }
