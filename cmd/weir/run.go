package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/host"
)

const defaultListen = "127.0.0.1:8420"

var _ = register(func(a *app) *cobra.Command {
	var listen string
	config := host.Config{AwaitStore: true, Traced: true}
	var guard guardFlags
	cmd := &cobra.Command{
		Use: "run", GroupID: operating, Args: operands(0, 0),
		Short: "Run the site",
		Long:  "Run the site, and serve /healthz, /readyz, /metrics and the console.\nSIGTERM or Ctrl-C finishes the messages under way and stops; a second one stops at once.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.run(cmd.Context(), listenAddress(listen), guard, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "", "the `ADDR` to serve on, or WEIR_LISTEN; by default, "+defaultListen)
	flags.DurationVar(&config.Grace, "grace", engine.DefaultGrace, "how long a stop waits for the work under way")
	flags.DurationVar(&config.History.Retention, "history", 7*24*time.Hour, "how long the history of trips is kept")
	guard.declare(cmd)
	return cmd
})

func (a *app) run(ctx context.Context, address string, guard guardFlags, config host.Config) (err error) {
	if config.Tokens, err = guard.tokens(); err != nil {
		return err
	}
	plan, err := a.load(online)
	if err != nil {
		return err
	}
	listener, err := guard.listen(ctx, address)
	if err != nil {
		return err
	}
	h, err := a.open(ctx, plan, config)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	err = h.Serve(ctx, listener, func() {
		h.Log.Info("running", "flows", len(plan.Flows), "queues", len(plan.Queues), "listen", listener.Addr().String())
	})
	if err == nil {
		h.Log.Info("stopped")
	}
	return err
}

// open completes config with the broker and store that the flags name, and connects the site to them.
func (a *app) open(ctx context.Context, plan *dsl.Plan, config host.Config) (h *host.Host, err error) {
	config.DataDir, config.Log = a.dataDir(), a.logger()
	config.InContainer = !slices.Contains([]string{"", "false", "0"}, os.Getenv("WEIR_CONTAINER"))
	if config.BrokerURL, err = a.brokerURL(); err != nil {
		return nil, err
	}
	if config.StoreURL, err = a.storeURL(); err != nil {
		return nil, err
	}
	return host.Open(ctx, plan, config)
}
