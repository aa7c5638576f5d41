// Package catalog gathers every kind of block that weir can run.
package catalog

import (
	"slices"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/notify"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/trigger"
)

// Kinds is what a site may use beyond dsl.Kinds.
var Kinds block.Catalog = slices.Concat(
	trigger.Kinds,
	step.Kinds,
	connection.Kinds,
	notify.Kinds,
	sitetest.Kinds,
)
