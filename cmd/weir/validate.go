package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/sitetest"
)

var _ = register(func(a *app) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "validate", GroupID: authoring, Args: operands(0, 0),
		Short: "Report every mistake that can be found without a message",
		Long:  "Report every mistake that can be found without a message, in the site and in its tests.\nIt needs no secret, broker or network.",
		RunE:  func(*cobra.Command, []string) error { return a.validate(format) },
	}
	cmd.Flags().Var(oneOf(&format, "text", "json", "github"), "format", "how diagnostics are written; github annotates a pull request")
	return cmd
})

func (a *app) validate(format string) error {
	suite, err := a.readSuite(sitetest.OwnSites)
	if err != nil {
		return err
	}
	plan, diags := suite.Plans[0], suite.Diagnostics
	switch printer := a.printer(suite.Sources); format {
	case "json":
		err = printer.JSON(a.stdout, diags)
	case "github":
		err = printer.GitHub(a.stdout, diags)
	default:
		if err := a.report(suite.Sources, diags); err != nil {
			return err
		}
		verdict := "The site is valid"
		if suite.IsBundle {
			verdict = "The bundle, which cannot run alone, is valid as its tests use it"
		}
		verdict = colour(a.stdout).Paint(diag.Green, verdict)
		if len(diags) > 0 {
			verdict += ", with " + diag.Plural(len(diags), "warning")
		}
		_, err = fmt.Fprintf(a.stdout, "%s: %s, %s, %s.\n", verdict, diag.Plural(len(plan.Flows), "flow"), diag.Plural(len(plan.Queues), "queue"), diag.Plural(len(plan.DVMs), "DVM"))
	}
	if err == nil && diags.HasErrors() {
		return failure
	}
	return err
}
