// Package demo plays a bundle's story: it runs the site in the bundle's demo
// folder, does what that site's demo block says, and shows each trip.
//
// The site is copied to a temporary folder, with the bundle's starter rows in
// dvms/<bundle>. If it declares the variable weir_url, that is set to the address
// at which weir listens, for stand-ins that use `receive`.
package demo

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
)

// Kinds are known only to a demo's site: the demo block, and the actions of its scenes.
var Kinds = block.Catalog{{
	Keyword: "demo",
	Help:    "The story that `weir demo` plays. Each action is followed by a wait until the site is quiet.",
	Example: `demo "orders" {
  title = "Orders"
  scene "An order is shipped" {
    say = "The shop sends an order, and the warehouse confirms it."
    send {
      queue = queue.orders
      file  = "order.xml"
    }
    expect { flow = flow.confirm }
  }
}`,
	New: func() any { return new(Story) },
}}

// Story is a demo block.
type Story struct {
	block.Decl
	Title  string  `weir:"title,required" help:"Its heading."`
	Say    string  `weir:"say" help:"A few sentences to begin with."`
	Scenes []Scene `weir:"scene" help:"A part of the story. Its label is its heading."`
	Outro  string  `weir:"outro" help:"What to try next."`
}

// Scene is some narration, and then actions.
type Scene struct {
	Title   string      `weir:"title,label"`
	Say     string      `weir:"say" help:"What is about to happen."`
	Errors  []string    `weir:"errors" help:"The codes of the errors that must be raised. Any other fails the demo."`
	Actions block.Steps `weir:"steps,required" sees:"body,message"`
}

// CheckSite implements dsl.SiteChecker.
func (s *Story) CheckSite(plan *dsl.Plan, _ *dsl.Flow, diags *diag.List) {
	for _, scene := range s.Scenes {
		for _, step := range scene.Actions {
			if !isAction(step) {
				misplaced(diags, step.Range, "A scene holds actions. Put the %s step in a flow, and start that with run.", step)
			}
		}
	}
	for _, flow := range plan.Flows {
		flow.EachStep(func(step *block.Step) {
			if isAction(step) {
				misplaced(diags, step.Range, "A %s block belongs in a scene.", step)
			}
		})
	}
}

func misplaced(diags *diag.List, at hcl.Range, detail string, step *block.Step) {
	diags.Errorf(at, "Misplaced block", detail, step.Kind.Keyword)
}

// action is something that a scene does, or makes sure of.
type action interface {
	play(ctx context.Context, p *player) error
}

func isAction(step *block.Step) bool { return slices.Contains(Kinds, step.Kind) }

// declare adds an action to Kinds. Actions are decoded as steps, which keep their order.
func declare[T any, A interface {
	*T
	action
}](keyword, help string) bool {
	Kinds = append(Kinds, &block.Kind{Keyword: keyword, Role: block.StepRole, Help: help, New: func() any { return A(new(T)) }})
	return true
}
