// Package trigger holds the kinds of trigger, a file each.
package trigger

import "github.com/weirflow/weir/dsl/block"

// Kinds are the triggers.
var Kinds block.Catalog

// declare adds a trigger to Kinds, so that a new trigger is one new file.
func declare[T any](kind block.Kind) *block.Kind {
	kind.Role, kind.New = block.TriggerRole, func() any { return new(T) }
	Kinds = append(Kinds, &kind)
	return &kind
}
