package dsl

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
)

// SiteChecker is implemented by a declaration, trigger or step that has rules
// about the rest of the site. CheckSite runs only if all else is right.
type SiteChecker interface {
	// CheckSite gets the flow that a trigger or step runs in, and else nil.
	CheckSite(plan *Plan, flow *Flow, diags *diag.List)
}

// link does what needs the whole site.
func (l *loader) link() {
	plan := l.plan
	plan.Flows, plan.DVMs = All[*Flow](plan), All[*DVM](plan)
	l.linkQueues()
	l.plugExtensions()
	if !l.NoRows {
		for _, folder := range l.folders {
			folder.refuseStrays(plan, l.diags)
		}
	}
	if l.diags.HasErrors() {
		return
	}
	check := func(impl any, flow *Flow) {
		if checker, ok := impl.(SiteChecker); ok {
			checker.CheckSite(plan, flow, l.diags)
		}
	}
	for _, flow := range plan.Flows {
		flow.EachStep(func(step *block.Step) { flow.Effects |= step.Kind.Effects })
	}
	for _, flow := range plan.Flows {
		flow.EachStep(func(step *block.Step) { check(step.Impl, flow) })
		if flow.Trigger != nil {
			check(flow.Trigger.Impl, flow)
		}
	}
	for _, declared := range plan.Declared {
		check(declared, nil)
	}
	l.checkShapes()
	l.checkWiring()
	l.warnOfUnused()
}

func (l *loader) linkQueues() {
	declared := All[*Queue](l.plan)
	byName := map[string]*Queue{}
	for _, queue := range declared {
		if other, taken := byName[queue.Name]; taken {
			l.diags.Errorf(queue.Range, "Duplicate queue name", "The queues %s and %s (%s) are both named %q.", queue.Path, other.Path, diag.At(other.Range), queue.Name)
			continue
		}
		byName[queue.Name] = queue
	}
	for _, queue := range declared {
		if byName[queue.Name] != queue {
			continue
		}
		l.plan.Queues = append(l.plan.Queues, queue)
		switch named, exists := byName[queue.ErrorQueueName]; {
		case !exists:
			byName[queue.ErrorQueueName] = queue.Errors
			l.plan.Queues = append(l.plan.Queues, queue.Errors)
		case named.ErrorsOf != nil:
			l.diags.Errorf(queue.Range, "Shared error queue",
				"%q is already the error queue of %s. Each queue needs its own, so that a retry knows where a message belongs.", named.Name, named.ErrorsOf.Path)
		default:
			named.ErrorsOf, queue.Errors = queue, named
		}
	}
}

func (l *loader) plugExtensions() {
	extensions := All[*Extension](l.plan)
	for _, extension := range extensions {
		if other := extension.Point.Extension; other != nil {
			l.diags.Errorf(extension.Range, "Two extensions on one point",
				"The extension %s (%s) is already plugged into %s. Put the steps of both in one.", other.Path, diag.At(other.Range), extension.Point.Path)
			continue
		}
		extension.Point.Extension = extension
	}
	// References cannot form a cycle, but plugging in can.
	for _, extension := range extensions {
		within := &Flow{Decl: block.Decl{Settings: []block.Setting{{Steps: extension.Steps}}}}
		within.Inspect(nil, func(reached block.Declared) {
			if reached == extension {
				l.diags.Errorf(extension.Range, "Cycle", "The steps of this extension lead back to its own point, %s.", extension.Point.Path)
			}
		})
	}
}
