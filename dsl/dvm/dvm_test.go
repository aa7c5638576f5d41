package dvm

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
)

var countries = Shape{Columns: []string{"code", "name"}, Key: "code"}

const tariffs = `<?xml version="1.0" encoding="UTF-8"?>
<dvm name="Tariffs" xmlns="http://xmlns.oracle.com/dvm">
  <description>By town &amp; region</description>
  <columns>
    <column name="Service Kind"/><column name="Region" qualifier="true" order="2"/>
    <column name="Town" qualifier="true" order="1"/><column name="Tariff" order="3"/>
  </columns>
  <rows>
    <row><cell>water</cell><cell>north</cell><cell>Alby</cell><cell>W1</cell></row>
    <row><cell>water</cell><cell/><cell>Bray</cell><cell>W2</cell><cell/></row>
    <!-- <row><cell>water</cell><cell/><cell/><cell>old</cell></row> -->
    <row><cell>water</cell><cell>north</cell><cell/><cell>W3</cell></row>
    <row><cell>water</cell><cell/><cell/><cell><![CDATA[<W4> ]]></cell></row>
    <row><cell>gas</cell><cell>south</cell><cell>Cork</cell><cell>G1</cell></row>
  </rows>
</dvm>`

func load(t testing.TB, name, file string, shape Shape) *Table {
	t.Helper()
	table, problems := Read(name, []byte(file), shape)
	if problems != nil {
		t.Fatal(problems)
	}
	return table
}

func show(v value.Value, err error) string {
	if err != nil {
		return err.Error()
	}
	data, _ := json.Format{}.Append(nil, v)
	return string(data)
}

// match reads one column of the row that has the cells "column=value,…".
func match(table *Table, cells, want string) string {
	var columns, values []string
	for pair := range strings.SplitSeq(cells, ",") {
		column, v, _ := strings.Cut(pair, "=")
		columns, values = append(columns, column), append(values, v)
	}
	row, found, err := table.Match(columns, values, want)
	if err == nil && !found {
		return show(table.Miss("t", columns, values))
	}
	return show(row.Get(want), err)
}

func TestKeysAreExact(t *testing.T) {
	table := load(t, "t.csv", "\uFEFFcode,name\r\n007,\"Bond, J\"\r\nNA,Namibia\r\nNA,Namibia\r\ne\u0301,\r\n,x\r\n,y", countries)
	for key, want := range map[string]value.Value{
		"007": value.Text("Bond, J"), "NA": value.Text("Namibia"), "e\u0301": value.Text(""),
		"7": nil, "na": nil, "NA ": nil, "\u00E9": nil, "": nil, "|x|": nil,
	} {
		if row, found := table.Lookup(key); row.Get("name") != want || found != (want != nil) {
			t.Errorf("%q gives %v", key, row)
		}
	}
	if n := len(table.Rows()); n != 5 {
		t.Errorf("%d rows", n)
	}
}

func TestQualifiers(t *testing.T) {
	table := load(t, "t.DVM", tariffs, Shape{Columns: []string{"service_kind", "town", "region", "tariff"}, Key: "service_kind", OnMiss: Null})
	for cells, want := range map[string]string{
		"service_kind=water,town=Alby,region=north": `"W1"`,
		"region=north,service_kind=water,town=Bray": `"W2"`,
		"service_kind=water,town=Cork,region=north": `"W3"`,
		"service_kind=water,region=north":           `"W3"`,
		"service_kind=water,town=Alby,region=south": `"<W4> "`,
		"service_kind=water":                        `"<W4> "`,
		"service_kind=gas":                          `"G1"`,
		"service_kind=gas,town=,region=south":       `null`,
		"tariff=W1":                                 `"W1"`,
	} {
		if got := match(table, cells, "tariff"); got != want {
			t.Errorf("%s gives %s, want %s", cells, got, want)
		}
	}
	if row, _ := table.Lookup("water"); row.Get("tariff") != value.Text("<W4> ") {
		t.Errorf("the key gives %v", row)
	}
}

func TestMatch(t *testing.T) {
	const three, two = "a,b,c\n1,x,p\n2,x,p\n3|,y,q\n3,|y,r\n", "a,b\n1,x\n"
	for _, c := range []struct {
		file                string
		shape               Shape
		cells, column, want string
	}{
		{three, Shape{}, "b=x", "c", `"p"`},
		{three, Shape{}, "a=3,b=|y", "c", `"r"`},
		{three, Shape{}, "b=x", "a", `dvm_ambiguous: rows with b = "x" give two answers for a: "1" and "2"`},
		{three, Shape{}, "b=x", "", `dvm_ambiguous: rows with b = "x" give two answers for a: "1" and "2"`},
		{three, Shape{}, "a=1,b=y", "c", `dvm_miss: the DVM t has no row with a = "1" and b = "y"`},
		{three, Shape{}, "d=1", "c", `bad_argument: the DVM has no column "d"; it has a, b, c`},
		{two, Shape{OnMiss: Pass}, "a=9", "b", `{"a":null,"b":"9"}`},
		{two, Shape{OnMiss: Pass, PassTo: "b"}, "b=9", "a", `{"a":"9","b":null}`},
		{three, Shape{OnMiss: Pass, PassTo: "c", Key: "a"}, "a=9", "c", `{"a":null,"b":null,"c":"9"}`},
		{three, Shape{OnMiss: Pass, PassTo: "c", Key: "a"}, "c=9", "a", `{"a":"9","b":null,"c":null}`},
		{three, Shape{OnMiss: Pass, PassTo: "c"}, "c=9", "a", `dvm_miss: the DVM t has no row with c = "9"`},
	} {
		if got := match(load(t, "t.csv", c.file, c.shape), c.cells, c.column); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.cells, got, c.want)
		}
	}
}

