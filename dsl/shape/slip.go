package shape

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

// Slips are habits of other languages that raise no error here, and give a wrong value.

// subjectLast are the functions whose text comes second, where XPath and most others put it first.
var subjectLast = []string{"matches", "regex", "regexall", "split"}

func (s scope) slipsOfCall(n *eval.Call) {
	name := n.Func.Name
	switch last := len(n.Args) - 1; {
	case last < 1:
	case name == "coalesce" && isEmptyLiteral(n.Args[last]):
		s.diags.Add(diag.Warningf(n.Args[last].Where().Range, "Default that is never given",
			"coalesce skips what is empty, so this gives null. Write try(…, %s).", n.Args[last].Where().Source()))
	case slices.Contains(subjectLast, name) && !isConstant(n.Args[0]) && isConstant(n.Args[1]) && strings.HasPrefix(n.Args[1].Where().Source(), `"`):
		s.diags.Add(diag.Warningf(n.Range, "Arguments in the wrong order",
			"%s takes the %s first, and then the %s.", name, n.Func.Param(0).Name, n.Func.Param(1).Name))
	}
}

func (s scope) slipsOfPath(n *eval.Path) {
	for i, step := range n.Steps {
		if step.Positional && step.Position < 0 {
			s.diags.Add(diag.Warningf(n.Ranges[i], "Negative position", "Positions count from 0, so this finds nothing. For the last item, write element(…, -1)."))
		}
	}
}

func isConstant(n eval.Node) bool {
	_, known := n.(*eval.Const)
	return known
}

func isEmptyLiteral(n eval.Node) bool {
	return slices.Contains([]string{`""`, "[]", "{}"}, n.Where().Source()) && isConstant(n)
}
