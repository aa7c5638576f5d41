package store

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

var errDamaged = errors.New("the record is damaged")

// encoder writes numbers as varints, and text and bytes after their length.
type encoder []byte

func (e *encoder) int(n int64)      { *e = binary.AppendVarint(*e, n) }
func (e *encoder) count(n int)      { e.int(int64(n)) }
func (e *encoder) time(t time.Time) { e.int(toMicros(t)) }

func (e *encoder) bool(b bool) { e.int(bit(b)) }

func (e *encoder) text(texts ...string) {
	for _, s := range texts {
		e.count(len(s))
		*e = append(*e, s...)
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

// decoder reads what an encoder wrote. After a fault it gives zero values.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() { d.rest, d.err = nil, errDamaged }

func (d *decoder) more() bool { return len(d.rest) > 0 }

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) take(n int64) []byte {
	if n < 0 || n > int64(len(d.rest)) {
		d.fail()
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

// each reads a count, and calls read that often.
func (d *decoder) each(read func()) {
	for n := d.int(); n > 0 && d.err == nil; n-- {
		read()
	}
}

func (d *decoder) bool() bool      { return d.int() != 0 }
func (d *decoder) time() time.Time { return fromMicros(d.int()) }
func (d *decoder) string() string  { return string(d.take(d.int())) }

func (d *decoder) text(into ...*string) {
	for _, s := range into {
		*s = d.string()
	}
}

func (d *decoder) bytes() []byte {
	if n := d.int(); n != 0 {
		return d.take(n - 1)
	}
	return nil
}

func (d *decoder) texts() (m map[string]string) {
	d.each(func() {
		if m == nil {
			m = map[string]string{}
		}
		name := d.string()
		m[name] = d.string()
	})
	return m
}

// properties writes all of a message but its body.
func (e *encoder) properties(m *broker.Message) { e.bytes(broker.AppendProperties(nil, m)) }

func (d *decoder) properties(m *broker.Message) {
	if broker.ReadProperties(d.bytes(), m) != nil {
		d.fail()
	}
}
