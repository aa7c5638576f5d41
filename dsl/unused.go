package dsl

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

// passive are the keywords of the declarations that do nothing unless something
// refers to them, each with the name that a reference starts with.
var passive = map[string]string{
	"variable": "var", "local": "local", "queue": "queue", "dvm": "dvm", "mapping": "mapping", "schema": "schema", "format": "format",
	"error_policy": "error_policy", "extension_point": "extension_point", "connection": "connection", "state": "state", "output": "output",
}

// warnOfUnused reports the site's own declarations that nothing refers to.
func (l *loader) warnOfUnused() {
	declared := slices.Clone(l.plan.Declared)
	for _, flow := range l.plan.Flows {
		declared = append(declared, flow.Declared...)
	}
	mentioned := sync.OnceValue(l.mentions)
	for _, d := range declared {
		decl := d.Declaration()
		root, isPassive := passive[d.Keyword()]
		label, _, _ := strings.Cut(decl.Label, ".") // without its for_each key
		if !isPassive || decl.Used || strings.HasPrefix(decl.Range.Filename, builtinPrefix) || servesOthers(d) || mentioned()[[2]string{root, label}] {
			continue
		}
		l.diags.Add(diag.Warningf(decl.Range, "Unused "+nounFor(root), "Nothing refers to %s.%s. Use it, or remove it.", root, label))
	}
	l.warnOfUnusedResults(mentioned)
}

// warnOfUnusedResults reports what is computed and then left behind. The message would
// go on as it came, or nowhere, with no error.
func (l *loader) warnOfUnusedResults(mentioned func() map[[2]string]bool) {
	suspect := func(step *block.Step) bool {
		return step.Kind.Effects&block.OnlyComputes != 0 && !strings.HasPrefix(step.Range.Filename, builtinPrefix)
	}
	warn := func(step *block.Step, detail string, args ...any) {
		l.diags.Add(diag.Warningf(step.Range, "Unused result", detail, args...))
	}
	for _, declared := range l.plan.Declared {
		block.Inspect(declared.Declaration().Settings, func(setting block.Setting) {
			for _, step := range setting.Steps {
				if step.Label != "" && suspect(step) && !mentioned()[[2]string{"step", step.Label}] {
					warn(step, "Nothing reads step.%s, and a step with a label leaves the body alone. To replace the body, remove the label.", step.Label)
				}
			}
		})
	}
	for _, flow := range l.plan.Flows {
		if last := len(flow.Steps) - 1; flow.consumes() != nil && last >= 0 && flow.Steps[last].Label == "" && suspect(flow.Steps[last]) {
			warn(flow.Steps[last], "The flow ends here, so nothing gets this body. Put a step that sends it, such as publish, after this one.")
		}
	}
}

// servesOthers reports whether a queue may be there for an outside application.
func servesOthers(d block.Declared) bool {
	q, ok := d.(*Queue)
	return ok && (q.ErrorsOf != nil || slices.ContainsFunc(q.Settings, func(s block.Setting) bool { return !s.Default }))
}

// mentions finds each pair of names that the source joins, as in var.x. That
// includes blocks that are not enabled here, and may be in another environment.
func (l *loader) mentions() map[[2]string]bool {
	pairs := map[[2]string]bool{}
	for _, file := range l.files {
		if file.body == nil {
			continue
		}
		_ = hclsyntax.VisitAll(file.body, func(n hclsyntax.Node) hcl.Diagnostics { // this visitor finds no fault
			var names []string
			switch n := n.(type) {
			case *hclsyntax.FunctionCallExpr:
				names = strings.Split(n.Name, "::")
			case *hclsyntax.ScopeTraversalExpr:
				for _, step := range n.Traversal {
					name, _ := eval.StepName(step)
					names = append(names, name)
				}
			}
			for i := 1; i < len(names); i++ {
				pairs[[2]string{names[i-1], names[i]}] = true
			}
			return nil
		})
	}
	return pairs
}
