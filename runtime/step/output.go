package step

import (
	"slices"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

var _ = add(&block.Kind{
	Keyword: "output", Role: block.InFlow,
	Help: "A set of files, which `write` fills and `transfer` delivers. In `name`, `header` and `footer`, `file` has `number`, `thread`, `records` and `totals`, " +
		"and `now()` is when the file was begun. Threads whose files get one name share one file, in their order.",
	Example: `output "bills" {
  format      = "csv"
  name        = "bills_${run.number}_${file.number}.csv"
  max_records = 50000
}`,
	New: func() any { return new(Output) },
})

// Output is a set of rolling files.
type Output struct {
	block.Decl
	Format     format.Format `weir:"format,required" help:"csv, jsonl, xml, text or a declared format."`
	Name       *eval.Expr    `weir:"name,required" sees:"file" help:"Each file's name. One that ends in .gz is compressed."`
	MaxRecords *eval.Expr    `weir:"max_records" help:"The most records in one file. By default, any number."`
	Header     *eval.Expr    `weir:"header" sees:"file" help:"A record, or a list of records, that begins each file."`
	Footer     *eval.Expr    `weir:"footer" sees:"file" help:"A record, or a list of records, that ends each file."`
	Totals     *eval.Expr    `weir:"totals" sees:"record" help:"An object of numbers, computed for each record, that file.totals adds up. Null adds nothing."`
	Empty      bool          `weir:"empty" help:"Whether a transfer with no records still delivers a file."`

	records format.Records
}

// Check implements block.Checker.
func (o *Output) Check(p block.Problems) {
	checkRecords(p, o.Format)
	o.records = asRecords(o.Format)
}

// amounts are what a record adds to the totals, whose names it adds to names as they appear.
func (o *Output) amounts(scope *eval.Scope, names *[]string) (amounts []value.Number, err error) {
	return eval.As(o.Totals, scope, func(v value.Value) ([]value.Number, error) {
		if value.IsNull(v) {
			v = (*value.Object)(nil)
		}
		fields, err := value.AsObject(v)
		if err != nil {
			return nil, err
		}
		for _, name := range fields.Names() {
			if !slices.Contains(*names, name) {
				*names = append(*names, name)
			}
		}
		amounts := make([]value.Number, len(*names))
		for i, name := range *names {
			if amounts[i] = "0"; !value.IsNull(fields.Get(name)) {
				if amounts[i], err = value.AsNumber(fields.Get(name)); err != nil {
					return nil, err
				}
			}
		}
		return amounts, nil
	})
}

// recordsOf reads one record, a list of them, or null for none.
func recordsOf(v value.Value) (value.List, error) {
	switch v.(type) {
	case nil, value.List, value.Nodes:
		return value.AsList(v)
	}
	return value.List{v}, nil
}

// firstRecord stands for a file's first record, of which only the names are kept.
func firstRecord(columns []string) value.Value {
	if columns == nil {
		return nil
	}
	return &value.Object{Keys: value.NewKeys(columns...), Values: make([]value.Value, len(columns))}
}
