package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptrace"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minio/minio-go/v7"

	"github.com/weirflow/weir/runtime/connection/link"
)

// S3 returns the folder root in a bucket.
func S3(l *link.Link, bucket, root string, options func() (host string, _ *minio.Options, _ error)) *Folder {
	return &Folder{l, &s3Store{bucket: bucket, root: path.Clean("/" + root), options: options}}
}

type s3Store struct {
	bucket, root string
	options      func() (string, *minio.Options, error)

	mu     sync.Mutex
	client *minio.Client
	http   http.Client // only to close the client's idle sockets
}

func (s *s3Store) key(name string) string { return path.Join(s.root, name)[1:] }

func (s *s3Store) connect() (*minio.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	host, options, err := s.options()
	if err != nil {
		return nil, err
	}
	s.http.Transport = options.Transport
	s.client, err = minio.New(host, options)
	return s.client, err
}

// with makes requests, and says what their failure means.
func (s *s3Store) with(c *link.Call, do func(context.Context, *minio.Client) error) error {
	client, err := s.connect()
	if err != nil {
		return unusable(err)
	}
	var reached atomic.Bool
	err = do(httptrace.WithClientTrace(c, &httptrace.ClientTrace{
		GetConn:              func(string) { reached.Store(false) },
		GotConn:              func(httptrace.GotConnInfo) { reached.Store(true) },
		GotFirstResponseByte: c.Progress,
	}), client)

	reply, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !answered && !reached.Load() && (errors.As(err, new(net.Error)) || errors.Is(err, context.Canceled)):
		return link.Down(err)
	case !answered:
		return err
	case reply.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case reply.StatusCode == http.StatusPreconditionFailed:
		return fs.ErrExist
	}
	err = fmt.Errorf("%w (%d %s)", err, reply.StatusCode, reply.Code)
	if reply.StatusCode >= http.StatusBadGateway && reply.StatusCode <= http.StatusGatewayTimeout {
		return link.Down(err)
	}
	return err
}

// sent is told of bytes as they leave, in the way that the client has for it.
type sent struct{ call *link.Call }

func (s sent) Read(p []byte) (int, error) {
	s.call.Progress()
	return len(p), nil
}

func (s *s3Store) write(c *link.Call, upload Upload) error {
	// A checksum in a header, and no signed chunks: OCI has not always read those.
	options := minio.PutObjectOptions{SendContentMd5: true, DisableContentSha256: true, Progress: sent{c}}
	if !upload.Overwrite {
		options.SetMatchETagExcept("*")
	}
	return s.with(c, func(ctx context.Context, client *minio.Client) error {
		// The client would close a file that it is given.
		content := struct{ io.ReadSeeker }{upload.Content}
		_, err := client.PutObject(ctx, s.bucket, s.key(upload.Name), content, upload.Size, options)
		return err
	})
}

func (s *s3Store) entries(c *link.Call, folder string) (entries []entry, err error) {
	prefix := strings.TrimPrefix(s.key(folder)+"/", "/")
	err = s.with(c, func(ctx context.Context, client *minio.Client) error {
		for object := range client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
			if object.Err != nil {
				return object.Err
			}
			name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/")
			if name != "" {
				entries = append(entries, entry{Info{name, object.Size, object.LastModified}, isFolder})
			}
		}
		return ctx.Err() // the listing ends quietly when it is cancelled
	})
	return entries, err
}

func (s *s3Store) open(c *link.Call, name string) (body io.ReadCloser, err error) {
	err = s.with(c, func(ctx context.Context, client *minio.Client) error {
		body, _, _, err = minio.Core{Client: client}.GetObject(ctx, s.bucket, s.key(name), minio.GetObjectOptions{})
		return err
	})
	return body, err
}

// rename copies, then deletes. A copy that an interrupted attempt made is accepted.
func (s *s3Store) rename(c *link.Call, from, to string, overwrite bool) error {
	err := fs.ErrNotExist
	if !overwrite {
		err = s.copied(c, from, to)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = s.with(c, func(ctx context.Context, client *minio.Client) error {
			_, err := client.CopyObject(ctx,
				minio.CopyDestOptions{Bucket: s.bucket, Object: s.key(to)},
				minio.CopySrcOptions{Bucket: s.bucket, Object: s.key(from)})
			return err
		})
	}
	if err != nil {
		return err
	}
	return s.remove(c, from)
}

func (s *s3Store) copied(c *link.Call, from, to string) error {
	source, err := s.open(c, from)
	if err != nil {
		return err
	}
	defer source.Close()
	return holds(c, s, to, source)
}

func (s *s3Store) remove(c *link.Call, name string) error {
	return s.with(c, func(ctx context.Context, client *minio.Client) error {
		return client.RemoveObject(ctx, s.bucket, s.key(name), minio.RemoveObjectOptions{})
	})
}

func (s *s3Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		s.http.CloseIdleConnections()
	}
	return nil
}
