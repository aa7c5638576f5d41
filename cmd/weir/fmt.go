package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
)

var _ = register(func(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use: "fmt [PATH...]", GroupID: authoring,
		Short: "Format HCL files in the canonical way",
		Long:  "Format the HCL files in the site's folder and below it, or in the paths given, and name those that changed.\nOnly the space between tokens changes.",
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{a.site}
			}
			return a.format(paths, check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "change nothing, and fail if a file would change")
	return cmd
})

func (a *app) format(paths []string, check bool) error {
	files, err := hclFiles(paths)
	if err != nil {
		return err
	}
	sources, changed := map[string]*hcl.File{}, 0
	var diags hcl.Diagnostics
	for _, name := range files {
		saved, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		formatted, problems := dsl.Canonical(name, saved)
		if diags = append(diags, problems...); problems.HasErrors() && dsl.IsSource(filepath.Base(name)) { // any other may hold secrets
			text, _ := dsl.SourceText(saved)
			sources[name] = &hcl.File{Bytes: text}
		}
		if problems.HasErrors() || bytes.Equal(formatted, saved) {
			continue
		}
		if changed++; !check {
			if err := os.WriteFile(name, formatted, 0); err != nil { // it exists, and keeps its mode
				return err
			}
		}
		fmt.Fprintln(a.stdout, diag.OneLine(name))
	}
	if err := a.report(sources, diags); err != nil || !check || changed == 0 {
		return err
	}
	a.notef("weir fmt would change %s.", diag.Plural(changed, "file"))
	return failure
}

// hclFiles lists the HCL files at and below paths, leaving out what is hidden.
func hclFiles(paths []string) (files []string, err error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, root)
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
			case err != nil:
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".hcl"):
				files = append(files, filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
