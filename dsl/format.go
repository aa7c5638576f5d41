package dsl

import (
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/format/fixed"
	"github.com/weirflow/weir/dsl/format/xml"
)

var csvKind = &block.Kind{
	Keyword: "format", Variant: "csv",
	Help: "A dialect of delimited text, for use wherever a format is named.",
	Example: `format "csv" "readings" {
  columns   = ["meter", "read_at", "quantity"]
  delimiter = ";"
}`,
	New: func() any { return new(CSVFormat) },
}

var fixedKind = &block.Kind{
	Keyword: "format", Variant: "fixed",
	Help: "Records whose fields have fixed widths. A value too wide for its field is an error, never cut.",
	Example: `format "fixed" "bills" {
  record "detail" {
    fields = { account = 10, amount = { width = 12, align = "right", pad = "0" } }
  }
}`,
	New: func() any { return new(FixedFormat) },
}

var xmlKind = &block.Kind{
	Keyword: "format", Variant: "xml",
	Help: "An XML file as a stream of records, each a document of its own.",
	Example: `format "xml" "payments" {
  root   = "payments"
  record = "payment"
}`,
	New: func() any { return new(XMLFormat) },
}

// CSVFormat is a declared dialect of CSV.
type CSVFormat struct {
	block.Decl
	Options csv.Format `weir:",inline"`
}

// FixedFormat is a declared layout of fixed-width records.
type FixedFormat struct {
	block.Decl
	Options fixed.Format `weir:",inline"`
}

// XMLFormat is a declared stream of XML records.
type XMLFormat struct {
	block.Decl
	Root   string `weir:"root" help:"The element that wraps the records of a written file."`
	Record string `weir:"record" help:"The element that is one record. By default, each child of the root."`
}

// Format implements block.FormatRef.
func (f *CSVFormat) Format() format.Format { return &f.Options }

// Format implements block.FormatRef.
func (f *FixedFormat) Format() format.Format { return &f.Options }

// Format implements block.FormatRef.
func (f *XMLFormat) Format() format.Format { return xml.Records{Root: f.Root, Record: f.Record} }

// Check implements block.Checker.
func (f *CSVFormat) Check(p block.Problems) { refuseFormat(p, f.Options.Prepare()) }

// Check implements block.Checker.
func (f *FixedFormat) Check(p block.Problems) { refuseFormat(p, f.Options.Prepare()) }

func refuseFormat(p block.Problems, err error) {
	if err != nil {
		p.Errorf("", "Invalid format", "%s", diag.Sentence(err.Error()))
	}
}
