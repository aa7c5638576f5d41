package step

import (
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Validate](block.Kind{
	Keyword: "validate",
	Help:    "Checks the body against a schema. If it departs from it, the business error `invalid` names each offending path, and lists them in `error.violations`.",
	Example: `validate { schema = schema.order }`,
})

// Validate checks a body.
type Validate struct {
	Schema *dsl.Schema `weir:"schema,required" help:"The schema."`
}

// Run implements executor.Step.
func (s *Validate) Run(f *executor.Frame) (*executor.Body, error) {
	// What is checked is what would be sent.
	document, err := f.Body().Document()
	if err != nil {
		return nil, err
	}
	var texts []string
	var violations value.List
	for _, violation := range s.Schema.Loaded.Validate(document) {
		texts = append(texts, violation.String())
		violations = append(violations, value.ObjectOf(
			value.Field{Name: "path", Value: value.Text(violation.Path)},
			value.Field{Name: "message", Value: value.Text(violation.Message)}))
	}
	if len(violations) == 0 {
		return nil, nil
	}
	return nil, value.Errorf(value.Invalid, "the body does not match the schema %s: %s", s.Schema.Path, strings.Join(texts, "; ")).
		With("violations", violations)
}

// Shapes implements shape.Shaper.
func (s *Validate) Shapes(r *shape.Run) shape.Shape {
	r.SetBody(r.Body().Narrowed(s.Schema.Described()))
	return shape.Unknown
}
