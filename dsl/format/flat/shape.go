package flat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// Shape is the columns of one type of record.
type Shape struct {
	Name      string // "" where a file has only one type
	Keys      *value.Keys
	Constants []Constant

	wrapper *value.Keys // the one key Name
}

// Constant is a column that always holds the same text.
type Constant struct {
	Column int
	Text   string
}

// NewShape checks the columns and constants of a type of record.
func NewShape(name string, columns []string, constants map[string]string) (*Shape, error) {
	s := &Shape{Name: name, Keys: value.NewKeys(columns...), wrapper: value.NewKeys(name)}
	for i, column := range columns {
		if s.Keys.Index(column) != i {
			return nil, fmt.Errorf("the column %q is named twice", column)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(constants)) {
		i := s.Keys.Index(column)
		if i < 0 {
			return nil, fmt.Errorf("the constant %q is none of the fields %s", column, strings.Join(columns, ", "))
		}
		s.Constants = append(s.Constants, Constant{i, constants[column]})
	}
	return s, nil
}

// Record makes the record that has these values, one for each column.
func (s *Shape) Record(values []value.Value) value.Value {
	record := &value.Object{Keys: s.Keys, Values: values}
	if s.Name == "" {
		return record
	}
	return &value.Object{Keys: s.wrapper, Values: []value.Value{record}}
}

// Values returns a record's values in the order of the columns, which the
// caller must not change. An absent field is null; one with no column is an
// error, since it would be lost.
func (s *Shape) Values(record value.Value) ([]value.Value, error) {
	fields, err := Fields(record)
	if err != nil {
		return nil, err
	}
	columns := s.Keys.Names()
	if len(s.Constants) == 0 && slices.Equal(fields.Names(), columns) {
		return fields.Values, nil
	}
	values := make([]value.Value, len(columns))
	for name, v := range fields.All() {
		i := s.Keys.Index(name)
		if i < 0 {
			return nil, value.Errorf(value.Unwritable, "the field %q is none of the format's: %s", name, strings.Join(columns, ", "))
		}
		values[i] = v
	}
	for _, c := range s.Constants {
		given, err := Cell(columns[c.Column], values[c.Column])
		if err != nil {
			return nil, err
		}
		if given != "" && given != c.Text {
			return nil, value.Errorf(value.Unwritable, "the field %q of a %s record is always %q, but here it is %s", columns[c.Column], s.Name, c.Text, value.Quote(given))
		}
		values[c.Column] = value.Text(c.Text)
	}
	return values, nil
}

// Fields reads a record to be written as an object.
func Fields(record value.Value) (*value.Object, error) {
	fields, ok := record.(*value.Object)
	if !ok {
		return nil, value.Errorf(value.Unwritable, "a record must be an object of fields, but this is %s", value.TypeName(record))
	}
	return fields, nil
}

// Types are the types of record in a file.
type Types []*Shape

// Add declares one more type.
func (ts *Types) Add(name string, columns []string, constants map[string]string) error {
	if ts.index(name) >= 0 {
		return fmt.Errorf("the record %q is declared twice", name)
	}
	if len(columns) == 0 {
		return fmt.Errorf("the record %q has no fields", name)
	}
	shape, err := NewShape(name, columns, constants)
	if err != nil {
		return fmt.Errorf("in the record %q, %w", name, err)
	}
	*ts = append(*ts, shape)
	return nil
}

func (ts Types) index(name string) int {
	return slices.IndexFunc(ts, func(s *Shape) bool { return s.Name == name })
}

// Values returns the position of a record's type, and its values in column order.
func (ts Types) Values(record value.Value) (int, []value.Value, error) {
	if ts[0].Name == "" {
		values, err := ts[0].Values(record)
		return 0, values, err
	}
	if wrapper, ok := record.(*value.Object); ok && wrapper.Len() == 1 {
		if i := ts.index(wrapper.Names()[0]); i >= 0 {
			values, err := ts[i].Values(wrapper.Values[0])
			return i, values, err
		}
	}
	return 0, nil, value.Errorf(value.Unwritable, "a record must be an object whose one field names its type (%s), as in { %s = { … } }", ts.names(), ts[0].Name)
}

// Identify returns the position of the one type whose constants a line has, as
// has reports. A type with no constants takes the lines that no other does.
func (ts Types) Identify(has func(position int, c Constant) bool) (int, error) {
	for _, withConstants := range [...]bool{true, false} {
		found := -1
		for i, s := range ts {
			if (len(s.Constants) > 0) != withConstants || slices.ContainsFunc(s.Constants, func(c Constant) bool { return !has(i, c) }) {
				continue
			}
			if found >= 0 {
				return 0, fmt.Errorf(`it could be of the type %s or %s; tell them apart with constants, as in constants = { %s = "H" }`, ts[found].Name, s.Name, s.Keys.Names()[0])
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return 0, fmt.Errorf("it has the constants of none of the record types (%s)", ts.names())
}

// Names are the types' names.
func (ts Types) Names() []string {
	names := make([]string, len(ts))
	for i, s := range ts {
		names[i] = s.Name
	}
	return names
}

func (ts Types) names() string { return strings.Join(ts.Names(), ", ") }
