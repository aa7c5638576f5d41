// Package formattest holds the helpers that the formats' tests share.
package formattest

import (
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// T is what these helpers need of testing.T, and of rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Parse reads text that must be good.
func Parse(t T, f format.Format, text string) value.Value {
	t.Helper()
	v, err := f.Parse([]byte(text))
	if err != nil {
		t.Fatalf("parsing %q: %v", text, err)
	}
	return v
}

// Write writes a value that must be writable, and checks that it only appends.
func Write(t T, f format.Format, v value.Value) string {
	t.Helper()
	out, err := f.Append([]byte("before"), v)
	text, appended := strings.CutPrefix(string(out), "before")
	if err != nil || !appended {
		t.Fatalf("writing gave %q, %v", out, err)
	}
	return text
}

// Object makes an object of alternating keys and values. Go's strings and ints
// become texts and numbers.
func Object(pairs ...any) *value.Object {
	var b value.Builder
	for i := 0; i < len(pairs); i += 2 {
		b.Set(pairs[i].(string), Value(pairs[i+1]))
	}
	return b.Object()
}

// Value makes a text of a string and a number of an int.
func Value(v any) value.Value {
	switch v := v.(type) {
	case nil:
		return nil
	case string:
		return value.Text(v)
	case int:
		return value.Int(v)
	}
	return v.(value.Value)
}

// Path makes selectors of names and positions.
func Path(steps ...any) []value.Selector {
	path := make([]value.Selector, len(steps))
	for i, step := range steps {
		if position, ok := step.(int); ok {
			path[i] = value.At(position)
		} else {
			path[i] = value.Name(step.(string))
		}
	}
	return path
}

// Get follows a path that must raise no error.
func Get(t T, v value.Value, steps ...any) value.Value {
	t.Helper()
	for _, step := range Path(steps...) {
		var err error
		if v, err = value.Select(v, &step); err != nil {
			t.Fatalf("selecting %v: %v", steps, err)
		}
	}
	return v
}

// Text is Get for a place that must hold text.
func Text(t T, v value.Value, steps ...any) string {
	t.Helper()
	text, err := value.AsText(Get(t, v, steps...))
	if err != nil {
		t.Fatalf("reading %v: %v", steps, err)
	}
	return text
}

// Refused checks that err is the message's fault, with this code and these words.
func Refused(t testing.TB, err error, code, words string) {
	t.Helper()
	e, ok := errors.AsType[*value.Error](err)
	if !ok || e.Class != value.Business || e.Code != code || !strings.Contains(e.Message, words) {
		t.Errorf("got %v\nwant %s: …%s…", err, code, words)
	}
}

// ReadAll returns the records before the reader's end or failure.
func ReadAll(r format.Reader) (records []format.Record, err error) {
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, record)
	}
}

// Encode returns text as the bytes of another encoding.
func Encode(t T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatalf("encoding %q: %v", text, err)
	}
	return encoded
}
