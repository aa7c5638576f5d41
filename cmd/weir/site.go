package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/sitetest"
)

// The ways to load a site.
var (
	online  = dsl.Options{}
	offline = dsl.Options{Offline: true} // needs no secret
	// A running site outlives a broken DVM file, and so must the commands that operate it.
	withoutRows = dsl.Options{Offline: true, NoRows: true}
)

// options completes a way to load with weir's kinds and bundles, and the variables given.
func (a *app) options(options dsl.Options) (dsl.Options, error) {
	options.Catalog, options.Builtin = catalog.Kinds, weir.Files
	options.Inputs.Environ, options.Inputs.Flags = os.Environ(), a.vars
	for _, name := range a.varFiles {
		file, err := block.OnDisk(name, name)
		if err != nil {
			return options, err
		}
		options.Inputs.Files = append(options.Inputs.Files, file)
	}
	return options, nil
}

// siteDir is the folder that -C names. Places in it are shown relative to it.
func (a *app) siteDir() (block.File, error) {
	if info, err := os.Stat(a.site); err != nil || !info.IsDir() {
		return block.File{}, fmt.Errorf("there is no folder %s", a.site)
	}
	return block.OnDisk(a.site, ".")
}

// read loads the site, and prints nothing.
func (a *app) read(how dsl.Options) (*dsl.Plan, hcl.Diagnostics, error) {
	dir, err := a.siteDir()
	if err != nil {
		return nil, nil, err
	}
	options, err := a.options(how)
	if err != nil {
		return nil, nil, err
	}
	plan, diags := dsl.Load(dir, options)
	return plan, diags, nil
}

// readSuite loads the site with its tests, and prints nothing.
func (a *app) readSuite(reach sitetest.Reach) (*sitetest.Suite, error) {
	dir, err := a.siteDir()
	if err != nil {
		return nil, err
	}
	options, err := a.options(offline)
	if err != nil {
		return nil, err
	}
	return sitetest.Load(dir, options, reach), nil
}

// load loads the site. If it has errors, it prints all its diagnostics and fails.
// Warnings alone are printed only online, since operators' commands would repeat them for ever.
func (a *app) load(how dsl.Options) (*dsl.Plan, error) {
	plan, diags, err := a.read(how)
	if err != nil || how.Offline && !diags.HasErrors() {
		return plan, err
	}
	return plan, a.report(plan.Sources, diags)
}

// loadEdited is load with the warnings, offline too, for whoever is changing the site.
func (a *app) loadEdited(how dsl.Options) (*dsl.Plan, error) {
	plan, diags, err := a.read(how)
	if err != nil {
		return nil, err
	}
	return plan, a.report(plan.Sources, diags)
}

// report prints diagnostics, and fails if any is an error.
func (a *app) report(sources map[string]*hcl.File, diags hcl.Diagnostics) error {
	if err := a.printer(sources).Text(a.stderr, diags); err != nil || !diags.HasErrors() {
		return err
	}
	errorCount, _ := diag.Count(diags)
	fmt.Fprintf(a.stderr, "The site has %s.\n", diag.Plural(errorCount, "error"))
	return failure
}

func (a *app) printer(sources map[string]*hcl.File) diag.Printer {
	return diag.Printer{Sources: sources, Colour: colour(a.stderr), Dir: filepath.ToSlash(a.site)}
}

// completeFirst completes a command's first operand with names from the site, and the others with files.
func (a *app) completeFirst(names func(*dsl.Plan) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.complete(names)(cmd, args, typed)
	}
}

// complete offers names from the site.
func (a *app) complete(names func(*dsl.Plan) []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		plan, _, err := a.read(offline)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return names(plan), cobra.ShellCompDirectiveNoFileComp
	}
}

func flowNames(p *dsl.Plan) []string {
	return collect(p.Flows, func(f *dsl.Flow) string { return f.Name })
}

func queueNames(p *dsl.Plan) []string {
	return collect(p.Queues, func(q *dsl.Queue) string { return q.Name })
}

func dvmNames(p *dsl.Plan) []string {
	return collect(p.DVMs, func(d *dsl.DVM) string { return d.Name })
}

// findAll finds every name before anything is done with one.
func findAll[T any](names []string, find func(string) (T, error)) (found []T, err error) {
	found = make([]T, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		found[i], err = find(names[i])
	}
	return found, err
}

func collect[T, U any](items []T, pick func(T) U) []U {
	picked := make([]U, len(items))
	for i, item := range items {
		picked[i] = pick(item)
	}
	return picked
}
