package files

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// ParseHostKeys reads public keys, one a line. A host name before a key is ignored.
func ParseHostKeys(text string) ([]ssh.PublicKey, error) {
	var keys []ssh.PublicKey
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil {
			return nil, fmt.Errorf("line %d is not a public key", i+1)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New("there is no key")
	}
	return keys, nil
}

// TrustHostKeys makes config accept only a server that has one of the keys in text.
func TrustHostKeys(config *ssh.ClientConfig, text string) error {
	keys, err := ParseHostKeys(text)
	if err != nil {
		return fmt.Errorf("host_key: %w", err)
	}
	for _, key := range keys {
		askFor(config, key)
	}
	config.HostKeyCallback = func(_ string, _ net.Addr, offered ssh.PublicKey) error {
		for _, key := range keys {
			if bytes.Equal(key.Marshal(), offered.Marshal()) {
				return nil
			}
		}
		return fmt.Errorf("the server's host key, %s, is not in host_key", ssh.FingerprintSHA256(offered))
	}
	return nil
}

// TrustKnownHosts makes config accept only the keys that a known_hosts file has for address.
func TrustKnownHosts(config *ssh.ClientConfig, file, address string) (err error) {
	if config.HostKeyCallback, err = knownhosts.New(file); err != nil {
		return err
	}
	// The package tells a host's keys only when it refuses another.
	stranger, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if err != nil {
		return err
	}
	refusal, ok := errors.AsType[*knownhosts.KeyError](config.HostKeyCallback(address, &net.TCPAddr{}, stranger))
	if !ok || len(refusal.Want) == 0 {
		return fmt.Errorf("%s has no host key for %s", file, knownhosts.Normalize(address))
	}
	for _, known := range refusal.Want {
		askFor(config, known.Key)
	}
	return nil
}

// askFor has the server prove a key that we know, and not whichever it likes best.
func askFor(config *ssh.ClientConfig, key ssh.PublicKey) {
	if key.Type() == ssh.KeyAlgoRSA {
		config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
	} else {
		config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, key.Type())
	}
}
