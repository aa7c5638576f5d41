package job

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
)

// TraitsOf looks through steps, and all that they call or extend. The site must have loaded.
func TraitsOf(steps block.Steps) Traits {
	traits := Traits{OnlySQL: true}
	within := &dsl.Flow{Decl: block.Decl{Settings: []block.Setting{{Steps: steps}}}}
	within.Inspect(func(setting block.Setting) {
		for _, step := range setting.Steps {
			traits.Effects |= step.Kind.Effects
			traits.OnlySQL = traits.OnlySQL && (step.Kind.Effects&block.Reaches == 0 || step.Kind.Keyword == "sql")
		}
		if setting.Expr != nil {
			eval.Walk(setting.Expr.Root, func(n eval.Node) bool {
				name, ok := n.(*eval.Name)
				traits.SeesLoop = traits.SeesLoop || ok && name.Name == "loop"
				return true
			})
		}
	}, nil)
	return traits
}
