package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/format"
	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

var exact = []string{
	`null`, `true`, `""`, `[]`, `{}`, `{"":[{},[false]]}`,
	`{"z":1,"a":null,"id":9007199254740993,"acct":12345678901234567890123}`,
	`[10.50,-0,1E+400,0e-1]`,
	"\"e\u0301\u212B\uF900\uFFFD<&>\"",
	`"\"\\\b\f\n\r\t\u0001"`,
}

func TestRoundTrip(t *testing.T) {
	cases := map[string]string{
		" {\r\n\t\"a\" : [ 1 , 2 ] } ":             `{"a":[1,2]}`,
		`"\/\u00e9\uD83D\uDE00\ufffd"`:             "\"/é😀\uFFFD\"",
		"\uFEFF[1]":                                `[1]`,
		ft.Encode(t, input.UTF16LE, "\uFEFF\"é\""): `"é"`,
	}
	for _, doc := range exact {
		cases[doc] = doc
	}
	for doc, want := range cases {
		if got := ft.Write(t, Format{}, ft.Parse(t, Format{}, doc)); got != want {
			t.Errorf("%q became %s, want %s", doc, got, want)
		}
	}
}

var malformed = map[string]string{
	``:                     "line 1, column 1: expected a value, but found the end of the input",
	"{\n \"é\": nul}":      "line 2, column 7: expected a value, but found 'n'",
	`[1,]`:                 "column 4: expected a value",
	`[,1]`:                 "column 2: expected a value",
	`[1 2]`:                "column 4: expected a comma or ]",
	`{"a":1,}`:             "column 8: expected a key",
	`{"a" 1}`:              "column 6: expected a colon",
	`{"a":1`:               "expected a comma or }, but found the end",
	`{} {}`:                "column 4: expected nothing after the value",
	"1\x00":                "expected nothing after the value",
	`01`:                   "column 2: expected nothing",
	`1.`:                   "expected a digit",
	`-`:                    "expected a digit",
	`1e`:                   "expected a digit",
	`NaN`:                  "expected a value",
	`"a`:                   "expected a closing quote",
	"\"a\nb\"":             `'\n' must be escaped`,
	`"\x"`:                 "column 3: expected an escape",
	`"\u12"`:               "expected an escape",
	`"\uD800"`:             `column 2: \uD800 is half of a surrogate pair`,
	`"\uDC00\uD800"`:       "half of a surrogate pair",
	"\"M\xFCller\"":        "column 3: the byte 0xFC is not valid UTF-8",
	`[{"a":1,"\u0061":2}]`: `column 2: this object has the key "a" twice`,
	`{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0,"l":0,"m":0,"c":0}`: `the key "c" twice`,
}

func TestParseRefuses(t *testing.T) {
	for doc, words := range malformed {
		_, err := Format{}.Parse([]byte(doc))
		ft.Refused(t, err, value.Unparsable, words)
	}
}

func TestLimits(t *testing.T) {
	deepest := ft.Parse(t, Format{}, strings.Repeat("[", format.MaxDepth)+strings.Repeat("]", format.MaxDepth))
	ft.Write(t, Format{}, deepest)
	_, err := Format{}.Append(nil, value.List{deepest})
	ft.Refused(t, err, value.TooLarge, "deeper than the limit")
	_, err = Format{}.Parse(bytes.Repeat([]byte("["), 1<<20))
	ft.Refused(t, err, value.TooLarge, "deeper than the limit")

	nearlyFull := parser{count: MaxValues - 2}
	_, err = nearlyFull.document("[1,2]", 1)
	ft.Refused(t, err, value.TooLarge, "more values than the limit")
}

func TestObjectsOfOneShapeShareKeys(t *testing.T) {
	items := ft.Parse(t, Format{}, `[{"axb":1},{"axb":2},{"ayb":3}]`).(value.List)
	if items[0].(*value.Object).Keys != items[1].(*value.Object).Keys || ft.Text(t, items, 2, "ayb") != "3" {
		t.Errorf("wrong keys in %s", ft.Write(t, Format{}, items))
	}
}

