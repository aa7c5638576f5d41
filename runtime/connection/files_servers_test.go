//go:build servers

package connection

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func newSFTP(t *testing.T) *SFTP {
	server := testserver.SharedSSHD(t)
	c := &SFTP{
		Decl: underTest, Host: "127.0.0.1", Port: server.Port, Root: server.Folder(t),
		Username: server.Username, PrivateKey: server.PrivateKey, HostKey: server.HostKey,
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestSFTP(t *testing.T) { testFiles(t, func(t *testing.T) Files { return newSFTP(t) }) }

func TestSFTPChecksHostKeys(t *testing.T) {
	c := newSFTP(t)
	genuine := c.HostKey
	c.HostKey = someHostKey
	wantError(t, c.Remove(t.Context(), "a"), value.Technical, link.Unreachable, "is not in host_key")

	c.KnownHostsFile = filepath.Join(t.TempDir(), "known_hosts")
	wantError(t, c.Remove(t.Context(), "a"), value.Technical, link.Unreachable, "no such file")
	knowing := func(host, key string) error {
		noError(t, os.WriteFile(c.KnownHostsFile, fmt.Appendf(nil, "[%s]:%d %s\n", host, c.Port, key), 0o600))
		return c.Remove(t.Context(), "a")
	}
	wantError(t, knowing("other.example", genuine), value.Technical, link.Unreachable, "has no host key")
	wantError(t, knowing(c.Host, someHostKey), value.Technical, link.Unreachable, "key mismatch")
	noError(t, knowing(c.Host, genuine))
}

// A link that breaks in the middle of a file is an error, never the file's end.
func TestSFTPRecoversFromABrokenLink(t *testing.T) {
	for code, stall := range map[string]bool{link.Failed: false, link.Timeout: true} {
		c := newSFTP(t)
		target, broke := testserver.Addr(c.Port), new(atomic.Bool)
		c.Timeout = 6 * time.Second // the login and the upload must fit within it too
		c.Port = serve(t, func(client net.Conn) {
			server, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			defer server.Close()
			go func() { _, _ = io.Copy(server, client) }()
			if broke.Swap(true) {
				_, _ = io.Copy(client, server)
			} else if _, _ = io.CopyN(client, server, halfSize); stall {
				<-t.Context().Done()
			}
		})
		content := strings.Repeat("x", 2*halfSize)
		noError(t, c.Put(t.Context(), upload("a", content)))
		file, err := c.Open(t.Context(), "a")
		noError(t, err)
		_, err = io.ReadAll(file)
		wantError(t, err, value.Technical, code, `cannot read "a"`)
		_ = file.Close()
		wantContent(t, c, "a", content)
	}
}

// sshd checks passwords only as root, and only the system's, so this server is Go's.
func TestSFTPPassword(t *testing.T) {
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	noError(t, err)
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if string(password) != "hunter2" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(key)
	port := serve(t, func(conn net.Conn) {
		_, channels, _, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		channel, requests, _ := (<-channels).Accept()
		_ = (<-requests).Reply(true, nil)
		_ = sftp.NewRequestServer(channel, sftp.InMemHandler()).Serve()
	})
	c := &SFTP{Decl: underTest, Host: "127.0.0.1", Port: port, Username: "me", Password: "wrong", HostKey: string(ssh.MarshalAuthorizedKey(key.PublicKey()))}
	defer c.Close()
	wantError(t, c.Remove(t.Context(), "a"), value.Technical, link.Unreachable, "unable to authenticate")
	c.Password = "hunter2"
	noError(t, c.Remove(t.Context(), "a"))
}

func newS3(t *testing.T) *S3 {
	server := testserver.SharedMinIO(t)
	return &S3{
		Decl: underTest, Endpoint: server.Endpoint, Region: server.Region, Bucket: server.Bucket(t),
		AccessKey: server.AccessKey, SecretKey: server.SecretKey,
	}
}

func TestS3(t *testing.T) {
	testFiles(t, func(t *testing.T) Files {
		c := newS3(t)
		c.Root = "/some/folder/"
		return c
	})
}

func TestS3Mistakes(t *testing.T) {
	c := newS3(t)
	noError(t, c.Put(t.Context(), upload("a", "A")))
	wantNames(t, c, "*", "a")

	c = newS3(t)
	c.Bucket = "missing"
	_, err := c.Open(t.Context(), "a")
	wantError(t, err, value.Technical, link.Failed, "NoSuchBucket")

	c = newS3(t)
	c.SecretKey = "wrong"
	wantError(t, c.Put(t.Context(), upload("a", "A")), value.Technical, link.Failed, "403")
}

func TestS3WithClientCertificateFindsAGatewayDown(t *testing.T) {
	certs, err := testserver.NewCertificates(t.TempDir())
	noError(t, err)
	pair, err1 := tls.LoadX509KeyPair(certs.CertFile, certs.KeyFile)
	ca, err2 := os.ReadFile(certs.CAFile)
	noError(t, errors.Join(err1, err2))
	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	gateway.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	gateway.TLS.ClientCAs.AppendCertsFromPEM(ca)
	gateway.StartTLS()
	defer gateway.Close()

	c := &S3{
		Decl: underTest, Endpoint: gateway.URL, Region: "here", Bucket: "CM_Extracts", AccessKey: "access", SecretKey: "secret",
		TLS: TLS{CACert: string(ca), ClientCertFile: certs.CertFile, ClientKeyFile: certs.KeyFile},
	}
	wantError(t, c.Put(t.Context(), upload("a", "A")), value.Technical, link.Unreachable, "503")
}
