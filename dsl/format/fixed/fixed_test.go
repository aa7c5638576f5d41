package fixed

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
)

func fromJSON(source string) value.Value {
	v, err := json.Format{}.Parse([]byte(source))
	if err != nil {
		panic(err)
	}
	return v
}

func fields(source string) *value.Object { return fromJSON(source).(*value.Object) }

func prepared(f Format) *Format {
	if err := f.Prepare(); err != nil {
		panic(err)
	}
	return &f
}

func read(f *Format, file string) string {
	v, err := f.Parse([]byte(file))
	if err != nil {
		return err.Error()
	}
	data, _ := json.Format{}.Append(nil, v)
	return string(data)
}

func write(f *Format, records string) string {
	file, err := f.Append(nil, fromJSON(records))
	if err != nil {
		return err.Error()
	}
	return string(file)
}

func bills() *Format {
	return prepared(Format{Records: []RecordType{
		{Name: "header", Fields: fields(`{"type":1,"run":4}`), Constants: map[string]string{"type": "H"}},
		{Name: "detail", Fields: fields(`{"type":1,"amount":{"width":6,"decimals":2},"name":6}`), Constants: map[string]string{"type": "D"}},
	}})
}

func TestOneField(t *testing.T) {
	for _, c := range []struct{ field, value, written, read string }{
		{`7`, `"Müller"`, "Müller ", `"Müller"`},
		{`4`, `" 07"`, " 07 ", `" 07"`},
		{`{"width":4,"align":"right"}`, `1.5`, " 1.5", `"1.5"`},
		{`{"width":6,"align":"right","pad":"0"}`, `-12.5`, "-012.5", `"-012.5"`},
		{`{"width":5,"pad":"0"}`, `"0123"`, "00123", `"00123"`},
		{`{"width":3,"pad":"*"}`, `"a"`, "a**", `"a"`},
		{`{"width":6,"decimals":2}`, `12.5`, "001250", `12.50`},
		{`{"width":6,"decimals":2}`, `"-0.0500"`, "-00005", `-0.05`},
		{`{"width":2,"decimals":2}`, `0.25`, "25", `0.25`},
		{`{"width":3,"decimals":0}`, `0`, "000", `0`},
		{`{"width":5,"decimals":1,"pad":" "}`, `-2`, "  -20", `-2.0`},
		{`{"width":4,"sign":"leading"}`, `7`, "+007", `7`},
		{`{"width":4,"sign":"trailing"}`, `-7`, "007-", `-7`},
		{`{"width":4,"decimals":2}`, `null`, "    ", `null`},
	} {
		f := prepared(Format{Fields: fields(`{"a":` + c.field + `,"z":1}`)})
		if got := write(f, `{"a":`+c.value+`,"z":"|"}`); got != c.written+"|\n" {
			t.Errorf("%s writes %s as %q", c.field, c.value, got)
		}
		if got := read(f, c.written+"|"); got != `[{"a":`+c.read+`,"z":"|"}]` {
			t.Errorf("%s reads %q as %s", c.field, c.written, got)
		}
	}
}

func TestRecordTypes(t *testing.T) {
	const records = `[{"header":{"type":"H","run":"7"}},{"detail":{"type":"D","amount":12.50,"name":"Bond"}}]`
	if got := write(bills(), `[{"header":{"run":7}},{"detail":{"name":"Bond","amount":12.5}}]`); got != "H7   \nD001250Bond  \n" {
		t.Errorf("got %q", got)
	}
	for _, file := range []string{"H7   \nD001250Bond  \n", "\uFEFFH7\r\n\r\nD001250Bond", "H7      \nD001250Bond  \n  \n"} {
		if got := read(bills(), file); got != records {
			t.Errorf("%q: %s", file, got)
		}
	}
}

func TestEBCDICWithNoLineEnds(t *testing.T) {
	f := prepared(Format{Fields: fields(`{"a":2,"n":{"width":2,"decimals":0}}`), Encoding: "ibm037", LineEnd: "none"})
	const records, file = `[{"a":"A","n":1},{"a":"BC","n":23}]`, "\xC1\x40\xF0\xF1\xC2\xC3\xF2\xF3"
	if got := write(f, records); got != file {
		t.Errorf("got %x", got)
	}
	if got := read(f, file); got != records {
		t.Error(got)
	}
}

