package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/console/access"
)

// guardFlags protect the listener. No flag takes a token itself, since others can read a command line.
type guardFlags struct{ tokensFile, certFile, keyFile string }

func (g *guardFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&g.tokensFile, "console-tokens", "", "a `FILE` with a line NAME:ROLE:TOKEN for each user of the console, or WEIR_CONSOLE_TOKENS_FILE; WEIR_CONSOLE_TOKENS holds the lines themselves")
	flags.StringVar(&g.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`, or WEIR_TLS_CERT")
	flags.StringVar(&g.keyFile, "tls-key", "", "the PEM `FILE` of its private key, or WEIR_TLS_KEY")
}

func (g guardFlags) tokens() ([]access.Token, error) {
	text, err := setting("", "WEIR_CONSOLE_TOKENS")
	if g.tokensFile != "" {
		text, err = dsl.ReadText(g.tokensFile)
	} else if text == "" {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("--console-tokens: %w", err)
	}
	tokens, err := access.ParseTokens(text)
	if err != nil {
		return nil, fmt.Errorf("the console's tokens: %w", err)
	}
	return tokens, nil
}

// listen speaks TLS if there is a certificate.
func (g guardFlags) listen(ctx context.Context, address string) (net.Listener, error) {
	certFile, keyFile := cmp.Or(g.certFile, os.Getenv("WEIR_TLS_CERT")), cmp.Or(g.keyFile, os.Getenv("WEIR_TLS_KEY"))
	switch {
	case certFile == "" && keyFile == "":
		return new(net.ListenConfig).Listen(ctx, "tcp", address)
	case certFile == "" || keyFile == "":
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate and key: %w", err)
	}
	return tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
}
