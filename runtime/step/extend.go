package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Extend](block.Kind{
	Keyword: "extend", Effects: block.ReplacesBody | block.HasResult,
	Help:    "Runs whatever is plugged into an extension point, or else the point's default steps. With neither, it does nothing.",
	Example: `extend { point = extension_point.before_send }`,
})

// Extend runs an extension point.
type Extend struct {
	Point *dsl.ExtensionPoint `weir:"point,required" help:"The extension point."`
}

// Run implements executor.Step.
func (s *Extend) Run(f *executor.Frame) (*executor.Body, error) {
	left, err := f.Extend(s.Point)
	if err != nil || left == f.Body() || s.Point.Extension == nil || s.Point.Schema == nil || s.Point.Schema.Loaded.Kind() != "xml" {
		return left, err
	}
	// A service that answers only <ok/> would otherwise take the message's place.
	root, err := rootOf(left)
	if roots := s.Point.Schema.Loaded.Shape(); err != nil || roots.Open || roots.Child(root) != nil {
		return left, err
	}
	what := "a body with no XML root"
	if root != "" {
		what = "<" + root + ">"
	}
	return nil, value.Errorf(value.WrongRoot, "the extension %s left %s, which is no message of the schema %s; to call a service and keep the body, give that step a label",
		s.Point.Extension.Path, what, s.Point.Schema.Path).Locate(diag.At(s.Point.Extension.Range))
}

// rootOf is the local name of the root that a body has as XML, or "".
func rootOf(body *executor.Body) (string, error) {
	v, err := body.Result()
	if text, isText := v.(value.Text); isText {
		v, _ = xml.Format{}.Parse([]byte(text)) // what is not XML has no root
	}
	switch v := v.(type) {
	case *value.Node:
		if v.Kind == value.Document {
			return v.First.Local, err
		}
		return v.Local, err
	case *value.Object:
		if v.Len() == 1 {
			return schema.LocalName(v.Keys.Names()[0]), err
		}
	}
	return "", err
}

// Shapes implements shape.Shaper.
func (s *Extend) Shapes(r *shape.Run) shape.Shape { return s.Point.Shapes(r) }
