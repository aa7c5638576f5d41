// Package wire reads and writes the parts of stored records: varints, and bytes after their length.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged says that a record is not what was written.
var ErrDamaged = errors.New("the record is damaged")

// AppendCounted writes text after its length.
func AppendCounted[T string | []byte](b []byte, text T) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// Reader gives zero values once it has met damage.
type Reader struct {
	Rest []byte
	Err  error
}

// Fail marks the record as damaged.
func (r *Reader) Fail() { r.Rest, r.Err = nil, ErrDamaged }

// More reports whether anything is left.
func (r *Reader) More() bool { return len(r.Rest) > 0 }

// Int reads a varint.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.Rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Rest = r.Rest[size:]
	return n
}

// Take reads n bytes, which share the record's memory.
func (r *Reader) Take(n int64) []byte {
	if n < 0 || n > int64(len(r.Rest)) {
		r.Fail()
		return nil
	}
	taken := r.Rest[:n:n]
	r.Rest = r.Rest[n:]
	return taken
}

// Text reads what AppendCounted wrote.
func (r *Reader) Text() string { return string(r.Take(r.Int())) }

// Repeat calls read n times, or until the record proves damaged.
func (r *Reader) Repeat(n int64, read func()) {
	if n < 0 {
		r.Fail()
	}
	for ; n > 0 && r.Err == nil; n-- {
		read()
	}
}