func TestWriteOtherValues(t *testing.T) {
	doc := ft.Parse(t, xml.Format{}, `<r xmlns:i="`+value.SchemaInstance+`"><l>00123</l><l>null</l><n i:nil="1"/></r>`)
	leaves, _ := value.AsList(ft.Get(t, doc, "r", "l"))
	v := ft.Object("l", leaves, "n", ft.Get(t, doc, "r", "n"), "t", value.Time{Time: time.Unix(0, 0).In(time.FixedZone("", -3600))})
	if got, want := ft.Write(t, Format{}, v), `{"l":["00123","null"],"n":null,"t":"1969-12-31T23:00:00-01:00"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err := Format{}.Append(nil, ft.Object("a", value.List{ft.Get(t, doc, "r")}))
	ft.Refused(t, err, value.Unwritable, "a[1] cannot be written as JSON: it is an element with children")
	_, err = Format{}.Append(nil, ft.Object("a", ft.Get(t, doc, "r", "l")))
	ft.Refused(t, err, value.NotSingle, "/r/l occurs 2 times")
	_, err = Format{}.Append(nil, value.Text("\xFF"))
	ft.Refused(t, err, value.Unwritable, "not valid UTF-8")
}

func TestLines(t *testing.T) {
	const file = "\uFEFF{\"a\":1}\r\n\r\n  \n{oops}\r\nnull\n[2]"
	records, err := ft.ReadAll(Lines{}.NewReader(iotest.OneByteReader(strings.NewReader(file))))
	if err != nil || len(records) != 4 || ft.Text(t, records[0].Value, "a") != "1" || records[3].Line != 6 || string(records[1].Raw) != "{oops}" {
		t.Fatalf("got %+v, %v", records, err)
	}
	ft.Refused(t, records[1].Err, value.Unparsable, "line 4, column 2: expected a key")
	_, err = Lines{}.Parse([]byte(file))
	ft.Refused(t, err, value.Unparsable, "line 4, column 2: expected a key")

	if got := ft.Write(t, Lines{}, ft.Parse(t, Lines{}, strings.Replace(file, "{oops}", "", 1))); got != "{\"a\":1}\nnull\n[2]\n" {
		t.Errorf("wrote %q", got)
	}

	records, err = ft.ReadAll(Lines{}.NewReader(io.MultiReader(strings.NewReader(strings.Repeat("1234\n", 500)+"12"), iotest.ErrReader(io.ErrClosedPipe))))
	if len(records) != 500 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a line cut short gave %d records and %v", len(records), err)
	}
}

func standard(t ft.T, doc string) (v any) {
	d := stdjson.NewDecoder(strings.NewReader(doc))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		t.Fatalf("encoding/json refuses %q: %v", doc, err)
	}
	return v
}

// agree holds the parser and the writer to encoding/json, which is laxer only
// about repeated keys, broken characters and depth.
func agree(t ft.T, doc string) {
	if input.ByMark([]byte(doc)).Mark > 0 {
		return
	}
	v, err := Format{}.Parse([]byte(doc))
	if valid := stdjson.Valid([]byte(doc)); valid && err != nil {
		for _, stricter := range []string{"twice", "surrogate", "UTF-8", "deeper"} {
			if strings.Contains(err.Error(), stricter) {
				return
			}
		}
		t.Fatalf("%q is valid, but: %v", doc, err)
	} else if !valid && err == nil {
		t.Fatalf("%q is not valid, but was read", doc)
	} else if valid && !reflect.DeepEqual(standard(t, ft.Write(t, Format{}, v)), standard(t, doc)) {
		t.Fatalf("%q became %q", doc, ft.Write(t, Format{}, v))
	}
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc, err := stdjson.Marshal([]any{
			rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.Float64())).Draw(t, "object"),
			rapid.String().Draw(t, "text"),
		})
		if err != nil {
			t.Fatal(err)
		}
		agree(t, string(doc))
		doc[rapid.IntRange(0, len(doc)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(`{}[]",:\0-.eu `)).Draw(t, "byte")
		agree(t, string(doc))
	})
}

func FuzzParse(f *testing.F) {
	for _, doc := range exact {
		f.Add(doc)
	}
	for doc := range malformed {
		f.Add(doc)
	}
	f.Fuzz(func(t *testing.T, doc string) { agree(t, doc) })
}

const feature = `{"type":"Feature","id":48213,"geometry":{"type":"Point","coordinates":[-122.600013,45.500017]},` +
	`"properties":{"asset":"HYD-048213","kind":"hydrant","status":"ACTIVE","installed":"2011-06-01","diameter":6.5,"owner":null}}`

func BenchmarkParse(b *testing.B) {
	doc := []byte(feature)
	b.SetBytes(int64(len(doc)))
	for b.Loop() {
		if _, err := (Format{}).Parse(doc); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	v, out := ft.Parse(b, Format{}, feature), make([]byte, 0, len(feature))
	b.SetBytes(int64(len(feature)))
	for b.Loop() {
		if _, err := (Format{}).Append(out, v); err != nil {
			b.Fatal(err)
		}
	}
}
