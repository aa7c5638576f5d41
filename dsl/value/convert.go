package value

import (
	"strconv"
	"strings"
	"time"
)

// Every conversion refuses null with missing_value, and two or more elements
// with not_single.

// Single returns v, unless it is two or more elements.
func Single(v Value) (Value, error) {
	if nodes, ok := v.(Nodes); ok {
		return nil, nodes.notSingle()
	}
	return v, nil
}

// Scalar returns v as one value, with a leaf as its text and xsi:nil as null.
func Scalar(v Value) (Value, error) {
	if n, ok := v.(*Node); ok {
		switch {
		case n.Nil:
			return nil, nil
		case n.IsLeaf():
			return Text(n.Text), nil
		}
	}
	return Single(v)
}

// AsText reads text, a leaf, a number, a bool or a time as text.
func AsText(v Value) (string, error) {
	switch v := v.(type) {
	case Text:
		return string(v), nil
	case *Node:
		if v.IsLeaf() && !v.Nil {
			return v.Text, nil
		}
	case Number:
		return v.Plain()
	case Bool:
		return strconv.FormatBool(bool(v)), nil
	case Time:
		return v.Format(time.RFC3339Nano), nil
	}
	return "", refuse(v, WrongType, "text")
}

// AsNumber reads a number, or numeric text.
func AsNumber(v Value) (Number, error) {
	if n, ok := v.(Number); ok {
		return n, nil
	}
	text, ok := textOf(v)
	if !ok {
		return "", refuse(v, NotNumber, "a number")
	}
	return ParseNumber(text)
}

// AsInt reads a whole number that fits an int.
func AsInt(v Value) (int, error) {
	n, err := AsNumber(v)
	if err != nil {
		return 0, err
	}
	plain, err := n.Plain()
	if err != nil {
		return 0, err
	}
	whole, fraction, _ := strings.Cut(plain, ".")
	i, err := strconv.Atoi(whole)
	if err != nil || strings.Trim(fraction, "0") != "" {
		return 0, Errorf(NotNumber, "%s is not a whole number of at most 18 digits", plain)
	}
	return i, nil
}

// AsBool reads a bool, or its spellings in XML Schema: true, false, 1 and 0.
func AsBool(v Value) (bool, error) {
	if b, ok := v.(Bool); ok {
		return bool(b), nil
	}
	text, ok := textOf(v)
	if !ok {
		return false, refuse(v, NotBool, "true or false")
	}
	switch strings.TrimSpace(text) {
	case "true", "1":
		return true, nil
	case "false", "0":
		return false, nil
	}
	return false, Errorf(NotBool, "%s is not true or false", Quote(text))
}

// AsTime reads a time, or RFC 3339 text. Text with no offset is refused, since
// its zone would be a guess.
func AsTime(v Value) (time.Time, error) {
	if t, ok := v.(Time); ok {
		return t.Time, nil
	}
	text, ok := textOf(v)
	if !ok {
		return time.Time{}, refuse(v, NotTime, "a time")
	}
	t, err := time.ParseInLocation(time.RFC3339Nano, strings.TrimSpace(text), time.UTC)
	if err != nil {
		return t, Errorf(NotTime, "%s is not a time like 2027-01-31T14:30:00Z; read other layouts with parsetime", Quote(text))
	}
	return t, nil
}

// AsList reads a list, or what a path selected: none, one or many. Null is empty.
func AsList(v Value) (List, error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case List:
		return v, nil
	case *Node:
		return List{v}, nil
	case Nodes:
		items := make(List, len(v))
		for i, n := range v {
			items[i] = n.Value()
		}
		return items, nil
	}
	return nil, refuse(v, WrongType, "a list")
}

// AsObject reads an object.
func AsObject(v Value) (*Object, error) {
	if o, ok := v.(*Object); ok {
		return o, nil
	}
	return nil, refuse(v, WrongType, "an object")
}

func textOf(v Value) (string, bool) {
	switch v := v.(type) {
	case Text:
		return string(v), true
	case *Node:
		return v.Text, v.IsLeaf() && !v.Nil
	}
	return "", false
}

func refuse(v Value, code, wanted string) error {
	if IsNull(v) {
		return Errorf(MissingValue, "there is no value where %s is needed", wanted)
	}
	if nodes, ok := v.(Nodes); ok {
		return nodes.notSingle()
	}
	return Errorf(code, "%s is needed, but this is %s", wanted, v.TypeName())
}

// Head cuts text that is longer than limit bytes, and marks the cut.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Quote shows a piece of a message inside an error, cut short if it is long.
func Quote(text string) string {
	const limit = 80
	if len(text) > limit {
		return strconv.Quote(strings.ToValidUTF8(text[:limit], "")) + "…"
	}
	return strconv.Quote(text)
}
