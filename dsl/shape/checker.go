package shape

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

// maxWork is how many expressions, steps and outputs are followed from one
// trigger. Whatever lies beyond is unknown.
const maxWork = 200_000

// Checker holds what the runs over one site share.
type Checker struct {
	// Followed is for callers to note the declarations that a run has entered.
	Followed map[value.Ref]bool

	diags *diag.List
	// doubts are the mistakes of code that may not run for the shape at hand. Each
	// stands only if its subject is right for no shape at all.
	doubts  map[subject]hcl.Diagnostics
	cleared map[subject]bool

	calls map[any]Shape
	held  map[holding]hcl.Diagnostics
	// counted are the elements whose number the flow has asked for.
	counted   map[*schema.Child]bool
	work      int
	exhausted bool
}

// subject is a step of a path, or one of the alternatives of a choice.
type subject struct{ at, choice hcl.Range }

// NewChecker returns a Checker that reports to diags.
func NewChecker(diags *diag.List) *Checker {
	return &Checker{
		Followed: map[value.Ref]bool{}, diags: diags, doubts: map[subject]hcl.Diagnostics{}, cleared: map[subject]bool{},
		calls: map[any]Shape{}, held: map[holding]hcl.Diagnostics{}, counted: map[*schema.Child]bool{},
	}
}

// Finish reports what could be judged only once every run was over.
func (c *Checker) Finish() {
	for about, found := range c.doubts {
		if !c.cleared[about] && !c.exhausted {
			c.diags.Add(found...)
		}
	}
}

// doubt notes what is wrong with a subject for one shape, which may be nothing.
func (c *Checker) doubt(about subject, found ...*hcl.Diagnostic) {
	if len(found) == 0 {
		c.cleared[about] = true
	} else if c.doubts[about] == nil {
		c.doubts[about] = found
	}
}

// spend reports whether one more piece of work may be done.
func (c *Checker) spend() bool {
	c.work++
	c.exhausted = c.exhausted || c.work > maxWork
	return c.work <= maxWork
}

// guard says how sure it is that an expression is meant for the shapes it gets.
type guard uint8

const (
	sure     guard = iota
	branched       // a condition may keep this shape away
	probing        // it asks whether something is there
	catching       // it does so in try or can, which catch wrong_root too
)