func TestAMissSaysWhatToAdd(t *testing.T) {
	_, err := Empty(countries).Miss("country", []string{"code"}, []string{"ZZ"})
	if got := show(value.AsError(err).Details, nil); got != `{"dvm":"country","column":"code","value":"ZZ","cells":{"code":"ZZ"}}` {
		t.Error(got)
	}
}

func TestProblems(t *testing.T) {
	const opening = "<dvm><columns><column name='code'/><column name='name'/></columns>\n<rows>\n"
	for _, c := range []struct{ name, file, want string }{
		{"t.csv", "", "{1 Invalid DVM header The file is empty."},
		{"t.csv", "007,Bond\nNA,Namibia\n", "{1 Invalid DVM header There is no header line that names the columns code, name"},
		{"t.csv", "DVM,t\ncode,name\nA,x\n\nA,y\n", `{5 Two DVM rows for one key Line 3 already has a different row for code = "A".`},
		{"t.csv", "code,name\nA,x\nB\nC,M\xFCller\n", "set delimiter.} {4 Invalid DVM row It holds bytes that are not UTF-8"},
		{"t.dvm", "code,name\n", "Invalid DVM file This is not the XML of an Oracle .dvm file: it holds no element."},
		{"t.dvm", opening + "<row></rows>", "{3 Invalid DVM file This is not the XML"},
		{"t.dvm", opening + "\n<row><cell>A</cell></row></rows></dvm>", "{4 Invalid DVM row This row has 1 cells for 2 columns"},
		{"t.dvm", tariffs, "{1 Invalid DVM header The file's columns are Service Kind, Region, Town, Tariff. They must include code, name"},
		{"t.dvm", strings.NewReplacer("Service Kind", "code", `"Tariff"`, `"name"`).Replace(tariffs), `The file's column "Town" is a qualifier`},
	} {
		if _, problems := Read(c.name, []byte(c.file), countries); !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%q:\n got %v\nwant %s", c.file, problems, c.want)
		}
	}
}

func TestOracleEncodings(t *testing.T) {
	const body = "<dvm><columns><column name='code'/><column name='name'/></columns><rows><row><cell>A</cell><cell>\xFC</cell></row></rows></dvm>"
	wide := []byte{0xFF, 0xFE}
	for _, c := range []byte("<?xml version='1.0' encoding='UTF-16'?>" + body) {
		wide = append(wide, c, 0)
	}
	for _, file := range []string{"<?xml version='1.0' encoding='ISO-8859-1'?>" + body, string(wide)} {
		if got := match(load(t, "t.dvm", file, countries), "code=A", "name"); got != `"ü"` {
			t.Error(got)
		}
	}
}

func TestExportKeepsTheFile(t *testing.T) {
	file := load(t, "t.csv", "\uFEFFDVM;Countries\r\nName;note;CODE\r\nNamibia;not null;NA\r\nGone;;XX\r\n", countries)
	renamed, _ := file.Set("NA", map[string]string{"name": "=A1;"})
	added, _ := file.Set("", map[string]string{"code": "007", "name": "Bond"})
	table, _ := file.Apply([]Override{added, renamed, file.Delete("XX")})
	got, err := table.Export("t.csv")
	if want := "\uFEFFDVM;Countries\r\nName;note;CODE\r\n\"=A1;\";not null;NA\r\nBond;;007\r\n"; string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOracleExportIsReadBack(t *testing.T) {
	table := load(t, "t.dvm", tariffs, Shape{})
	file, err := table.Export("other.dvm")
	if err != nil {
		t.Fatal(err)
	}
	back := load(t, "t.dvm", string(file), Shape{})
	if !sameRows(table, back) || fmt.Sprint(back.Shape().Qualifiers) != "[Town Region]" || !strings.Contains(string(file), `name="Tariffs">`+"\n  <description>By town &amp; region<") {
		t.Errorf("got %s", file)
	}
}

func sameRows(a, b *Table) bool {
	return maps.EqualFunc(a.byID, b.byID, func(x, y *value.Object) bool { return maps.Equal(Cells(x), Cells(y)) })
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(tariffs))
	f.Add([]byte("DVM,x\nCode;name;x\nA;\"b\";\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, shape := range map[string]Shape{"t.csv": countries, "t.dvm": {}} {
			table, problems := Read(name, data, shape)
			if problems != nil {
				continue
			}
			for _, row := range table.Rows() {
				if found, _ := table.Row(table.RowID(row.(*value.Object))); found != row {
					t.Fatalf("%v cannot be found", row)
				}
			}
			if _, err := table.Export(name); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// BenchmarkLookup asks for ten codes in turn, as messages repeat a few.
func BenchmarkLookup(b *testing.B) {
	for _, rows := range []int{10, 1_000_000} {
		file, codes := []byte("code,name\n"), make([]string, 10)
		for i := range rows {
			file = fmt.Appendf(file, "%07d,%07d\n", i, i)
			codes[i*len(codes)/rows] = fmt.Sprintf("%07d", i)
		}
		table, byName := load(b, "t.csv", string(file), countries), []string{"name"}
		match(table, "name=x", "code")
		b.Run("key/"+strconv.Itoa(rows), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, found := table.Lookup(codes[i%10]); !found {
					b.Fatal("missed")
				}
			}
		})
		b.Run("match/"+strconv.Itoa(rows), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, found, _ := table.Match(byName, codes[i%10:][:1], "code"); !found {
					b.Fatal("missed")
				}
			}
		})
	}
}
