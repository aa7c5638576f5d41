package dsl

import "github.com/weirflow/weir/dsl/block"

var extensionPointKind = &block.Kind{
	Keyword: "extension_point",
	Help:    "A named place where a site can change a flow without editing it. The `extend` step runs it. Steps written in it are the default.",
	Example: `extension_point "before_send" {
  description = "Receives the target message and returns it."
}`,
	New: func() any { return new(ExtensionPoint) },
}

var extensionKind = &block.Kind{
	Keyword: "extension",
	Help: "Steps that replace an extension point's default. They see their own site's names and `body`, `source`, `message`, `item` and `run`, " +
		"never the steps of the flow that they extend.",
	Example: `extension "add_route" {
  point = extension_point.before_send
  map { body = set(body.order.route, "R1") }
}`,
	New: func() any { return new(Extension) },
}

// ExtensionPoint is a place for an Extension.
type ExtensionPoint struct {
	block.Decl
	Description string      `weir:"description" help:"What the steps here receive, and what they must leave as the body."`
	Schema      *Schema     `weir:"schema" help:"What the body looks like here, before and after. weir validate holds extensions to it. At run time, one that leaves a root that an XSD lacks is the error wrong_root."`
	Default     block.Steps `weir:"steps" sees:"body,source,message,item,run"`

	// Extension is nil if none is plugged in.
	Extension *Extension
}

// Extension is steps for an ExtensionPoint.
type Extension struct {
	block.Decl
	Description string          `weir:"description" help:"What it does."`
	Point       *ExtensionPoint `weir:"point,required" help:"The extension point that it plugs into."`
	Steps       block.Steps     `weir:"steps" sees:"body,source,message,item,run"`
}

// Steps are what runs at the point.
func (p *ExtensionPoint) Steps() block.Steps {
	if p.Extension != nil {
		return p.Extension.Steps
	}
	return p.Default
}
