package step

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[Fail](block.Kind{
	Keyword: "fail", Effects: block.Decides,
	Help: "Raises an error.",
	Example: `fail {
  when    = body.order.total < 0
  code    = "negative_total"
  message = "The total is ${body.order.total}."
}`,
})

// Fail raises an error.
type Fail struct {
	When    *eval.Expr `weir:"when" default:"true" help:"Whether to fail."`
	Class   *eval.Expr `weir:"class" default:"\"business\"" oneof:"business,technical" help:"Whose fault it is. A technical error is retried."`
	Code    *eval.Expr `weir:"code" default:"\"failed\"" help:"The error's code."`
	Message *eval.Expr `weir:"message" default:"\"the flow refused the message\"" help:"The error's text."`
	Details *eval.Expr `weir:"details" help:"An object of further attributes for error."`
}

// Run implements executor.Step.
func (s *Fail) Run(f *executor.Frame) (*executor.Body, error) {
	scope := f.Scope()
	if fails, err := s.When.Bool(scope); !fails || err != nil {
		return nil, err
	}
	var failure value.Error
	var err error
	if failure.Class, err = eval.As(s.Class, scope, value.AsClass); err != nil {
		return nil, err
	}
	if failure.Code, err = s.Code.Text(scope); err != nil {
		return nil, err
	}
	_, written := s.Code.Constant()
	failure.CodeIsData = !written
	if failure.Message, err = s.Message.Text(scope); err != nil {
		return nil, err
	}
	if failure.Details, err = s.Details.Object(scope); err != nil {
		return nil, err
	}
	return nil, &failure
}

// Shapes implements shape.Shaper.
func (s *Fail) Shapes(r *shape.Run) shape.Shape {
	if r.Gate(s.When, false) {
		r.Read(s.Class, s.Code, s.Message, s.Details)
	}
	return shape.Unknown
}
