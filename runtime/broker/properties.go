package broker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

// A message's properties and headers are stored as varints and counted bytes.
// A header's value starts with the letter that AMQP gives its type. As in AMQP,
// times keep whole seconds and an int comes back as an int32, if it fits one.

func texts(m *Message) [7]*string {
	return [...]*string{&m.ID, &m.CorrelationID, &m.ReplyTo, &m.ContentType, &m.ContentEncoding, &m.Type, &m.AppID}
}

// AppendProperties encodes all of a message but its body. Equal messages give equal bytes.
func AppendProperties(b []byte, m *Message) []byte {
	for _, text := range texts(m) {
		b = appendCounted(b, *text)
	}
	b = binary.AppendVarint(b, int64(m.Priority))
	b = binary.AppendVarint(b, m.Timestamp.Unix())
	return appendTable(b, m.Headers)
}

func appendCounted[T string | []byte](b []byte, text T) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

func appendTable(b []byte, table amqp091.Table) []byte {
	b = binary.AppendVarint(b, int64(len(table)))
	if len(table) == 0 {
		return b
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		b = appendField(appendCounted(b, name), table[name])
	}
	return b
}

func appendField(b []byte, field any) []byte {
	number := func(kind byte, n int64) []byte { return binary.AppendVarint(append(b, kind), n) }
	switch v := field.(type) {
	case nil:
		return number('V', 0)
	case bool:
		if v {
			return number('t', 1)
		}
		return number('t', 0)
	case int8:
		return number('b', int64(v))
	case uint8:
		return number('B', int64(v))
	case int16:
		return number('s', int64(v))
	case uint16:
		return number('u', int64(v))
	case int:
		if v != int(int32(v)) {
			return number('l', int64(v))
		}
		return number('I', int64(v))
	case int32:
		return number('I', int64(v))
	case uint32:
		return number('i', int64(v))
	case int64:
		return number('l', v)
	case float32:
		return number('f', int64(math.Float32bits(v)))
	case float64:
		return number('d', int64(math.Float64bits(v)))
	case time.Time:
		return number('T', v.Unix())
	case amqp091.Decimal:
		return number('D', int64(v.Value)<<8|int64(v.Scale))
	case string:
		return appendCounted(append(b, 'S'), v)
	case []byte:
		return appendCounted(append(b, 'x'), v)
	case amqp091.Table:
		return appendTable(append(b, 'F'), v)
	case []any:
		b = number('A', int64(len(v)))
		for _, item := range v {
			b = appendField(b, item)
		}
		return b
	}
	return appendField(b, fmt.Sprint(field))
}

var errDamaged = errors.New("its stored properties are damaged")

// ReadProperties sets in m what AppendProperties encoded. Headers may share stored's memory.
func ReadProperties(stored []byte, m *Message) error {
	r := reader{rest: stored}
	for _, text := range texts(m) {
		*text = string(r.bytes(r.number()))
	}
	m.Priority = uint8(r.number())
	m.Timestamp = time.Unix(r.number(), 0).UTC()
	if n := r.number(); n != 0 {
		m.Headers = r.table(n)
	}
	if r.damaged || len(r.rest) > 0 {
		return errDamaged
	}
	return nil
}

// reader gives zeros once it has met damage.
type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) fail() { r.rest, r.damaged = nil, true }

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// count checks a number of things that take at least a byte each.
func (r *reader) count(n int64) int {
	if n < 0 || n > int64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) bytes(n int64) []byte {
	size := r.count(n)
	b := r.rest[:size:size]
	r.rest = r.rest[size:]
	return b
}

func (r *reader) table(n int64) amqp091.Table {
	table := amqp091.Table{}
	for left := r.count(n); left > 0 && !r.damaged; left-- {
		name := string(r.bytes(r.number()))
		table[name] = r.field()
	}
	return table
}

func (r *reader) field() any {
	kind, n := r.bytes(1), r.number()
	if r.damaged {
		return nil
	}
	switch kind[0] {
	case 't':
		return n != 0
	case 'b':
		return int8(n)
	case 'B':
		return uint8(n)
	case 's':
		return int16(n)
	case 'u':
		return uint16(n)
	case 'I':
		return int32(n)
	case 'i':
		return uint32(n)
	case 'l':
		return n
	case 'f':
		return math.Float32frombits(uint32(n))
	case 'd':
		return math.Float64frombits(uint64(n))
	case 'T':
		return time.Unix(n, 0).UTC()
	case 'D':
		return amqp091.Decimal{Scale: uint8(n), Value: int32(n >> 8)}
	case 'S':
		return string(r.bytes(n))
	case 'x':
		return r.bytes(n)
	case 'F':
		return r.table(n)
	case 'A':
		items := []any{}
		for left := r.count(n); left > 0 && !r.damaged; left-- {
			items = append(items, r.field())
		}
		return items
	case 'V':
		return nil
	}
	r.fail()
	return nil
}
