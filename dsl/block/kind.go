// Package block describes kinds of block, and decodes a block into its kind's
// struct. A kind is declared once, and checking, plans and the reference pages
// all derive from its struct:
//
//	type Publish struct {
//		Queue block.Choice[*dsl.Queue] `weir:"queue,required" help:"Where the message goes."`
//		Body  *eval.Expr               `weir:"body" help:"What to send, by default the body."`
//	}
//
// A field's type says how its attribute is read:
//
//	string, bool, int, time.Duration, Size,
//	[]string, map[string]string, value.Value,
//	*value.Object, and pointers to scalars     at load
//	File                                       at load, a path relative to the bundle
//	format.Format                              at load, a format's name or a reference to one
//	a value.Ref, or an interface embedding it  at load, a reference
//	*eval.Expr                                 for each message
//	Choice[T]                                  for each message, a reference
//	Choices[T]                                 for each message, a reference or a list of them
//	hclsyntax.Expression                       by the kind itself
//	Steps                                      the steps nested in the block
//	a struct, *struct or []struct              a nested block: one, optional, repeated
//
// The weir tag gives the name, then any of these flags:
//
//	required  it must be written
//	nullable  a null is kept, and is not as if nothing were written
//	secrets   it, or the nested block, may take sensitive variables, though its kind may not
//	label     the field takes the block's label
//	after     the expression sees the labels of the nested steps
//	isolated  the labels of the nested steps are not seen outside them
//	inline    the struct's fields belong to the enclosing block
//
// Other tags are help (a sentence or two), default (HCL; text needs no quotes), oneof (choices,
// separated by commas), min (a least number), and sees (the names, such as
// response, that come into scope).
//
// Every block but a required nested one also takes `enabled`, and is as if not
// written where that is false.
package block

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/value"
)

// Role says where a kind of block may stand.
type Role uint8

// The roles of a kind.
const (
	TopLevel    Role = iota // at the top of a file; its struct embeds Decl
	InFlow                  // declared beside a flow's steps; its struct embeds Decl
	TriggerRole             // first in a flow
	StepRole                // in any list of steps
)

// Effects says what a step does besides computing.
type Effects uint16

// The effects of a step.
const (
	ReplacesBody Effects = 1 << iota // without a label, its result becomes the body
	HasResult                        // with a label, its result is step.<label>
	NeedsLabel                       // its result is all that it does
	Reaches                          // it calls something outside, so tests mock it
	Remembers                        // it reads or writes the store
	EndsFlow                         // no step may follow it
	Decides                          // it may drop, hold or refuse a message, and so end a cycle of flows
	Holds                            // it leaves a transaction or a file open for later steps
	OnlyComputes                     // it is of no use unless something takes its result
)

// Kind is one kind of block.
type Kind struct {
	Keyword string // the block's type: "publish", "connection"
	Variant string // its first label, where kinds share a keyword: "http"
	Role    Role
	Effects Effects
	// Secrets lets the block's attributes take sensitive variables.
	Secrets bool
	// Provides are the names that a trigger brings into its flow's scope.
	Provides []string
	Help     string
	// Example is the block in HCL, for the reference page.
	Example string
	// New returns a pointer to the kind's struct.
	New func() any
}

// Checker is implemented by a kind's struct that has rules across its
// attributes, or something to prepare. Check runs once the block has decoded
// without error. It opens no connection.
type Checker interface {
	Check(p Problems)
}

// Problems takes what Check finds.
type Problems interface {
	// Errorf reports a mistake at an attribute, or at the block if attribute is
	// "" or was not written. The summary is short and holds no name of the user's;
	// the detail says in sentences what is wrong and what to do.
	Errorf(attribute, summary, detail string, args ...any)
	// Add reports a problem with a place of its own, such as a line of a data file.
	Add(diags ...*hcl.Diagnostic)
	// Has reports whether an attribute was written and is not null. That includes one
	// whose variable has no value, as is usual for secrets under validate and test.
	Has(attribute string) bool
	// Written reports whether an attribute was written, even as null.
	Written(attribute string) bool
	// Range is where Errorf would report.
	Range(attribute string) hcl.Range
}

// AtMostOne reports attributes that exclude each other, and returns whether any is set.
func AtMostOne(p Problems, attributes ...string) bool {
	given := slices.DeleteFunc(slices.Clone(attributes), func(name string) bool { return !p.Has(name) })
	if len(given) > 1 {
		p.Errorf(given[1], "Conflicting attributes", "Set either %s or %s, not both.", given[0], given[1])
	}
	return len(given) > 0
}

// Decl is embedded by what a site declares and refers to. It makes the struct a
// value.Ref.
type Decl struct {
	Kind  *Kind
	Label string
	Range hcl.Range
	// Path is the address: bundle labels, for_each keys and the label, joined by dots.
	Path string
	// Dir is the site's folder on disk, or "" for a site built into weir.
	Dir string
	// Used is set if anything refers to the declaration.
	Used bool
	// Settings is what was written, or defaulted, in order. Plans compare it.
	Settings []Setting
}

// Declared is a pointer to a struct that embeds Decl.
type Declared interface {
	value.Ref
	Declaration() *Decl
}

// Declaration implements Declared.
func (d *Decl) Declaration() *Decl { return d }

// Keyword implements value.Ref.
func (d *Decl) Keyword() string { return d.Kind.Keyword }

// Address implements value.Ref.
func (d *Decl) Address() string { return d.Path }

// TypeName implements value.Value.
func (d *Decl) TypeName() string { return "the " + d.Kind.Title() + " " + d.Path }

// Title names the kind: "queue", "http connection".
func (k *Kind) Title() string {
	if k.Variant == "" {
		return k.Keyword
	}
	return k.Variant + " " + k.Keyword
}
