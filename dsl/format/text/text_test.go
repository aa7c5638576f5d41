package text

import (
	"strings"
	"testing"

	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

func TestWholeText(t *testing.T) {
	const want = " é\r\n"
	for _, data := range []string{want, "\uFEFF" + want, ft.Encode(t, input.UTF16BE, "\uFEFF"+want)} {
		if got := ft.Write(t, Format{}, ft.Parse(t, Format{}, data)); got != want {
			t.Errorf("%q became %q", data, got)
		}
	}
	_, err := Format{}.Parse([]byte("a\nM\xFCller"))
	ft.Refused(t, err, value.Unparsable, "line 2, column 2: the byte 0xFC is not valid UTF-8")
	_, err = Format{}.Append(nil, ft.Object())
	ft.Refused(t, err, value.Unwritable, "it is an object, where text is needed")
}

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 3*input.BufferSize)
	records, err := ft.ReadAll(Format{}.NewReader(strings.NewReader("\uFEFFa \r\n\n\xFC\n" + long)))
	if err != nil || len(records) != 4 {
		t.Fatalf("got %d records, %v", len(records), err)
	}
	for i, want := range []value.Value{value.Text("a "), value.Text(""), nil, value.Text(long)} {
		if records[i].Value != want || records[i].Line != i+1 {
			t.Errorf("record %d is wrong", i)
		}
	}
	ft.Refused(t, records[2].Err, value.Unparsable, "line 3, column 1")

	if out, err := (Format{}).AppendRecord([]byte("a\n"), value.Int(7)); string(out) != "a\n7\n" {
		t.Errorf("wrote %q, %v", out, err)
	}
	_, err = Format{}.AppendRecord(nil, value.Text("a\nb"))
	ft.Refused(t, err, value.Unwritable, "holds a line break")
}
