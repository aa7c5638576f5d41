package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/sitetest"
)

type testFlags struct {
	update, coverage, verbose bool
	junit, pattern            string
}

var _ = register(func(a *app) *cobra.Command {
	var flags testFlags
	cmd := &cobra.Command{
		Use: "test", GroupID: authoring, Args: operands(0, 0),
		Short: "Run the tests of the site and of its bundles, in memory",
		Long:  "Run the tests of the site and of its bundles, in memory. It needs no secret, broker or network.\nIt warns of the paths that matched nothing in any test.",
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.test(cmd.Context(), flags) },
	}
	cmd.Flags().BoolVar(&flags.update, "update", false, "write the expected files that are missing or differ")
	cmd.Flags().BoolVar(&flags.coverage, "coverage", false, "list the steps, branches and DVMs that no test reached")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "list the bundles' tests too, and not only those that fail")
	cmd.Flags().StringVar(&flags.junit, "junit", "", "also write the results to `FILE`, as JUnit XML")
	cmd.Flags().StringVar(&flags.pattern, "run", "", "run only the tests whose name or file matches the regular expression `PATTERN`")
	return cmd
})

func (a *app) test(ctx context.Context, flags testFlags) error {
	pattern, err := regexp.Compile(flags.pattern)
	if err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	suite, err := a.readSuite(sitetest.AllSites)
	if err != nil {
		return err
	}
	if suite.Diagnostics.HasErrors() {
		return a.report(suite.Sources, suite.Diagnostics)
	}
	cases := slices.DeleteFunc(suite.Cases, func(c sitetest.Case) bool { return !pattern.MatchString(c.Name()) && !pattern.MatchString(c.File()) })
	if len(cases) == 0 && flags.pattern != "" {
		return fmt.Errorf("no test matches %q", flags.pattern)
	}
	printer := a.printer(suite.Sources)
	printer.Colour = colour(a.stdout)
	runner, failed := sitetest.NewRunner(flags.update), 0
	var results, summed []sitetest.Result
	for _, c := range cases {
		result := runner.Run(ctx, c)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if results = append(results, result); len(result.Failures) > 0 {
			failed++
		}
		if result.Bundle != "" && !flags.verbose && flags.pattern == "" {
			if summed = append(summed, result); len(result.Failures)+len(result.Updated) == 0 {
				continue
			}
		}
		if err := a.printResult(printer, result); err != nil {
			return err
		}
	}
	a.printBundles(printer.Colour, summed)
	if flags.pattern == "" {
		if err := a.report(suite.Sources, runner.Coverage.Unmatched()); err != nil {
			return err
		}
	}
	if len(cases) > 0 || flags.coverage {
		a.printCoverage(runner.Coverage.Report(suite), flags.coverage)
	}
	if flags.junit != "" {
		report, err := sitetest.JUnit(results, printer)
		if err != nil {
			return err
		}
		if err := os.WriteFile(flags.junit, report, 0o666); err != nil { // a report for others to read
			return err
		}
	}
	if len(cases) == 0 {
		a.notef("The site has no tests. They go in tests/*.hcl.")
	}
	fmt.Fprintf(a.stdout, "%d passed, %d failed.\n", len(cases)-failed, failed)
	if failed > 0 {
		return failure
	}
	return nil
}

func verdictOf(colour diag.Colour, failures int) string {
	if failures > 0 {
		return colour.Paint(diag.Red, "FAIL")
	}
	return colour.Paint(diag.Green, "ok  ")
}

// printBundles sums up results in a line for each bundle.
func (a *app) printBundles(colour diag.Colour, results []sitetest.Result) {
	total, failed := map[string]int{}, map[string]int{}
	for _, result := range results {
		total[result.Bundle]++
		failed[result.Bundle] += min(len(result.Failures), 1)
	}
	for _, bundle := range slices.Sorted(maps.Keys(total)) {
		sum := diag.Plural(total[bundle], "test")
		if failed[bundle] > 0 {
			sum = fmt.Sprintf("%d of %s", failed[bundle], sum)
		}
		fmt.Fprintf(a.stdout, "%s  %s of the bundle %s\n", verdictOf(colour, failed[bundle]), sum, diag.OneLine(bundle))
	}
}

func (a *app) printResult(printer diag.Printer, result sitetest.Result) error {
	verdict := verdictOf(printer.Colour, len(result.Failures))
	fmt.Fprintf(a.stdout, "%s  %s  %s\n", verdict, diag.OneLine(result.Name()), printer.Colour.Paint(diag.Faint, diag.OneLine(diag.At(result.Test.Range))))
	for _, name := range result.Updated {
		fmt.Fprintf(a.stdout, "      wrote %s\n", diag.OneLine(name))
	}
	if len(result.Failures) == 0 {
		return nil
	}
	var text strings.Builder
	err := printer.Text(&text, result.Failures)
	if result.Log != "" {
		text.WriteString(diag.Printable(result.Log) + "\n")
	}
	fmt.Fprintln(a.stdout)
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(a.stdout, strings.TrimRight("      "+line, " \n"))
	}
	return err
}

func (a *app) printCoverage(report sitetest.Report, listed bool) {
	var sums []string
	unreached := a.table()
	for _, kind := range []struct {
		noun, plural string
		sitetest.Tally
	}{{"step", "steps", report.Steps}, {"branch", "branches", report.Branches}, {"DVM", "DVMs", report.DVMs}} {
		if kind.Total > 0 {
			sums = append(sums, fmt.Sprintf("%d of %d %s", kind.Total-len(kind.Unreached), kind.Total, kind.plural))
		}
		for _, part := range kind.Unreached {
			unreached.row("not reached:", diag.At(part.At), kind.noun, part.Name)
		}
	}
	fmt.Fprintln(a.stdout)
	if listed {
		unreached.Flush()
	}
	if len(sums) > 0 {
		fmt.Fprintf(a.stdout, "Reached %s.\n", strings.Join(sums, ", "))
	}
}
