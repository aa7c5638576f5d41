package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/work"
)

var _ = declare[Write](block.Kind{
	Keyword: "write", Effects: block.Holds,
	Help:    "Adds records to an output. Nobody sees them until a transfer, and a turn of a loop that fails takes its own back.",
	Example: `write { output = output.bills }`,
})

// Write adds records to an output.
type Write struct {
	Output *Output    `weir:"output,required" help:"One of the flow's outputs."`
	Body   *eval.Expr `weir:"body" help:"A record, a list of records, or null for none. By default, the body."`
}

// CheckSite implements dsl.SiteChecker.
func (s *Write) CheckSite(_ *dsl.Plan, flow *dsl.Flow, diags *diag.List) {
	transferred := false
	flow.EachStep(func(step *block.Step) {
		transfer, ok := step.Impl.(*Transfer)
		transferred = transferred || ok && transfer.Output == s.Output
	})
	if !transferred {
		diags.Errorf(s.Output.Range, "Output is never transferred", "Records are written to %s, and no transfer step delivers them.", s.Output.Label)
	}
}

// Run implements executor.Step.
func (s *Write) Run(f *executor.Frame) (_ *executor.Body, err error) {
	var v value.Value
	if s.Body == nil || s.Body.IsName("body") {
		v, err = f.Body().Result()
	} else {
		v, err = s.Body.Eval(f.Scope())
	}
	if err != nil {
		return nil, err
	}
	records, err := recordsOf(v)
	if err != nil {
		return nil, err
	}
	output, most := s.Output, 0
	if output.MaxRecords != nil {
		if most, err = eval.As(output.MaxRecords, f.Scope(), loopCount{name: "max_records"}.read); err != nil {
			return nil, err
		}
	}
	series := f.Work().Series(f.Flow().Path, output.Path)
	for _, record := range records {
		if err := s.append(f, series, record, most); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// Shapes implements shape.Shaper.
func (s *Write) Shapes(r *shape.Run) shape.Shape {
	records := r.Body()
	if s.Body != nil {
		records = r.Of(s.Body)
	}
	if declared, ok := s.Output.Format.(interface{ Layout() flat.Types }); ok {
		for _, written := range []shape.Shape{records, r.Of(s.Output.Header), r.Of(s.Output.Footer)} {
			r.HoldRecords(written, declared.Layout())
		}
	}
	return shape.Unknown
}

func (s *Write) append(f *executor.Frame, series *work.Series, record value.Value, most int) (err error) {
	output := s.Output
	var amounts []value.Number
	if output.Totals != nil {
		f.Bind("record", record)
		if amounts, err = output.amounts(f.Scope(), &series.Totals); err != nil {
			return err
		}
	}
	if series.Format == nil || series.Size == 0 {
		series.Format = output.records
		// Where the first record names the columns, it holds the others to them.
		if pinning, ok := output.records.(interface {
			ForFile(first value.Value) format.Records
		}); ok {
			if fields, ok := record.(*value.Object); ok && series.Size == 0 {
				series.Columns = fields.Names()
			}
			series.Format = pinning.ForFile(firstRecord(series.Columns))
		}
	}
	return series.Append(record, amounts, most, f.Now)
}
