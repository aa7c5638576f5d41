package xml

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

// Records is an XML file as a stream of elements, each read as a document of
// its own. Its names are local ones, or exact: {urn:x}name.
type Records struct {
	// Root is the file's root. If empty, any is read, and "records" is written.
	Root string
	// Record names the records, at any depth. If empty, they are the root's children.
	Record string
}

// Kind implements format.Format.
func (Records) Kind() string { return Format{}.Kind() }

// ContentType implements format.Format.
func (Records) ContentType() string { return Format{}.ContentType() }

// NewReader implements format.Records. XML cannot be read past a fault, so
// there are no bad records, only bad files.
func (f Records) NewReader(r io.Reader) format.Reader {
	return &reader{file: r, root: value.Name(f.Root), record: value.Name(f.Record)}
}

// Parse gives the list of the records.
func (f Records) Parse(data []byte) (value.Value, error) {
	if err := input.CheckSize(data); err != nil {
		return nil, err
	}
	records, nodes := value.List{}, 0
	r := reader{file: bytes.NewReader(data), root: value.Name(f.Root), record: value.Name(f.Record)}
	for {
		record, err := r.Next()
		switch nodes += r.recordNodes; {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, err
		case nodes > format.MaxNodes:
			return nil, r.parser.tooManyNodes()
		}
		records = append(records, record.Value)
	}
}

// Append writes a whole file, of a list of records or of one.
func (f Records) Append(dst []byte, v value.Value) ([]byte, error) {
	records, err := value.AsList(v)
	if err != nil {
		records = value.List{v}
	}
	out, err := f.AppendOpening(dst, nil)
	for i := 0; err == nil && i < len(records); i++ {
		out, err = f.AppendRecord(out, records[i])
	}
	if err != nil {
		return dst, err
	}
	return f.AppendClosing(out), nil
}

// AppendOpening implements format.Records.
func (f Records) AppendOpening(dst []byte, _ value.Value) ([]byte, error) {
	w := writer{out: dst}
	if err := f.open(&w); err != nil {
		return dst, output.Finish(formatName, err)
	}
	return append(w.out, ">\n"...), nil
}

func (f Records) rootName() (name, error) { return parseKey(cmp.Or(f.Root, "records")) }

func (f Records) open(w *writer) error {
	root, err := f.rootName()
	if err != nil {
		return err
	}
	w.open(&root)
	return w.bindName(&root)
}

// AppendRecord writes what Format would. Where Record is set, an element takes
// that name, and any other value is put under it unless it is its one key.
func (f Records) AppendRecord(dst []byte, record value.Value) ([]byte, error) {
	if f.Record != "" {
		record = f.named(record)
	}
	w := writer{out: dst}
	err := f.open(&w) // for the namespace that it brings into scope
	if err == nil {
		w.out, w.start, w.depth = w.out[:len(dst)], len(dst), 0
		err = w.root(record)
	}
	if err != nil {
		return dst, output.Finish(formatName, err)
	}
	return append(w.out, '\n'), nil
}

// named returns the record under the name Record, so that it can be read back.
func (f Records) named(record value.Value) value.Value {
	wanted := value.Name(f.Record)
	if n, ok := record.(*value.Node); ok && n.Kind == value.Document {
		record = n.First
	}
	switch record := record.(type) {
	case *value.Node:
		if record.Kind == value.Element {
			renamed := *record
			renamed.Local = wanted.Local
			return &renamed
		}
	case *value.Object:
		if record.Len() == 1 && value.Name(record.Names()[0]).Local == wanted.Local {
			return record
		}
	}
	return value.ObjectOf(value.Field{Name: f.Record, Value: record})
}

// AppendClosing implements format.Records.
func (f Records) AppendClosing(dst []byte) []byte {
	root, _ := f.rootName() // AppendOpening has refused a bad one
	return append(root.appendTo(append(dst, "</"...)), ">\n"...)
}
