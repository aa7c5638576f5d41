package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/demo"
	"github.com/weirflow/weir/runtime/host"
)

var _ = register(func(a *app) *cobra.Command {
	var serve bool
	var listen string
	bundles := demo.Bundles(weir.Files)
	cmd := &cobra.Command{
		Use: "demo [BUNDLE]", GroupID: authoring, Args: operands(0, 1), ValidArgs: bundles,
		Short: "Show a shipped bundle at work",
		Long: "Show a shipped bundle at work, in a temporary folder, on embedded queues and against stand-ins written in HCL.\n" +
			"It fails unless the story goes as written. The bundles: " + strings.Join(bundles, ", ") + ".",
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.broker != "" || a.store != "" || a.data != "" {
				return errors.New("a demo makes up its messages, so it runs only on a broker and a store of its own")
			}
			fallback, err := demo.Default(weir.Files)
			if err != nil {
				return err
			}
			if serve {
				listen = cmp.Or(listen, defaultListen)
			}
			var config host.Config
			if config.Tokens, err = (guardFlags{}).tokens(); err != nil {
				return err
			}
			if cmd.Flags().Changed("log-level") {
				config.Log = a.logger()
			}
			return a.demo(cmd.Context(), append(args, fallback)[0], cmp.Or(listen, "127.0.0.1:0"), serve, config)
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "stay up after the story, with the console")
	cmd.Flags().StringVar(&listen, "listen", "", "the `ADDR` to serve on; by default "+defaultListen+" with --serve, and else a free port")
	return cmd
})

func (a *app) demo(ctx context.Context, bundle, address string, serve bool, config host.Config) (err error) {
	dir, err := os.MkdirTemp("", "weir-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := demo.Unpack(weir.Files, bundle, dir); err != nil {
		return err
	}
	site, err := block.OnDisk(dir, ".")
	if err != nil {
		return err
	}
	options, err := a.options(online)
	if err != nil {
		return err
	}
	options.Inputs.Environ = nil // it is meant for the user's own site
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	plan, diags := demo.Load(site, options, listener)
	if diags.HasErrors() {
		return a.report(plan.Sources, diags)
	}
	config.DataDir = filepath.Join(dir, ".weir")
	h, err := host.Open(ctx, plan, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	return demo.Play(ctx, h, listener, demo.Options{Out: a.stdout, Colour: colour(a.stdout), Serve: serve})
}
