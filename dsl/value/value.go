// Package value holds the data that expressions work on, and every conversion
// between its types. Values are immutable once built, so they are shared freely
// between goroutines. Reading and writing bytes belongs to package format.
package value

import "time"

// Value is one piece of data. The nil Value is null.
type Value interface {
	// TypeName is how messages speak of the value: "text", "a list".
	TypeName() string
}

// Text is a string of valid UTF-8, never normalised or trimmed.
type Text string

// Bool is true or false.
type Bool bool

// Time is an instant, with the zone in which it is written.
type Time struct{ time.Time }

// List is an ordered sequence of values.
type List []Value

// Ref is a reference to something that a site declares, such as a queue.
type Ref interface {
	Value
	// Keyword is the type of the declaring block: "queue", "connection".
	Keyword() string
	// Address is the one spelling used in plans, logs and errors.
	Address() string
}

// TypeName implements Value.
func (Text) TypeName() string { return "text" }

// TypeName implements Value.
func (Bool) TypeName() string { return "a bool" }

// TypeName implements Value.
func (Time) TypeName() string { return "a time" }

// TypeName implements Value.
func (List) TypeName() string { return "a list" }

// TypeName names the type of any value, null included.
func TypeName(v Value) string {
	if IsNull(v) {
		return "null"
	}
	return v.TypeName()
}

// IsNull reports whether v is absent, or an element marked as having no value.
func IsNull(v Value) bool {
	if n, ok := v.(*Node); ok {
		return n.Nil
	}
	return v == nil
}

// IsEmpty reports whether v is null, empty text, or a collection of nothing.
func IsEmpty(v Value) bool {
	switch v := v.(type) {
	case nil:
		return true
	case Text:
		return v == ""
	case *Node:
		return v.Nil || v.First == nil && v.Text == ""
	case List:
		return len(v) == 0
	case *Object:
		return v.Len() == 0
	}
	return false
}

// EachRef visits the references in v, however deep in lists and objects.
func EachRef(v Value, visit func(Ref)) {
	switch v := v.(type) {
	case Ref:
		visit(v)
	case List:
		for _, item := range v {
			EachRef(item, visit)
		}
	case *Object:
		for _, field := range v.All() {
			EachRef(field, visit)
		}
	}
}

// TextOrNull is text, with null for "".
func TextOrNull(text string) Value {
	if text == "" {
		return nil
	}
	return Text(text)
}
