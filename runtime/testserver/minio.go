package testserver

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// MinIOServer is an S3 server. Like OCI, it refuses requests signed for another region.
type MinIOServer struct {
	Endpoint, Region, AccessKey, SecretKey string
	// Client reaches the server directly.
	Client *minio.Client

	buckets atomic.Int64
}

// MinIO starts a server for this test alone.
func MinIO(t testing.TB) *MinIOServer {
	t.Helper()
	return Private(t, startMinIO)
}

// SharedMinIO returns the one server of this test process. Tests keep apart with Bucket.
var SharedMinIO = Shared(startMinIO)

func startMinIO(host *Host) (*MinIOServer, error) {
	program, err := Program("minio", "minio-server")
	if err != nil {
		return nil, err
	}
	addr := Addr(FreePort())
	s := &MinIOServer{Endpoint: "http://" + addr, Region: "us-ashburn-1", AccessKey: "test-access", SecretKey: "test-secret"}
	s.Client, err = minio.New(addr, &minio.Options{
		Creds: credentials.NewStaticV4(s.AccessKey, s.SecretKey, ""), Region: s.Region, MaxRetries: 1,
	})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, "server", "--quiet", "--address", addr, filepath.Join(host.Dir, "data"))
	cmd.Env = []string{
		"HOME=" + host.Dir, "MINIO_ROOT_USER=" + s.AccessKey, "MINIO_ROOT_PASSWORD=" + s.SecretKey,
		"MINIO_SITE_REGION=" + s.Region, "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off",
	}
	process, err := host.Run(cmd)
	if err != nil {
		return nil, err
	}
	return s, process.Await(func() error {
		_, err := s.Client.ListBuckets(context.Background())
		return err
	})
}

// Bucket creates an empty bucket and returns its name.
func (s *MinIOServer) Bucket(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.buckets.Add(1))
	must(t, s.Client.MakeBucket(t.Context(), name, minio.MakeBucketOptions{Region: s.Region}))
	return name
}
