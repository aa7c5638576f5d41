package sitetest

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
)

// Reach says which of the tests folders that are sites of their own are loaded.
type Reach uint8

// The reaches of a Load.
const (
	OwnSites Reach = iota // those on disk
	AllSites              // those of the shipped bundles too
)

// Suite is a site with all its tests.
type Suite struct {
	// Plans holds the site, and then the tests folders that are sites of their own.
	// A bundle that cannot stand alone is left out, since those sites stand for it.
	Plans []*dsl.Plan
	// IsBundle is set where it was left out.
	IsBundle bool
	Cases    []Case
	// Diagnostics must hold no error if a Case is to run.
	Diagnostics hcl.Diagnostics
	Sources     map[string]*hcl.File
}

// Case is a test in the site that it runs in.
type Case struct {
	Plan *dsl.Plan
	Test *Test
	// Bundle is the folder of the bundle that the test came with, or "" for one of the site's own.
	Bundle string
}

// Name is the test's address.
func (c Case) Name() string { return c.Test.Path }

// File is where the test is written.
func (c Case) File() string { return c.Test.Range.Filename }

// Load reads a site or a bundle, with its tests.
func Load(dir block.File, options dsl.Options, reach Reach) *Suite {
	options.Offline, options.Tests = true, true
	site, siteDiags := dsl.Load(dir, options)
	suite := &Suite{Plans: []*dsl.Plan{site}, Sources: maps.Clone(site.Sources)}
	var diags diag.List

	options.Inputs = dsl.Inputs{} // they are the site's
	isBundle := false
	seen := map[string]bool{place(dir): true}
	for waiting := slices.Clone(site.TestSites); len(waiting) > 0; waiting = waiting[1:] {
		folder := waiting[0]
		if seen[place(folder)] || folder.Disk == "" && reach == OwnSites {
			continue
		}
		seen[place(folder)] = true
		plan, found := dsl.Load(folder, options)
		// A test uses only a part of what it loads, so warnings of the rest would be noise.
		diags.Add(slices.DeleteFunc(found, func(d *hcl.Diagnostic) bool { return d.Severity != hcl.DiagError })...)
		maps.Copy(suite.Sources, plan.Sources)
		suite.Plans, waiting = append(suite.Plans, plan), append(waiting, plan.TestSites...)
		isBundle = isBundle || uses(plan, dir)
	}
	if isBundle && siteDiags.HasErrors() {
		suite.Plans, suite.IsBundle = suite.Plans[1:], true
	} else {
		diags.Add(siteDiags...)
	}
	suite.Diagnostics = diags.Sorted()
	suite.gather()
	return suite
}

func place(f block.File) string { return f.Disk + ":" + f.Path }

// uses reports whether a plan has read the files of a folder.
func uses(plan *dsl.Plan, dir block.File) bool {
	for name := range plan.Sources {
		if path.Dir(name) == dir.Name && dsl.IsSource(path.Base(name)) {
			return true
		}
	}
	return false
}

// gather lists the tests. One that several sites load runs only in the first.
func (s *Suite) gather() {
	first := map[hcl.Range]*dsl.Plan{}
	for _, plan := range s.Plans {
		for _, test := range dsl.All[*Test](plan) {
			if first[test.Range] == nil {
				first[test.Range] = plan
			}
			if first[test.Range] == plan {
				s.Cases = append(s.Cases, Case{plan, test, bundleOf(test)})
			}
		}
	}
}

// bundleOf is the folder whose tests folder holds a test, unless that is the site's.
func bundleOf(test *Test) string {
	bundle, _, _ := strings.Cut("/"+test.Range.Filename, "/tests/")
	return strings.TrimPrefix(bundle, "/")
}

func isShipped(at hcl.Range) bool { return strings.HasPrefix(at.Filename, "builtin:") }
