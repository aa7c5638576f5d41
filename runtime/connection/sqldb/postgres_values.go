package sqldb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

// postgresParams encodes binds, into memory that it reuses.
type postgresParams struct {
	values  []value.Value
	buffer  []byte
	encoded [][]byte
}

func (p *postgresParams) encode(e Execution, types []uint32) (err error) {
	if p.values, err = e.Statement.arguments(p.values[:0], e.Binds); err != nil {
		return err
	}
	if len(types) != len(p.values) {
		return fmt.Errorf("the database finds %d binds in it, and weir %d", len(types), len(p.values))
	}
	// Never nil, since a nil slice is null and an empty one is empty text.
	p.buffer, p.encoded = slices.Grow(p.buffer[:0], 1), p.encoded[:0]
	for i, v := range p.values {
		if v == nil {
			p.encoded = append(p.encoded, nil)
			continue
		}
		text, err := value.AsText(v)
		if err != nil {
			return err
		}
		start := len(p.buffer)
		if types[i] == pgtype.ByteaOID {
			p.buffer = append(p.buffer, `\x`...)
		}
		p.buffer = append(p.buffer, text...)
		p.encoded = append(p.encoded, p.buffer[start:])
	}
	return nil
}

// postgresRows turns rows of text into objects.
type postgresRows struct {
	keys   *value.Keys
	types  []uint32
	buffer []byte
}

func newPostgresRows(c *link.Call, fields []pgconn.FieldDescription) (*postgresRows, error) {
	names, types := make([]string, len(fields)), make([]uint32, len(fields))
	for i, field := range fields {
		names[i], types[i] = field.Name, field.DataTypeOID
	}
	keys, err := columnKeys(c, names)
	return &postgresRows{keys: keys, types: types}, err
}

// decode makes one string of a row, which its cells share.
func (r *postgresRows) decode(cells [][]byte) (*value.Object, error) {
	r.buffer = r.buffer[:0]
	for _, cell := range cells {
		r.buffer = append(r.buffer, cell...)
	}
	rest := string(r.buffer)
	values := make([]value.Value, len(cells))
	for i, cell := range cells {
		if cell == nil {
			continue
		}
		var err error
		if values[i], err = postgresValue(r.types[i], rest[:len(cell)]); err != nil {
			return nil, fmt.Errorf("column %q: %w", r.keys.Names()[i], err)
		}
		rest = rest[len(cell):]
	}
	return &value.Object{Keys: r.keys, Values: values}, nil
}

// postgresValue reads a cell. What weir has no value for, such as NaN, infinity
// or a date BC, stays the text that the server wrote.
func postgresValue(oid uint32, text string) (value.Value, error) {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.NumericOID:
		if isDigit(text[len(text)-1]) {
			return value.Number(text), nil
		}
	case pgtype.Float4OID, pgtype.Float8OID:
		if isDigit(text[len(text)-1]) {
			return plainNumber(text)
		}
	case pgtype.BoolOID:
		return value.Bool(text == "t"), nil
	case pgtype.TimestampOID:
		return value.Text(strings.Replace(text, " ", "T", 1)), nil
	case pgtype.TimestamptzOID:
		for _, layout := range zonedLayouts {
			if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
				if _, offset := t.Zone(); offset%60 != 0 {
					t = t.UTC() // RFC 3339 cannot write the local mean time of old dates
				}
				return value.Time{Time: t}, nil
			}
		}
	case pgtype.ByteaOID:
		digits, ok := strings.CutPrefix(text, `\x`)
		if !ok {
			return nil, errors.New("to read bytes from this server, add bytea_output=hex to the URL")
		}
		return value.Text(digits), nil
	}
	return value.Text(text), nil
}

var zonedLayouts = []string{time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime + "-07:00:00"}

// plainNumber writes a floating-point number with no exponent, and no negative zero.
func plainNumber(text string) (value.Value, error) {
	plain, err := value.Number(text).Plain()
	if err != nil {
		return nil, err
	}
	return value.ParseNumber(plain)
}