func TestRefusals(t *testing.T) {
	untold := prepared(Format{Records: []RecordType{{Name: "a", Fields: fields(`{"type":1}`)}, {Name: "b", Fields: fields(`{"type":1}`)}}})
	unended := prepared(Format{Fields: fields(`{"a":2}`), LineEnd: "none"})
	for _, c := range [][2]string{
		{write(bills(), `{"detail":{"name":"Bond, J"}}`), `unwritable: record 1: the field "name" is 6 characters wide, but "Bond, J" needs 7`},
		{write(bills(), `{"detail":{"amount":-1000}}`), `the field "amount" is 6 characters wide, but "-1000" needs 7`},
		{write(bills(), `{"detail":{"amount":1.005}}`), `the field "amount" has 2 decimals, too few for 1.005; round it`},
		{write(bills(), `{"detail":{"amount":"1,5"}}`), `not_number: record 1: the field "amount" needs a number`},
		{write(bills(), `{"detail":{"name":"a\nb"}}`), `cannot hold the line end`},
		{write(bills(), `{"detail":{"nmae":"a"}}`), `the field "nmae" is none of the format's: type, amount, name`},
		{read(bills(), "H1\nD0012"), `line 2: it ends after 5 of 13 characters, before the end of the field "amount"`},
		{read(bills(), "D001250Bond  x"), `line 1: it has 14 characters, but the fields have only 13`},
		{read(bills(), "D012.50Bond"), `line 1: the field "amount", at character 2, is "012.50", which is not digits`},
		{read(bills(), "\nX"), `line 2: it has the constants of none of the record types (header, detail)`},
		{read(bills(), "D001250M\xFCller"), `line 1: it holds bytes that are not UTF-8`},
		{read(untold, "x"), `line 1: it could be of the type a or b; tell them apart with constants`},
		{read(unended, "ab\ncd\n"), `line 2: the file has line ends`},
		{read(unended, "abc"), `line 2: it ends after 1 of 2 characters`},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf(" got %s\nwant %s", c[0], c[1])
		}
	}
	for source, want := range map[string]string{
		`{}`:                           "needs either fields, or a record block",
		`{"a":0}`:                      `the field "a" needs its width to be a whole number from 1`,
		`{"a":{"pad":"0"}}`:            `the field "a" needs a width`,
		`{"a":{"widht":1}}`:            `the field "a" has no setting "widht"`,
		`{"a":{"width":1,"align":""}}`: `needs its align to be one of left, right`,
		`{"a":{"width":3,"align":"left","pad":"0"}}`: `which would change a number`,
	} {
		if err := (&Format{Fields: fields(source)}).Prepare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestANumberIsReadBackOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, decimals := rapid.IntRange(1, 12).Draw(t, "width"), rapid.IntRange(0, 4).Draw(t, "decimals")
		f := prepared(Format{Fields: fields(fmt.Sprintf(`{"n":{"width":%d,"decimals":%d,"sign":%q,"pad":%q}}`, width, decimals,
			rapid.SampledFrom([]string{"minus", "leading", "trailing"}).Draw(t, "sign"), rapid.SampledFrom([]string{"0", " ", "*"}).Draw(t, "pad")))})
		n := rapid.StringMatching(`-?[0-9]{1,6}(\.[0-9]{1,3})?`).Draw(t, "n")
		records := value.List{value.ObjectOf(value.Field{Name: "n", Value: value.Text(n)})}
		file, err := f.Append(nil, records)
		if err != nil {
			if value.AsError(err).Code != value.Unwritable {
				t.Fatal(err)
			}
			return
		}
		back, err := f.Parse(file)
		if equal, _ := value.Equal(back, records); err != nil || !equal || len(file) != width+1 {
			t.Fatalf("%s was written as %q: %v", n, file, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("H7   \r\nD-01250Müller\n"))
	formats := []*Format{bills(), prepared(Format{Fields: fields(`{"a":1,"n":{"width":3,"sign":"trailing","pad":"*"}}`), LineEnd: "none"})}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, layout := range formats {
			v, err := layout.Parse(data)
			if err == nil {
				_, err = json.Format{}.Append(nil, v)
			}
			if err != nil && value.AsError(err).Code != value.Unparsable {
				t.Fatal(err)
			}
		}
	})
}
