package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
)

var (
	codeAndName = []string{"code", "full_name"}
	typed       = []RecordType{
		{Name: "header", Columns: []string{"type", "run"}, Constants: map[string]string{"type": "H"}},
		{Name: "detail", Columns: []string{"type", "account", "amount"}, Constants: map[string]string{"type": "D"}},
	}
)

func prepared(t testing.TB, f Format) *Format {
	t.Helper()
	if err := f.Prepare(); err != nil {
		t.Fatal(err)
	}
	return &f
}

// read gives a file's records as JSON, or the error.
func read(f *Format, file string) string {
	v, err := f.Parse([]byte(file))
	if err != nil {
		return err.Error()
	}
	data, _ := json.Format{}.Append(nil, v)
	return string(data)
}

func inUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "code,full_name\n007,\"Bond, J\"\nNA,Müller\n"
	const want = `[{"code":"007","full_name":"Bond, J"},{"code":"NA","full_name":"Müller"}]`
	for name, file := range map[string]string{
		"clean":              clean,
		"Excel":              "\uFEFFcode,full_name\r\n007,\"Bond, J\"\r\nNA,Müller",
		"Excel for Mac":      strings.ReplaceAll(clean, "\n", "\r"),
		"CR CR LF":           strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"Ctrl-Z":             clean + "\x1A",
		"UTF-16 with tabs":   inUTF16("\uFEFFcode\tfull_name\r\n007\tBond, J\r\nNA\tMüller\r\n", false),
		"UTF-16, big-endian": inUTF16("\uFEFF"+clean, true),
		"semicolons":         "code;full_name\n007;Bond, J\nNA;Müller\n",
		"bars":               "code|full_name\n007|Bond, J\nNA|Müller\n",
		"sep line":           "sep=^\r\ncode^full_name\n007^Bond, J\nNA^Müller\n",
		"Oracle Integration": "DVM,Agents\n" + clean,
		"title":              "Agents\nExported today,\n\n" + clean,
		"empty rows":         "\n,\ncode,full_name\n\n007,\"Bond, J\"\n , \nNA,Müller\n,,\n\n",
		"spaced headings":    " code , full_name \n007,\"Bond, J\"\nNA,Müller\n",
		"typed with spaces":  "code, full_name\n007,\"Bond, J\"\nNA, Müller\n",
		"trailing delimiter": "code,full_name,\n007,\"Bond, J\",\nNA,Müller,\n",
		"only after records": "code,full_name\n007,\"Bond, J\",\nNA,Müller,\n",
	} {
		for _, columns := range [][]string{nil, codeAndName} {
			if got := read(prepared(t, Format{Columns: columns}), file); got != want {
				t.Errorf("%s, columns %v: %s", name, columns, got)
			}
		}
	}
	for name, file := range map[string]string{
		"case, order and words": "Full Name,CODE\n\"Bond, J\",007\nMüller,NA\n",
		"extra columns":         "note,code,full_name,seen\nx,007,\"Bond, J\",\n,NA,Müller,checked\n",
		"title of two cells":    "Exported by,J\n\n" + clean,
		"exact heading wins":    "CODE,code,full_name\nx,007,\"Bond, J\"\ny,NA,Müller\n",
	} {
		if got := read(prepared(t, Format{Columns: codeAndName}), file); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestUndeclaredColumnsAreFoundInAnyCaseOrSpacing(t *testing.T) {
	records, err := (&Format{}).Parse([]byte("Paid On,AMOUNT,Id,ID\nmonday,5,a,b\n"))
	if err != nil {
		t.Fatal(err)
	}
	record := records.(value.List)[0].(*value.Object)
	for name, want := range map[string]value.Value{"paid_on": value.Text("monday"), "amount": value.Text("5"), "ID": value.Text("b"), "id": nil} {
		if got := record.Get(name); got != want {
			t.Errorf("%s is %v", name, got)
		}
	}
}

func TestReading(t *testing.T) {
	no := new(false)
	for _, c := range []struct {
		format     Format
		file, want string
	}{
		{Format{}, "", `[]`},
		{Format{}, "a,b\n  07 ,e\u0301\u212B\n0E68,1.10\n", "[{\"a\":\"  07 \",\"b\":\"e\u0301\u212B\"},{\"a\":\"0E68\",\"b\":\"1.10\"}]"},
		{Format{}, "a;b\n1,5;2\n2,5;3\n", `[{"a":"1,5","b":"2"},{"a":"2,5","b":"3"}]`},
		{Format{}, ",a\n0,x\n", `[{"column1":"0","a":"x"}]`},
		{Format{}, "a\nx\ny\n", `[{"a":"x"},{"a":"y"}]`},
		{Format{}, "a,2026\nx,1\n", `[{"a":"x","2026":"1"}]`},
		{Format{Header: new(true)}, "a,1\nx,5\n", `[{"a":"x","1":"5"}]`},
		{Format{Trim: true}, "a,b\n x ,y\n", `[{"a":"x","b":"y"}]`},
		{Format{Header: no, Columns: []string{"a", "b"}}, "\uFEFF1;2\n3;4", `[{"a":"1","b":"2"},{"a":"3","b":"4"}]`},
		{Format{Header: no}, "1,2\n3\n", `[["1","2"],["3"]]`},
		{Format{SkipLines: 1}, "by,J,today\na,b\n1,2\n", `[{"a":"1","b":"2"}]`},
		{Format{Encoding: "windows-1252"}, "a\n\x80M\xFCller\n", `[{"a":"€Müller"}]`},
		{Format{Encoding: "windows-1252"}, "\uFEFFa\nü\n", `[{"a":"ü"}]`},
		{Format{Quoting: "never"}, "a,b\n\"x,5\" pipe\n", `[{"a":"\"x","b":"5\" pipe"}]`},
		{Format{Records: typed}, "H;7;\nD;01;5\n", `[{"header":{"type":"H","run":"7"}},{"detail":{"type":"D","account":"01","amount":"5"}}]`},

		{Format{}, "a,b\n1,2\nM\xFCller,3\n", `line 3: it holds bytes that are not UTF-8; save the file as UTF-8, or name its encoding`},
		{Format{}, inUTF16("a,b\n1,2\n", false), `line 1: it holds a zero byte; if the file is UTF-16 with no byte order mark, set encoding`},
		{Format{}, inUTF16("\uFEFFa\n", false) + "\x00\xD8\n\x00", `line 2: it holds bytes that are not`},
		{Format{}, "sep=,\na,b\n1,2\n\n3\n", `line 5: it has only 1 of 2 cells`},
		{Format{}, "a,b\nx,1\ny,1,5\n", `line 3: it has 3 cells where 2 are expected; a cell that holds ",", such as a decimal comma, must be in quotes`},
		{Format{}, "a,b,note\nx,1,\ny,1,5,\n", `line 3: it has 4 cells where 3 are expected`},
		{Format{Columns: []string{"a", "b"}}, "a,b,\nx,88,15\n", `line 2: it has 3 cells where 2 are expected`},
		{Format{}, "name\nA\nBond, J\nB\nC\n", `line 3: it has 2 cells where 1 are expected`},
		{Format{}, "a,b;c\n1,2;3\n", `line 1: the cells could be separated by "," or by ";"; set delimiter`},
		{Format{}, "P-1,1001,412.80\n", `line 1: this looks like a record and not a header line, since it holds the number 1001`},
		{Format{}, "PK\x03\x04\x14\x00", `the file is not text but an Excel workbook or a zip archive`},
		{Format{}, "a,a\n1,2\n", `line 1: in the header line, the column "a" is named twice`},
		{Format{}, "a,b\n1,5\" pipe\n", `line 2: a quote is out of place`},
		{Format{}, "a,b\n1,\"open\n2,x\n3,y\n", `line 2: a quote opens here and is not properly closed`},
		{Format{Columns: codeAndName}, "007,Bond\nNA,Namibia\n", `line 1: there is no header line that names the columns code, full_name`},
		{Format{Columns: codeAndName}, "Agents\ncode;name\n1;2\n", `line 2: the header line has no column full_name`},
		{Format{Columns: codeAndName}, "Code,CODE,full_name\n", `line 1: the headings 1 and 2 both name the column code`},
		{Format{Columns: codeAndName}, "007,Bond\ncode,full_name\nna,Namibia\n", `line 1: this looks like a record, but the header line is below it, at line 2`},
		{Format{Records: typed}, "H,7\nX,1\n", `line 2: it has the constants of none of the record types (header, detail)`},
	} {
		got := read(prepared(t, c.format), c.file)
		if got != c.want && !strings.HasPrefix(got, "unparsable: "+c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.file, got, c.want)
		}
	}
}

