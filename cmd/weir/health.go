package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

var _ = register(func(a *app) *cobra.Command {
	var listen string
	var ready, secure bool
	cmd := &cobra.Command{
		Use: "health", GroupID: operating, Args: operands(0, 0),
		Short: "Ask a running weir whether it is alive",
		Long:  "Ask the weir run on this machine for /healthz, and exit with 1 unless all is well.\nIt is the health check for an image that has no shell or curl.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, port, err := net.SplitHostPort(listenAddress(listen))
			if err != nil {
				return err
			}
			if host == "" || net.ParseIP(host).IsUnspecified() {
				host = "127.0.0.1"
			}
			scheme, page := "http://", "/healthz"
			if secure || os.Getenv("WEIR_TLS_CERT") != "" {
				scheme = "https://"
			}
			if ready {
				page = "/readyz"
			}
			return a.health(cmd.Context(), scheme+net.JoinHostPort(host, port)+page)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "", "the `ADDR` that weir run serves on, or WEIR_LISTEN; by default, "+defaultListen)
	flags.BoolVar(&ready, "ready", false, "ask /readyz: whether every flow is moving")
	flags.BoolVar(&secure, "tls", false, "speak HTTPS, as is done if WEIR_TLS_CERT is set")
	return cmd
})

func listenAddress(flag string) string { return cmp.Or(flag, os.Getenv("WEIR_LISTEN"), defaultListen) }

func (a *app) health(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// The certificate names the service and not this address, and nothing secret is sent.
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s: %s", url, response.Status, strings.ReplaceAll(strings.TrimSpace(string(answer)), "\n", "; "))
	}
	return a.printBody(answer)
}
