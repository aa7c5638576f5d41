package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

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
func (e *encoder) properties(m *broker.Message) {
	e.text(m.ID, m.CorrelationID, m.ReplyTo, m.ContentType, m.ContentEncoding, m.Type, m.AppID)
	e.count(int(m.Priority))
	e.int(m.Timestamp.Unix())
	e.table(m.Headers)
}

func (d *decoder) properties(m *broker.Message) {
	d.text(&m.ID, &m.CorrelationID, &m.ReplyTo, &m.ContentType, &m.ContentEncoding, &m.Type, &m.AppID)
	m.Priority = uint8(d.int())
	m.Timestamp = time.Unix(d.int(), 0).UTC()
	if headers := d.table(); len(headers) > 0 {
		m.Headers = headers
	}
}

func (e *encoder) table(t amqp091.Table) {
	e.count(len(t))
	for _, name := range slices.Sorted(maps.Keys(t)) {
		e.text(name)
		e.field(t[name])
	}
}

func (d *decoder) table() amqp091.Table {
	t := amqp091.Table{}
	d.each(func() {
		name := d.string()
		t[name] = d.field()
	})
	return t
}

func (e *encoder) tagged(tag byte, n int64) {
	e.int(int64(tag))
	e.int(n)
}

// field writes a header's value after the letter that AMQP has for its type.
func (e *encoder) field(field any) {
	switch v := field.(type) {
	case nil:
		e.int('V')
	case bool:
		e.int('t')
		e.bool(v)
	case int8:
		e.tagged('b', int64(v))
	case uint8:
		e.tagged('B', int64(v))
	case int16:
		e.tagged('s', int64(v))
	case uint16:
		e.tagged('u', int64(v))
	case int32:
		e.tagged('I', int64(v))
	case uint32:
		e.tagged('i', int64(v))
	case int64:
		e.tagged('l', v)
	case int:
		e.tagged('l', int64(v))
	case float32:
		e.tagged('f', int64(math.Float32bits(v)))
	case float64:
		e.tagged('d', int64(math.Float64bits(v)))
	case time.Time:
		e.tagged('T', v.Unix())
	case amqp091.Decimal:
		e.tagged('D', int64(v.Scale))
		e.int(int64(v.Value))
	case []byte:
		e.int('x')
		e.bytes(v)
	case []any:
		e.tagged('A', int64(len(v)))
		for _, item := range v {
			e.field(item)
		}
	case amqp091.Table:
		e.int('F')
		e.table(v)
	default:
		e.int('S')
		e.text(fmt.Sprint(v))
	}
}

func (d *decoder) field() any {
	switch d.int() {
	case 'V':
		return nil
	case 't':
		return d.bool()
	case 'b':
		return int8(d.int())
	case 'B':
		return uint8(d.int())
	case 's':
		return int16(d.int())
	case 'u':
		return uint16(d.int())
	case 'I':
		return int32(d.int())
	case 'i':
		return uint32(d.int())
	case 'l':
		return d.int()
	case 'f':
		return math.Float32frombits(uint32(d.int()))
	case 'd':
		return math.Float64frombits(uint64(d.int()))
	case 'T':
		return time.Unix(d.int(), 0).UTC()
	case 'D':
		return amqp091.Decimal{Scale: uint8(d.int()), Value: int32(d.int())}
	case 'x':
		return d.bytes()
	case 'A':
		list := []any{}
		d.each(func() { list = append(list, d.field()) })
		return list
	case 'F':
		return d.table()
	case 'S':
		return d.string()
	}
	d.fail()
	return nil
}
