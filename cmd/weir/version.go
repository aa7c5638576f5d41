package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/runtime/telemetry"
)

var _ = register(func(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version of weir", Args: operands(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "weir %s %s %s/%s\n", telemetry.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
})