func TestRowsThatAreNotRecords(t *testing.T) {
	const header, records = "id,name,kwh\n", "P-1,Ann,0.10\nP-2,Bo,0.20\n"
	clean := read(&Format{}, header+records)
	for file, want := range map[string]string{
		header + records + "Total,,0.30\n":                         "line 4: this looks like a row of totals",
		header + records + "\n,GRAND TOTAL:,\"$0,30\"\n,,\n":       "line 5: this looks like a row of totals",
		header + records + ",,0.30":                                "line 4: this looks like a row of totals",
		header + ",,kWh\n" + records:                               "line 2: this looks like a row of units",
		header + "(text),,[m3]\n" + records:                        "line 2: this looks like a row of units",
		header + "P-1,Ann,0.10\n\uFEFF" + header + "P-2,Bo,0.20\n": "line 3: this looks like the header line again",
	} {
		if got := read(&Format{}, file); !strings.Contains(got, want) {
			t.Errorf("%q: %s", file, got)
		}
		if got := read(&Format{OtherRows: "skip"}, file); got != clean {
			t.Errorf("%q, skipping: %s", file, got)
		}
		if got := read(&Format{OtherRows: "read"}, file); strings.Count(got, `"id":`) != 3 {
			t.Errorf("%q, reading: %s", file, got)
		}
	}
	for _, file := range []string{
		header + "P-1,Ann,1\nTotal,,1\nP-3,Cy,2\n",
		header + records + "Total,Energies,0.30\n",
		header + records + "P-3,,0.30\n",
		header + records + ",,0.31\n",
		header + ",Cy,5\n" + records,
		header + "P-0,,n/a\n" + records,
	} {
		want := read(&Format{OtherRows: "read"}, file)
		if got := read(&Format{OtherRows: "skip"}, file); got != want || strings.Count(got, `"id":`) != 3 {
			t.Errorf("%q: %s", file, got)
		}
	}
}

