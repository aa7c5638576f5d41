package store

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/internal/wire"
)

// encoder writes numbers as varints, and text and bytes after their length.
type encoder []byte

func (e *encoder) int(n int64)      { *e = binary.AppendVarint(*e, n) }
func (e *encoder) count(n int)      { e.int(int64(n)) }
func (e *encoder) time(t time.Time) { e.int(toMicros(t)) }

func (e *encoder) bool(b bool) { e.int(bit(b)) }

func (e *encoder) text(texts ...string) {
	for _, s := range texts {
		*e = wire.AppendCounted(*e, s)
	}
}

// bytes keeps nil apart from empty.
func (e *encoder) bytes(b []byte) {
	if b == nil {
		e.count(0)
		return
	}
	e.count(len(b) + 1)
	*e = append(*e, b...)
}

func (e *encoder) texts(m map[string]string) {
	e.count(len(m))
	for _, name := range slices.Sorted(maps.Keys(m)) {
		e.text(name, m[name])
	}
}

// decoder reads what an encoder wrote.
type decoder struct{ wire.Reader }

func decoderOf(record []byte) decoder { return decoder{wire.Reader{Rest: record}} }

// each reads a count, and calls read that often.
func (d *decoder) each(read func()) { d.Repeat(d.Int(), read) }

func (d *decoder) bool() bool      { return d.Int() != 0 }
func (d *decoder) time() time.Time { return fromMicros(d.Int()) }

func (d *decoder) text(into ...*string) {
	for _, s := range into {
		*s = d.Text()
	}
}

func (d *decoder) bytes() []byte {
	if n := d.Int(); n != 0 {
		return d.Take(n - 1)
	}
	return nil
}

func (d *decoder) texts() (m map[string]string) {
	d.each(func() {
		if m == nil {
			m = map[string]string{}
		}
		name := d.Text()
		m[name] = d.Text()
	})
	return m
}

// properties writes all of a message but its body.
func (e *encoder) properties(m *broker.Message) { e.bytes(broker.AppendProperties(nil, m)) }

func (d *decoder) properties(m *broker.Message) {
	if broker.ReadProperties(d.bytes(), m) != nil {
		d.Fail()
	}
}
