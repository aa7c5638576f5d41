package amqp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

const (
	defaultHeartbeat   = 10 * time.Second
	defaultDialTimeout = 10 * time.Second
)

var urlParameters = []string{
	"auth_mechanism", "cacertfile", "certfile", "channel_max", "connection_timeout", "heartbeat", "keyfile", "server_name_indication",
}

// address is one node. Its errors never quote the URL, any part of which may
// be a password that was not encoded.
type address struct {
	uri                    amqp091.URI
	hostPort               string
	heartbeat, dialTimeout time.Duration
}

func parseAddress(raw string) (address, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return address{}, errors.New("write it as amqp://user:password@host:port/vhost, with special characters percent-encoded")
	}
	if u.Scheme != "amqp" && u.Scheme != "amqps" {
		return address{}, errors.New("it must start with amqp:// or amqps://")
	}
	query := u.Query()
	for name := range query {
		if !slices.Contains(urlParameters, name) {
			return address{}, fmt.Errorf("it has an unknown parameter; the known ones are %s", strings.Join(urlParameters, ", "))
		}
	}
	uri, err := amqp091.ParseURI(raw)
	if err != nil {
		return address{}, errors.New("it must have no spaces, and its port, heartbeat, connection_timeout and channel_max must be whole numbers")
	}
	a := address{uri, net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)), defaultHeartbeat, defaultDialTimeout}
	if seconds, _ := strconv.Atoi(query.Get("heartbeat")); seconds > 0 {
		a.heartbeat = time.Duration(seconds) * time.Second
	}
	if uri.ConnectionTimeout > 0 {
		a.dialTimeout = time.Duration(uri.ConnectionTimeout) * time.Millisecond
	}
	_, tlsErr := a.tlsConfig()
	_, saslErr := a.mechanisms()
	return a, errors.Join(tlsErr, saslErr)
}

// tlsConfig is nil for a plain address. It reads the files afresh, so that a
// renewed certificate needs no restart.
func (a address) tlsConfig() (*tls.Config, error) {
	uri := a.uri
	if uri.Scheme != "amqps" {
		if uri.CACertFile+uri.CertFile+uri.KeyFile+uri.ServerName != "" {
			return nil, errors.New("it has TLS parameters, so it must start with amqps://")
		}
		return nil, nil
	}
	config := &tls.Config{ServerName: uri.Host, MinVersion: tls.VersionTLS12}
	if uri.ServerName != "" {
		config.ServerName = uri.ServerName
	}
	if uri.CACertFile != "" {
		pem, err := os.ReadFile(uri.CACertFile)
		if err != nil {
			return nil, fmt.Errorf("cacertfile: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("cacertfile: %s holds no PEM certificate", uri.CACertFile)
		}
	}
	if (uri.CertFile == "") != (uri.KeyFile == "") {
		return nil, errors.New("certfile and keyfile must be given together")
	}
	if uri.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(uri.CertFile, uri.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("certfile and keyfile: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (a address) mechanisms() ([]amqp091.Authentication, error) {
	names := a.uri.AuthMechanism
	if len(names) == 0 {
		names = []string{"plain"}
	}
	var mechanisms []amqp091.Authentication
	for _, name := range names {
		switch strings.ToLower(name) {
		case "plain":
			mechanisms = append(mechanisms, a.uri.PlainAuth())
		case "external":
			mechanisms = append(mechanisms, &amqp091.ExternalAuth{})
		default:
			return nil, errors.New("auth_mechanism must be plain or external")
		}
	}
	return mechanisms, nil
}
