package sitetest

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/step"
)

// Coverage is what tests have reached. It goes by places in the source, so a
// bundle that is used five times is covered by a test of any one use.
type Coverage struct {
	mu      sync.Mutex
	reached map[any]bool // by *block.Step, *block.Steps or eval.DVM
	paths   map[hcl.Range]pathSeen
}

type pathSeen struct {
	path    *eval.Path
	matched bool
}

func newCoverage() *Coverage {
	return &Coverage{reached: map[any]bool{}, paths: map[hcl.Range]pathSeen{}}
}

func (c *Coverage) watch(edges *executor.Edges) {
	reach := func(part any) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.reached[part] = true
	}
	edges.OnStep = func(s *block.Step) { reach(s) }
	edges.OnSteps = func(s *block.Steps) { reach(s) }
	edges.OnTable = func(d eval.DVM) { reach(d) }
	edges.OnPath = func(p *eval.Path, matched bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.paths[p.Range] = pathSeen{p, matched || c.paths[p.Range].matched}
	}
}

// Unmatched warns of the paths in the site's own files that were read, and never found anything.
func (c *Coverage) Unmatched() hcl.Diagnostics {
	var diags diag.List
	for at, seen := range c.paths {
		if !seen.matched && !isShipped(at) && !isCheckedAtLoad(seen.path) {
			diags.Add(diag.Warningf(at, "Path matched nothing", "%s found nothing in any test. It is misspelt, or no test's message has it.",
				strings.Join(strings.Fields(seen.path.Source()), " ")))
		}
	}
	return diags.Sorted()
}

// isCheckedAtLoad tells the paths that cannot be misspelt, and are null only for want of a value.
func isCheckedAtLoad(p *eval.Path) bool {
	name, ok := p.Base.(*eval.Name)
	return ok && len(p.Steps) == 1 && slices.Contains([]string{"message", "param", "run"}, name.Name)
}

// Part is a step, a branch or a DVM.
type Part struct {
	At   hcl.Range
	Name string
}

// Tally is the coverage of one kind of Part.
type Tally struct {
	Total     int
	Unreached []Part
}

// Report is the coverage of a site's own files.
type Report struct{ Steps, Branches, DVMs Tally }

// tallying is a Tally in the making.
type tallying struct {
	parts   []Part
	reached map[Part]bool
}

func (t *tallying) add(part Part, reached bool) {
	if isShipped(part.At) {
		return
	}
	earlier, known := t.reached[part]
	if !known {
		t.parts = append(t.parts, part)
	}
	t.reached[part] = earlier || reached
}

func (t *tallying) tally() Tally {
	return Tally{len(t.parts), slices.DeleteFunc(t.parts, func(p Part) bool { return t.reached[p] })}
}

// Report says what of a suite no test reached.
func (c *Coverage) Report(suite *Suite) Report {
	steps, branches, tables := tallying{reached: map[Part]bool{}}, tallying{reached: map[Part]bool{}}, tallying{reached: map[Part]bool{}}
	visit := func(setting block.Setting) {
		for _, s := range setting.Steps {
			steps.add(Part{s.Range, strings.TrimSpace(s.Kind.Keyword + " " + s.Label)}, c.reached[s])
			choice, ok := s.Impl.(*step.Switch)
			if !ok {
				continue
			}
			for i := range choice.Cases {
				branches.add(Part{choice.Cases[i].When.Range(), "case"}, c.reached[&choice.Cases[i].Steps])
			}
			branches.add(Part{s.Settings[len(s.Settings)-1].Range, "default"}, c.reached[&choice.Default.Steps])
		}
	}
	for _, plan := range suite.Plans {
		for _, declared := range plan.Declared {
			// A point's default steps cannot run while an extension replaces them.
			if point, ok := declared.(*dsl.ExtensionPoint); !ok || point.Extension == nil {
				block.Inspect(declared.Declaration().Settings, visit)
			}
		}
		for _, table := range plan.DVMs {
			tables.add(Part{table.Range, table.Label}, c.reached[table])
		}
	}
	return Report{steps.tally(), branches.tally(), tables.tally()}
}
