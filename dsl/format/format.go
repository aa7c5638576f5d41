// Package format turns bytes into values and back. Each format lives in a
// package below this one, and knows nothing of HCL.
package format

import (
	"io"

	"github.com/weirflow/weir/dsl/value"
)

// Format reads and writes whole messages. It is safe for concurrent use.
type Format interface {
	// Kind is the format's name in the language: "xml", "csv".
	Kind() string
	ContentType() string
	// Parse reads data, which must not change afterwards: the value may point
	// into it. Bad input is the error unparsable, with its line and cause.
	Parse(data []byte) (value.Value, error)
	// Append writes v. What the format cannot say exactly is the error
	// unwritable, naming the place in v.
	Append(dst []byte, v value.Value) ([]byte, error)
}

// Records is a format whose files are streams of records.
type Records interface {
	Format
	// NewReader reads r in constant memory.
	NewReader(r io.Reader) Reader
	// AppendRecord writes one record, with its line end.
	AppendRecord(dst []byte, record value.Value) ([]byte, error)
	// AppendOpening writes what precedes a file's records, such as the header
	// line or the root's start tag. first is nil for a file with no records.
	AppendOpening(dst []byte, first value.Value) ([]byte, error)
	// AppendClosing writes what follows a file's records.
	AppendClosing(dst []byte) []byte
}

// Reader yields the records of one file.
type Reader interface {
	// Next returns the next record, or io.EOF. After any other error the file
	// cannot be read further.
	Next() (Record, error)
}

// Record is one record of a file. It stays valid after the next is read.
type Record struct {
	Value value.Value
	Line  int // where it starts, from 1
	// Err is set, with Raw, when this record is bad but the next can be read.
	Err error
	Raw []byte
}
