// Package step holds the kinds of step, a file each. A step's struct declares
// its attributes, and runs itself.
package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/executor"
)

// Kinds are the steps, and the declarations that only they use.
var Kinds block.Catalog

// declare adds a step to Kinds, so that a new step is one new file.
func declare[T any, S interface {
	*T
	executor.Step
}](kind block.Kind) *block.Kind {
	kind.Role, kind.New = block.StepRole, func() any { return S(new(T)) }
	return add(&kind)
}

func add(kind *block.Kind) *block.Kind {
	Kinds = append(Kinds, kind)
	return kind
}
