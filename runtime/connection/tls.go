package connection

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/weirflow/weir/dsl/block"
)

// TLS holds the attributes for a private certificate authority and for a client
// certificate. Files are read when connecting, so validating needs none of them.
type TLS struct {
	CACert         string `weir:"ca_cert" help:"PEM certificates of the authorities to trust, in place of the system's."`
	CACertFile     string `weir:"ca_cert_file" help:"A file that holds ca_cert."`
	ClientCert     string `weir:"client_cert" help:"The PEM certificate that weir presents to the server."`
	ClientCertFile string `weir:"client_cert_file" help:"A file that holds client_cert."`
	ClientKey      string `weir:"client_key" help:"The PEM private key of the client certificate."`
	ClientKeyFile  string `weir:"client_key_file" help:"A file that holds client_key."`
}

func (t *TLS) check(p block.Problems) {
	block.AtMostOne(p, "ca_cert", "ca_cert_file")
	if block.AtMostOne(p, "client_cert", "client_cert_file") != block.AtMostOne(p, "client_key", "client_key_file") {
		p.Errorf("", "Incomplete client certificate", "A client certificate needs both client_cert and client_key, each as text or as a file.")
	}
	if t.CACert != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(t.CACert)) {
		p.Errorf("ca_cert", "Invalid certificate", "The text holds no PEM certificate. To name a file, use ca_cert_file.")
	}
}

// config reads the certificates. Relative files are in the folder site.
func (t *TLS) config(site string) (*tls.Config, error) {
	ca, caErr := textOrFile(site, t.CACert, t.CACertFile)
	cert, certErr := textOrFile(site, t.ClientCert, t.ClientCertFile)
	key, keyErr := textOrFile(site, t.ClientKey, t.ClientKeyFile)
	if err := errors.Join(caErr, certErr, keyErr); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CACert != "" || t.CACertFile != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("ca_cert holds no PEM certificate")
		}
	}
	if t.ClientCert != "" || t.ClientCertFile != "" {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("client_cert and client_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func textOrFile(site, text, file string) ([]byte, error) {
	if file == "" {
		return []byte(text), nil
	}
	return os.ReadFile(inSite(site, file))
}