func TestABadRecordIsHandedOverAndTheRestAreRead(t *testing.T) {
	filler := strings.Repeat("x,\"two\nlines\"\n", 10_000)
	r := (&Format{}).NewReader(iotest.HalfReader(strings.NewReader("a,b\n" + filler + "\n1,2,3\r\n4,5\"\n6,7")))
	var seen []string
	for record, err := r.Next(); !errors.Is(err, io.EOF); record, err = r.Next() {
		if err != nil {
			t.Fatal(err)
		}
		if record.Line > 20_001 {
			seen = append(seen, fmt.Sprintf("%d %t %s", record.Line, record.Err != nil, record.Raw))
		}
	}
	if want := []string{"20003 true 1,2,3", "20004 true 4,5\"", "20005 false "}; !reflect.DeepEqual(seen, want) {
		t.Errorf("got %q", seen)
	}
}

func TestAFailedReadYieldsNoShortRecord(t *testing.T) {
	for _, quoting := range []string{"minimal", "never"} {
		file := io.MultiReader(strings.NewReader("a,b\n"+strings.Repeat("x,1000\n", 20_000)+"x,10"), iotest.ErrReader(io.ErrClosedPipe))
		r := prepared(t, Format{Quoting: quoting}).NewReader(file)
		record, err := r.Next()
		for ; err == nil; record, err = r.Next() {
			if b := record.Value.(*value.Object).Get("b"); b != value.Text("1000") {
				t.Fatalf("line %d gave %v", record.Line, b)
			}
		}
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}

func TestLimits(t *testing.T) {
	for file, want := range map[string]string{
		"a,b\n1,\"" + strings.Repeat("x", flat.MaxRecord+1<<20):                 "line 2: a record from here on has more than 16 MB",
		"a,b\n" + strings.Repeat(",", MaxDelimiters+100_000):                    "line 2: a record from here on has more than 16 MB or 1000000 delimiters",
		strings.Repeat("x"+strings.Repeat(",", 999)+"\n", flat.MaxCells/1000+1): "a message may have at most 4000000 records and 10000000 cells",
	} {
		if got := read(&Format{Header: new(false), Delimiter: ","}, file); !strings.HasPrefix(got, "too_large: "+want) {
			t.Errorf("got %.100s, want %s", got, want)
		}
	}
	record := Texts([]string{strings.Repeat("x", 8<<20)})
	if _, err := (&Format{}).Append(nil, slices.Repeat(value.List{record}, 1000)); err == nil || !strings.HasPrefix(err.Error(), "too_large: record 8:") {
		t.Errorf("writing gave %v", err)
	}
}

func TestWriting(t *testing.T) {
	for _, c := range []struct {
		format        Format
		records, want string
	}{
		{Format{}, `[{"a":"=1+1","b":1.10},{"b":null,"a":"x\"y"},{"a":" z"}]`, "a,b\n=1+1,1.10\n\"x\"\"y\",\n\" z\",\n"},
		{Format{}, `{"a":true}`, "a\ntrue\n"},
		{Format{}, `[]`, ""},
		{Format{}, `[["H",1],["D"]]`, "H,1\nD\n"},
		{Format{Columns: codeAndName}, `[]`, "code,full_name\n"},
		{Format{Header: new(false)}, `[{"t":"H"},{"t":"D","n":1}]`, "H\nD,1\n"},
		{Format{Delimiter: ";", LineEnd: "crlf", Quoting: "always"}, `[{"a":1,"b":""}]`, "\"a\";\"b\"\r\n\"1\";\"\"\r\n"},
		{Format{Encoding: "utf-16"}, `[{"a":"ü"},{"a":"b"}]`, inUTF16("\uFEFFa\nü\nb\n", false)},
		{Format{Records: typed}, `[{"header":{"run":7}},{"detail":{"amount":5,"type":"D","account":"01"}}]`, "H,7\nD,01,5\n"},

		{Format{}, `[{"a":1},{"a":1,"b":2}]`, `unwritable: record 2: the field "b" is none of the format's: a`},
		{Format{}, `[{"a":[1]}]`, `unwritable: record 1: the field "a" is a list, which does not fit in one cell`},
		{Format{}, `"x"`, `unwritable: a file of records is written from a list, but this is text`},
		{Format{Quoting: "never"}, `[{"a":"x,y"}]`, `unwritable: record 1: the field "a" holds the delimiter or a line end, which quoting = "never" cannot write: "x,y"`},
		{Format{Encoding: "iso-8859-1"}, `[{"a":"5€"}]`, `unwritable: record 1: the encoding iso-8859-1 has no character '€'`},
		{Format{Records: typed}, `[{"header":{"type":"D"}}]`, `unwritable: record 1: the field "type" of a header record is always "H", but here it is "D"`},
		{Format{Records: typed}, `[{"run":7}]`, `unwritable: record 1: a record must be an object whose one field names its type (header, detail), as in { header = { … } }`},
	} {
		records, err := json.Format{}.Parse([]byte(c.records))
		if err != nil {
			t.Fatal(err)
		}
		got, err := prepared(t, c.format).Append(nil, records)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.records, got, c.want)
		}
	}
}

