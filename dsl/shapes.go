package dsl

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/shape"
)

// checkShapes follows each flow from its trigger. One with none is followed from
// its callers, since they know its body, and else on its own.
func (l *loader) checkShapes() {
	checker := shape.NewChecker(l.diags)
	for _, triggered := range []bool{true, false} {
		for _, flow := range l.plan.Flows {
			if (flow.Trigger != nil) == triggered && (triggered || !checker.Followed[flow]) {
				flow.Shapes(checker.Start(flow.Trigger))
			}
		}
	}
	for _, extension := range All[*Extension](l.plan) {
		if point := extension.Point; !checker.Followed[point] {
			point.Shapes(checker.Start(&block.Step{Range: extension.Range}))
		}
	}
	checker.Finish()
}

// Shapes follows the flow's steps and its policy's, and returns the body that the steps leave.
func (f *Flow) Shapes(r *shape.Run) shape.Shape {
	r.Followed[f] = true
	if f.Policy != nil {
		for _, handler := range []*Handler{f.Policy.Business, f.Policy.Technical} {
			if handler != nil {
				r.Apart(r.Source(), r.Source()).Steps(handler.Steps)
			}
		}
	}
	return r.Steps(f.Steps)
}

// ParamsTakenAsGiven lists the params whose values no type converts and no default replaces.
func (f *Flow) ParamsTakenAsGiven() (labels []string) {
	for _, param := range f.Params {
		if param.TypeSyntax == nil && param.Default == nil {
			labels = append(labels, param.Label)
		}
	}
	return labels
}

// Shapes follows what runs at the point, and returns the body that it leaves.
func (p *ExtensionPoint) Shapes(r *shape.Run) shape.Shape {
	r.Followed[p] = true
	body := r.Body()
	if p.Schema != nil {
		r.Hold(body, p.Schema.Described())
		body = body.Narrowed(p.Schema.Described())
	}
	body = r.Apart(body, r.Source()).Steps(p.Steps())
	if p.Schema == nil {
		return body.Loose() // the flow may read what another site's extension adds
	}
	return r.Hold(body, p.Schema.Described())
}

// Described is the schema as package shape takes it.
func (s *Schema) Described() shape.Schema { return shape.Schema{Schema: s.Loaded, Address: s.Path} }
