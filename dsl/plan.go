package dsl

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
)

// Plan is a loaded site: everything that it and its bundles declare.
type Plan struct {
	Site block.File
	// Declared is in source order, with a bundle's contents where the bundle is.
	Declared []block.Declared
	// Queues includes the error queues.
	Queues []*Queue
	Flows  []*Flow
	DVMs   []*DVM
	// Sources are the files read, by the names that diagnostics give them.
	Sources map[string]*hcl.File
	// TestSites are the tests folders that are sites of their own, since they
	// declare a bundle. They are found only with Options.Tests.
	TestSites []block.File
}

// All returns the declarations of one Go type.
func All[T any](p *Plan) []T {
	var found []T
	for _, declared := range p.Declared {
		if match, ok := declared.(T); ok {
			found = append(found, match)
		}
	}
	return found
}

// Flow finds a flow by its name or address.
func (p *Plan) Flow(name string) (*Flow, error) {
	return find("flow", name, p.Flows, func(f *Flow) string { return f.Name })
}

// Queue finds a queue, or an error queue, by its name or address.
func (p *Plan) Queue(name string) (*Queue, error) {
	return find("queue", name, p.Queues, func(q *Queue) string { return q.Name })
}

// DVM finds a table by its name or address.
func (p *Plan) DVM(name string) (*DVM, error) {
	return find("DVM", name, p.DVMs, func(d *DVM) string { return d.Name })
}

func find[T block.Declared](noun, wanted string, all []T, nameOf func(T) string) (found T, err error) {
	var names, matches []string
	for _, candidate := range all {
		names = append(names, nameOf(candidate))
		if nameOf(candidate) == wanted {
			found, matches = candidate, append(matches, candidate.Address())
		}
	}
	if len(matches) == 1 {
		return found, nil
	}
	for _, candidate := range all {
		if candidate.Address() == wanted {
			return candidate, nil
		}
	}
	if len(matches) > 1 {
		return found, fmt.Errorf("more than one %s is named %q; give its address: %s", noun, wanted, strings.Join(matches, ", "))
	}
	return found, fmt.Errorf("the site has no %s %q.%s", noun, wanted, diag.Suggest(wanted, names))
}
