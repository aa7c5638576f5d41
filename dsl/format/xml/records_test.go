package xml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

func TestReadRecords(t *testing.T) {
	const file = "<file xmlns:t=\"urn:t\">\n<head/>\n<batch xmlns=\"urn:b\">\n<rec>é</rec>\n</batch>\n<rec><rec/></rec></file>"
	for _, c := range []struct {
		f    Records
		want []string
	}{
		{Records{Record: "rec"}, []string{`4 <rec xmlns="urn:b" xmlns:t="urn:t">é</rec>`, `6 <rec xmlns:t="urn:t"><rec/></rec>`}},
		{Records{Root: "file", Record: "{}rec"}, []string{`6 <rec xmlns:t="urn:t"><rec/></rec>`}},
		{Records{}, []string{`2 <head xmlns:t="urn:t"/>`, "3 <batch xmlns=\"urn:b\" xmlns:t=\"urn:t\">\n<rec>é</rec>\n</batch>", `6 <rec xmlns:t="urn:t"><rec/></rec>`}},
		{Records{Record: "other"}, nil},
	} {
		for _, data := range []string{file, "\uFEFF" + file, ft.Encode(t, input.UTF16LE, "\uFEFF"+file)} {
			records, err := ft.ReadAll(c.f.NewReader(iotest.OneByteReader(strings.NewReader(data))))
			var got []string
			for _, r := range records {
				got = append(got, fmt.Sprint(r.Line, " ", ft.Write(t, Format{}, r.Value)))
			}
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%+v: %v\ngot  %q\nwant %q", c.f, err, got, c.want)
			}
		}
	}
}

func TestRecordsRefuseABadFile(t *testing.T) {
	for _, c := range malformed {
		_, err := Records{}.Parse([]byte(c.doc))
		ft.Refused(t, err, value.Unparsable, c.words)
	}
	_, err := Records{Root: "b"}.Parse([]byte(`<a/>`))
	ft.Refused(t, err, value.WrongRoot, "root is <a>, not <b>")

	file := readings(3000)
	records, err := ft.ReadAll(Records{Record: "reading"}.NewReader(bytes.NewReader(bytes.TrimSuffix(file, []byte("</usage>")))))
	ft.Refused(t, err, value.Unparsable, "line 3001, column 1: expected </usage>")
	if len(records) != 3000 || ft.Text(t, records[0].Value, "reading", "@seq") != "0" {
		t.Errorf("read %d records before the fault", len(records))
	}

	_, err = ft.ReadAll(Records{}.NewReader(io.MultiReader(bytes.NewReader(file[:2000]), iotest.ErrReader(io.ErrUnexpectedEOF))))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a failed read became %v", err)
	}
}

func TestWindowMayEndAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := documents.Draw(t, "doc")
		root := strings.Index(doc, "<root")
		padding := input.BufferSize - root - rapid.IntRange(0, len(doc)-root).Draw(t, "in the first window")
		doc = doc[:root] + strings.Repeat(" ", padding) + doc[root:]

		var got, want []string
		for child := ft.Parse(t, Format{}, doc).(*value.Node).First.First; child != nil; child = child.Next {
			want = append(want, meaning(child))
		}
		for _, record := range ft.Parse(t, Records{}, doc).(value.List) {
			got = append(got, meaning(record.(*value.Node)))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestRecordsAreNotKept(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	r := Records{}.NewReader(bytes.NewReader(readings(50_000)))
	before := heap()
	for range 45_000 {
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("the reader holds %d bytes", grown)
	}
	runtime.KeepAlive(r)
}

func TestWriteRecords(t *testing.T) {
	records := value.List{o("id", 1), o("rec", o("id", 2)), ft.Parse(t, Format{}, `<line k="3"/>`)}
	want := "<file xmlns=\"urn:f\">\n<rec><id>1</id></rec>\n<rec><id>2</id></rec>\n<rec xmlns=\"\" k=\"3\"/>\n</file>\n"
	if got := ft.Write(t, Records{Root: "{urn:f}file", Record: "rec"}, records); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := ft.Write(t, Records{}, nil); got != "<records>\n</records>\n" {
		t.Errorf("no records gave %q", got)
	}
	_, err := Records{Root: "a b"}.AppendOpening(nil, nil)
	ft.Refused(t, err, value.Unwritable, `"a b" is not a name`)
}

func BenchmarkRecords(b *testing.B) {
	file := readings(10_000)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := ft.ReadAll(Records{}.NewReader(bytes.NewReader(file))); err != nil {
			b.Fatal(err)
		}
	}
}
