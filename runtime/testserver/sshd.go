package testserver

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
)

// SSHServer is OpenSSH's sshd, serving only SFTP, to the current user with a key
// made for the test. Like most servers, it has host keys of several types.
type SSHServer struct {
	Port       int // on 127.0.0.1
	Username   string
	PrivateKey string // the user's
	HostKey    string // the Ed25519 one, which Go does not ask for first

	dir string
}

// SSHD starts a server for this test alone.
func SSHD(t testing.TB) *SSHServer {
	t.Helper()
	return Private(t, startSSHD)
}

// SharedSSHD returns the one server of this test process. Tests keep apart with Folder.
var SharedSSHD = Shared(startSSHD)

const sshdConfig = `ListenAddress %[1]s
HostKey %[2]s/host_ed25519
HostKey %[2]s/host_ecdsa
AuthorizedKeysFile %[2]s/user.pub
PidFile none
StrictModes no
UseDNS no
PasswordAuthentication no
KbdInteractiveAuthentication no
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`

func startSSHD(host *Host) (*SSHServer, error) {
	sshd, err := Program("sshd", "openssh-server")
	if err != nil {
		return nil, err
	}
	account, err := user.Current()
	if err != nil {
		return nil, err
	}
	s := &SSHServer{Port: FreePort(), Username: account.Username, dir: host.Dir}
	if err := errors.Join(s.writeKeys(), s.write("config", fmt.Sprintf(sshdConfig, Addr(s.Port), s.dir))); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		// Under root, sshd needs the empty folder that its service makes at boot.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			return nil, err
		}
	}
	process, err := host.Run(exec.Command(sshd, "-D", "-e", "-f", filepath.Join(s.dir, "config")))
	if err != nil {
		return nil, err
	}
	return s, process.Await(Listening(Addr(s.Port)))
}

func (s *SSHServer) writeKeys() error {
	_, userKey, err1 := ed25519.GenerateKey(nil)
	_, hostKey, err2 := ed25519.GenerateKey(nil)
	otherKey, err3 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	s.PrivateKey, _, err1 = s.writeKey("user", userKey)
	_, s.HostKey, err2 = s.writeKey("host_ed25519", hostKey)
	_, _, err3 = s.writeKey("host_ecdsa", otherKey)
	return errors.Join(err1, err2, err3)
}

func (s *SSHServer) writeKey(name string, key crypto.Signer) (private, public string, err error) {
	block, err1 := ssh.MarshalPrivateKey(key, "")
	publicKey, err2 := ssh.NewPublicKey(key.Public())
	if err := errors.Join(err1, err2); err != nil {
		return "", "", err
	}
	private, public = string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(publicKey))
	return private, public, errors.Join(s.write(name, private), s.write(name+".pub", public))
}

func (s *SSHServer) write(name, text string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600)
}

// Folder makes an empty folder that the user can write. Its path is the same
// over SFTP and on this machine.
func (s *SSHServer) Folder(t testing.TB) string {
	t.Helper()
	folder, err := os.MkdirTemp(s.dir, "files-")
	must(t, err)
	return folder
}
