package broker

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/internal/wire"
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
		b = wire.AppendCounted(b, *text)
	}
	b = binary.AppendVarint(b, int64(m.Priority))
	b = binary.AppendVarint(b, m.Timestamp.Unix())
	return appendTable(b, m.Headers)
}

func appendTable(b []byte, table amqp091.Table) []byte {
	b = binary.AppendVarint(b, int64(len(table)))
	if len(table) == 0 {
		return b
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		b = appendField(wire.AppendCounted(b, name), table[name])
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
		return wire.AppendCounted(append(b, 'S'), v)
	case []byte:
		return wire.AppendCounted(append(b, 'x'), v)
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

// ReadProperties sets in m what AppendProperties encoded. Headers may share stored's memory.
func ReadProperties(stored []byte, m *Message) error {
	r := &wire.Reader{Rest: stored}
	for _, text := range texts(m) {
		*text = r.Text()
	}
	m.Priority = uint8(r.Int())
	m.Timestamp = time.Unix(r.Int(), 0).UTC()
	if n := r.Int(); n != 0 {
		m.Headers = readTable(r, n)
	}
	if r.More() {
		r.Fail()
	}
	return r.Err
}

func readTable(r *wire.Reader, n int64) amqp091.Table {
	table := amqp091.Table{}
	r.Repeat(n, func() {
		name := r.Text()
		table[name] = readField(r)
	})
	return table
}

func readField(r *wire.Reader) any {
	kind, n := r.Take(1), r.Int()
	if r.Err != nil {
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
		return string(r.Take(n))
	case 'x':
		return r.Take(n)
	case 'F':
		return readTable(r, n)
	case 'A':
		items := []any{}
		r.Repeat(n, func() { items = append(items, readField(r)) })
		return items
	case 'V':
		return nil
	}
	r.Fail()
	return nil
}
