package connection

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"

	"golang.org/x/crypto/ssh"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection/files"
)

// SFTPKind is connection "sftp".
var SFTPKind = &block.Kind{
	Keyword: "connection", Variant: "sftp", Secrets: true,
	Help: "A folder on an SFTP server. The server's host key is always checked.",
	Example: `connection "sftp" "bank" {
  host        = "sftp.bank.example"
  username    = "utility"
  private_key = var.bank_key
  host_key    = var.bank_host_key
  path        = "/inbound"
}`,
	New: func() any { return new(SFTP) },
}

// SFTP is a folder on an SFTP server.
type SFTP struct {
	block.Decl
	Host           string `weir:"host,required" help:"The server's name or address."`
	Port           int    `weir:"port" default:"22" min:"1" help:"The server's port."`
	Username       string `weir:"username,required" help:"The user to log in as."`
	Password       string `weir:"password" help:"The user's password."`
	PrivateKey     string `weir:"private_key" help:"The user's private key, in OpenSSH or PEM form."`
	PrivateKeyFile string `weir:"private_key_file" help:"A file that holds private_key."`
	Passphrase     string `weir:"passphrase" help:"What unlocks the private key, if it is encrypted."`
	HostKey        string `weir:"host_key" help:"The server's public keys, one a line, as ssh-keyscan prints them or as in a .pub file."`
	KnownHostsFile string `weir:"known_hosts_file" help:"An OpenSSH known_hosts file, in place of host_key."`
	Root           string `weir:"path" help:"The folder on the server, by default the one that the user starts in."`
	Limits         `weir:",inline"`

	opened lazy[*files.Folder]
}

// Check implements block.Checker.
func (s *SFTP) Check(p block.Problems) {
	s.Limits.check(p)
	checkHost(p, s.Host, s.Port)
	if !block.AtMostOne(p, "private_key", "private_key_file") && !p.Has("password") {
		p.Errorf("", "Missing credentials", "Set password, private_key or private_key_file.")
	}
	if !block.AtMostOne(p, "host_key", "known_hosts_file") {
		p.Errorf("", "Missing host key", "Set host_key or known_hosts_file, so that files go to no other server. ssh-keyscan prints a server's keys; confirm them with its owner.")
	}
	if s.HostKey != "" {
		if _, err := files.ParseHostKeys(s.HostKey); err != nil {
			p.Errorf("host_key", "Invalid host key", `Each line is a public key such as "ssh-ed25519 AAAAC3…", but %v.`, err)
		}
	}
}

func (s *SFTP) folder() *files.Folder {
	return s.opened.get(func() *files.Folder {
		address := net.JoinHostPort(s.Host, strconv.Itoa(cmp.Or(s.Port, 22)))
		return files.SFTP(s.link(&s.Decl, s.Password, s.Passphrase, s.PrivateKey), address, s.Root, s.login)
	})
}

// login reads the keys afresh for each session, so that rotating one needs no restart.
func (s *SFTP) login(address string) (*ssh.ClientConfig, error) {
	config := &ssh.ClientConfig{User: s.Username}
	if s.PrivateKey != "" || s.PrivateKeyFile != "" {
		signer, err := s.signer()
		if err != nil {
			return nil, fmt.Errorf("private_key: %w", err)
		}
		config.Auth = append(config.Auth, ssh.PublicKeys(signer))
	}
	if s.Password != "" {
		config.Auth = append(config.Auth, ssh.Password(s.Password), ssh.KeyboardInteractive(s.answer))
	}
	if s.KnownHostsFile != "" {
		return config, files.TrustKnownHosts(config, inSite(s.Decl.Dir, s.KnownHostsFile), address)
	}
	return config, files.TrustHostKeys(config, s.HostKey)
}

func (s *SFTP) signer() (ssh.Signer, error) {
	key, err := textOrFile(s.Decl.Dir, s.PrivateKey, s.PrivateKeyFile)
	if err != nil {
		return nil, err
	}
	if s.Passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(key, []byte(s.Passphrase))
	}
	return ssh.ParsePrivateKey(key)
}

// answer gives the password to servers that ask for it with a prompt.
func (s *SFTP) answer(_, _ string, questions []string, echoed []bool) ([]string, error) {
	answers := make([]string, len(questions))
	for i := range answers {
		if !echoed[i] {
			answers[i] = s.Password
		}
	}
	return answers, nil
}

// Put implements Files.
func (s *SFTP) Put(ctx context.Context, upload files.Upload) error {
	return s.folder().Put(ctx, upload)
}

// List implements Files.
func (s *SFTP) List(ctx context.Context, glob string) ([]files.Info, error) {
	return s.folder().List(ctx, glob)
}

// Open implements Files.
func (s *SFTP) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.folder().Open(ctx, name)
}

// Rename implements Files.
func (s *SFTP) Rename(ctx context.Context, from, to string, overwrite bool) error {
	return s.folder().Rename(ctx, from, to, overwrite)
}

// Remove implements Files.
func (s *SFTP) Remove(ctx context.Context, name string) error { return s.folder().Remove(ctx, name) }

// Close implements io.Closer.
func (s *SFTP) Close() error { return s.folder().Close() }