func TestPrepareRefuses(t *testing.T) {
	for want, f := range map[string]Format{
		"must be one character":     {Delimiter: "||"},
		`"ansi" is not known`:       {Encoding: "ansi"},
		`"a" is named twice`:        {Columns: []string{"a", "a"}},
		"no columns or header line": {Columns: codeAndName, Records: typed},
		"is declared twice":         {Records: []RecordType{typed[0], typed[0]}},
		`the constant "kind"`:       {Records: []RecordType{{Name: "r", Columns: codeAndName, Constants: map[string]string{"kind": "H"}}}},
	} {
		if err := f.Prepare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFormulasStayTextForPeople(t *testing.T) {
	got := string(ForPeople([][]string{{"=1+1", " @x", "-5.0", "-5+A1", "a;=b"}}))
	if want := "\uFEFF" + `"'=1+1","' @x","-5.0","'-5+A1","a;=b"` + "\r\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("a0 ,;|\t\"\nü")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		columns := []string{"a", "b", "c"}
		writer := Format{
			Columns:   columns,
			Delimiter: rapid.SampledFrom(usualDelimiters).Draw(t, "delimiter"),
			LineEnd:   rapid.SampledFrom([]string{"lf", "crlf"}).Draw(t, "line end"),
			Quoting:   rapid.SampledFrom([]string{"minimal", "always"}).Draw(t, "quoting"),
		}
		reader := Format{Columns: columns, OtherRows: "read"}
		if err := errors.Join(writer.Prepare(), reader.Prepare()); err != nil {
			t.Fatal(err)
		}
		rows := rapid.SliceOf(rapid.SliceOfN(cell, 3, 3).Filter(func(r []string) bool { return filledWidth(r) > 0 })).Draw(t, "rows")
		records := value.List{}
		for _, row := range rows {
			records = append(records, reader.shape.Record(Texts(row)))
		}
		file, err := writer.Append(nil, records)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := reader.Parse(file); err != nil || !reflect.DeepEqual(back, records) {
			t.Fatalf("%q: %v", file, err)
		}
		standard := stdcsv.NewReader(bytes.NewReader(file))
		standard.Comma = rune(writer.Delimiter[0])
		if back, err := standard.ReadAll(); err != nil || !reflect.DeepEqual(back[1:], rows) {
			t.Fatalf("encoding/csv reads %q as %q: %v", file, back, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"code,full_name\n1,\"x\"\n", "sep=;\nT\n\na;b\r1;2", "\xFF\xFEa\x00", "DVM,x\ncode, full_name\n1, 2\n", "H,1\nD,2,3"} {
		f.Add([]byte(seed))
	}
	formats := []*Format{{}, prepared(f, Format{Columns: codeAndName}), prepared(f, Format{Records: typed, Quoting: "never", SkipLines: 1})}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, dialect := range formats {
			v, err := dialect.Parse(data)
			if err == nil {
				_, err = json.Format{}.Append(nil, v)
			}
			if err != nil && value.AsError(err).Code != value.Unparsable {
				t.Fatal(err)
			}
		}
	})
}

func benchmarkRecord() value.Value {
	keys := value.NewKeys("account", "name", "amount", "date", "status")
	return &value.Object{Keys: keys, Values: Texts([]string{"0979106595", "Bond, James", "1234.50", "2027-01-31", "ACTIVE"})}
}

func BenchmarkWriteRecord(b *testing.B) {
	record := benchmarkRecord()
	f := (&Format{}).ForFile(record)
	var line []byte
	for b.Loop() {
		line, _ = f.AppendRecord(line[:0], record)
	}
	b.SetBytes(int64(len(line)))
}

func BenchmarkReadMillionRecords(b *testing.B) {
	f, record := &Format{}, benchmarkRecord()
	file, _ := f.AppendOpening(nil, record)
	for range 1_000_000 {
		file, _ = f.AppendRecord(file, record)
	}
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		r := f.NewReader(bytes.NewReader(file))
		for _, err := r.Next(); !errors.Is(err, io.EOF); _, err = r.Next() {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
