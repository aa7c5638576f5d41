package connection

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection/files"
)

// S3Kind is connection "s3".
var S3Kind = &block.Kind{
	Keyword: "connection", Variant: "s3", Secrets: true,
	Help: "A bucket behind the S3 API, such as OCI Object Storage, Amazon S3 or MinIO.",
	Example: `connection "s3" "extracts" {
  endpoint   = "https://mytenancy.compat.objectstorage.us-ashburn-1.oraclecloud.com"
  region     = "us-ashburn-1"
  bucket     = "Extracts"
  access_key = var.access_key
  secret_key = var.secret_key
}`,
	New: func() any { return new(S3) },
}

// S3 is a bucket, or a part of one.
type S3 struct {
	block.Decl
	Endpoint  string `weir:"endpoint,required" help:"The service's URL, without the bucket."`
	Region    string `weir:"region,required" help:"The region that requests are signed for. On OCI it is the bucket's own, such as us-ashburn-1."`
	Bucket    string `weir:"bucket,required" help:"The bucket, which must exist."`
	Root      string `weir:"path" help:"The folder in the bucket, by default its top."`
	AccessKey string `weir:"access_key,required" help:"The id of the key. On OCI, that of a Customer Secret Key."`
	SecretKey string `weir:"secret_key,required" help:"The secret of the key."`
	TLS       `weir:",inline"`
	Limits    `weir:",inline"`

	opened lazy[*files.Folder]
}

// Check implements block.Checker.
func (s *S3) Check(p block.Problems) {
	s.Limits.check(p)
	s.TLS.check(p)
	if _, err := s.endpoint(); s.Endpoint != "" && err != nil {
		p.Errorf("endpoint", "Invalid endpoint", "Write https:// or http:// and a host, with no user, bucket or path.")
	}
	if err := s3utils.CheckValidBucketName(s.Bucket); s.Bucket != "" && err != nil {
		p.Errorf("bucket", "Invalid bucket name", "%v.", err)
	}
}

func (s *S3) endpoint() (*url.URL, error) {
	u, err := url.Parse(s.Endpoint)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" ||
		u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return nil, errors.New("the endpoint is not the URL of a host")
	}
	return u, nil
}

func (s *S3) folder() *files.Folder {
	return s.opened.get(func() *files.Folder {
		return files.S3(s.link(&s.Decl, s.SecretKey, s.AccessKey), s.Bucket, s.Root, s.options)
	})
}

func (s *S3) options() (host string, options *minio.Options, err error) {
	endpoint, err := s.endpoint()
	if err != nil {
		return "", nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return "", nil, err
	}
	transport.ResponseHeaderTimeout = 0 // the connection's own timeout rules
	if transport.TLSClientConfig, err = s.TLS.config(s.Decl.Dir); err != nil {
		return "", nil, err
	}
	return endpoint.Host, &minio.Options{
		Creds:        credentials.NewStaticV4(s.AccessKey, s.SecretKey, ""),
		Secure:       secure,
		Transport:    transport,
		Region:       s.Region,
		BucketLookup: minio.BucketLookupPath, // OCI has no host name for most buckets
		MaxRetries:   1,                      // one attempt: retrying is the error policy's
	}, nil
}

// Put implements Files.
func (s *S3) Put(ctx context.Context, upload files.Upload) error {
	return s.folder().Put(ctx, upload)
}

// List implements Files.
func (s *S3) List(ctx context.Context, glob string) ([]files.Info, error) {
	return s.folder().List(ctx, glob)
}

// Open implements Files.
func (s *S3) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.folder().Open(ctx, name)
}

// Rename implements Files.
func (s *S3) Rename(ctx context.Context, from, to string, overwrite bool) error {
	return s.folder().Rename(ctx, from, to, overwrite)
}

// Remove implements Files.
func (s *S3) Remove(ctx context.Context, name string) error { return s.folder().Remove(ctx, name) }

// Close implements io.Closer.
func (s *S3) Close() error { return s.folder().Close() }
