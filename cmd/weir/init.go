package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
)

var _ = register(func(a *app) *cobra.Command {
	bundles := dsl.BuiltinBundles(weir.Files)
	return &cobra.Command{
		Use: "init BUNDLE DIR", GroupID: authoring, Args: operands(2, 2),
		Short: "Write a site that uses a shipped bundle",
		Long:  "Write a site that uses a shipped bundle, with sample rows for its DVMs in dvms/BUNDLE. It overwrites nothing.",
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return bundles, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(_ *cobra.Command, args []string) error {
			bundle, dir := strings.TrimPrefix(args[0], "builtin:"), args[1]
			if !slices.Contains(bundles, bundle) {
				return fmt.Errorf("no bundle called %q ships with weir.%s", bundle, diag.Suggest(bundle, bundles))
			}
			return a.initSite(bundle, dir)
		},
	}
})

const gitignore = ".gitignore"

func (a *app) initSite(bundle, dir string) error {
	files, err := starterFiles(bundle)
	if err != nil {
		return err
	}
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	if exists(gitignore) {
		delete(files, gitignore)
		a.notef("Keeping the %s that is there. It should list .weir/.", gitignore)
	}
	names := slices.Sorted(maps.Keys(files))
	if i := slices.IndexFunc(names, exists); i >= 0 {
		return fmt.Errorf("%s exists, so nothing was written", filepath.Join(dir, names[i]))
	}
	for _, name := range names {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, files[name], 0o666); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, target)
	}
	a.notef("Next: weir test -C %[1]s, then weir run -C %[1]s.", dir)
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(filepath.ToSlash(name), "dvms/") }) {
		a.notef("The rows of the DVMs are samples: replace them with your own.")
	}
	return nil
}

// starterFiles is a new site, by the files' paths in it.
func starterFiles(bundle string) (map[string][]byte, error) {
	files, rows := map[string][]byte{}, "dvms/"+bundle
	if err := copyBuiltin(files, dsl.BuiltinBundle(weir.Files, bundle).Path+"/init", ""); err != nil {
		return nil, err
	}
	hasSite := len(files) > 0
	if err := copyBuiltin(files, rows, rows); err != nil {
		return nil, err
	}
	if !hasSite {
		dvms := ""
		if len(files) > 0 {
			dvms = fmt.Sprintf("  dvms   = %q\n", rows)
		}
		files["main.hcl"] = fmt.Appendf(nil, "bundle %q {\n  source = %q\n%s}\n", strings.ReplaceAll(bundle, "-", "_"), "builtin:"+bundle, dvms)
	}
	files[gitignore] = []byte("# Embedded queues and state\n.weir/\n")
	return files, nil
}

// copyBuiltin adds the files of a folder that is built into weir, if there is one.
func copyBuiltin(files map[string][]byte, from, to string) error {
	err := fs.WalkDir(weir.Files, from, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path.Join(to, strings.TrimPrefix(name, from+"/"))], err = weir.Files.ReadFile(name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
