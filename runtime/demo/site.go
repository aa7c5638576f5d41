package demo

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
)

const (
	urlVariable = "weir_url"
	// onInit is a file whose presence lays a demo over the site that weir init writes.
	onInit = "on-init"
)

// Bundles lists the shipped bundles that have a demo.
func Bundles(builtin fs.FS) []string {
	return slices.DeleteFunc(dsl.BuiltinBundles(builtin), func(bundle string) bool {
		_, err := fs.Stat(builtin, folderOf(builtin, bundle))
		return err != nil
	})
}

// Default names the bundle whose demo is played if none is asked for.
func Default(builtin fs.FS) (string, error) {
	name, err := fs.ReadFile(builtin, "integrations/default-demo")
	return strings.TrimSpace(string(name)), err
}

func folderOf(builtin fs.FS, bundle string) string {
	return dsl.BuiltinBundle(builtin, bundle).Join("demo").Path
}

// Unpack writes a bundle's demo site into an empty folder, with its starter rows.
func Unpack(builtin fs.FS, bundle, dir string) error {
	if known := Bundles(builtin); !slices.Contains(known, bundle) {
		return fmt.Errorf("there is no demo called %q.%s", bundle, diag.Suggest(bundle, known))
	}
	rows := path.Join("dvms", bundle)
	copies := [][2]string{{folderOf(builtin, bundle), "."}}
	if _, err := fs.Stat(builtin, path.Join(folderOf(builtin, bundle), onInit)); err == nil {
		copies = append(copies, [2]string{dsl.BuiltinBundle(builtin, bundle).Join("init").Path, "."})
	}
	if _, err := fs.Stat(builtin, rows); err == nil {
		copies = append(copies, [2]string{rows, rows})
	}
	for _, c := range copies {
		files, err := fs.Sub(builtin, c[0])
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(dir, c[1]), files); err != nil {
			return err
		}
	}
	return nil
}

// Load reads a demo's site, which will be served on listener.
func Load(site block.File, options dsl.Options, listener net.Listener) (*dsl.Plan, hcl.Diagnostics) {
	options.Catalog = slices.Concat(options.Catalog, Kinds)
	plan, diags := dsl.Load(site, options)
	if !slices.ContainsFunc(dsl.All[*dsl.Variable](plan), func(v *dsl.Variable) bool { return v.Path == urlVariable }) {
		return plan, diags
	}
	options.Inputs.Flags = append(slices.Clip(options.Inputs.Flags), urlVariable+"="+URL(listener))
	return dsl.Load(site, options)
}

// URL is where a listener is reached.
func URL(listener net.Listener) string { return "http://" + listener.Addr().String() }
