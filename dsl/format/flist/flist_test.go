package flist

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/compare"
	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

const everyType = `# number of field entries allocated 20, used 16
0 FLD_POID               POID [0] 0.0.0.1 /account -1 0
0 FLD_PARENT             POID [0] NULL poid pointer
0 FLD_NAME                STR [0] " say "hi" \n [x] "
0 FLD_NOTE                STR [2] "two
lines"
0 FLD_NONE                STR [0] NULL str ptr
0 FLD_FLAGS               INT [0] -256
0 FLD_STATUS             ENUM [0] 10100
0 FLD_AMOUNT           DECIMAL [0] 12.500000000000000
0 FLD_DUE              DECIMAL [0] NULL pin_decimal_t ptr
0 FLD_START_T          TSTAMP [0] (1798761600) 31/12/2026 16:00:00:000 PM
0 FLD_KEY              BINSTR [0] 2 0aff
0 FLD_DATA                BUF [0] flag/size/offset 0x00 5 0 data:
    0x000000 68656c6c 6f
0 FLD_LINES             ARRAY [16] allocated 20, used 1
1     FLD_INFO             SUBSTRUCT [0] allocated 20, used 1
2         FLD_QTY                 INT [0] 4
0 FLD_LINES             ARRAY [4] NULL array ptr
0 FLD_ANY               ARRAY [*] allocated 0, used 0
0 FLD_GONE             SUBSTRUCT [0] NULL substruct ptr
`

var o = ft.Object

func TestParse(t *testing.T) {
	doc := ft.Parse(t, Format{}, everyType)
	for want, path := range map[string][]any{
		"0.0.0.1 /account -1 0": {"FLD_POID"},
		` say "hi" \n [x] `:     {"FLD_NAME"},
		"two\nlines":            {"FLD_NOTE"},
		"12.500000000000000":    {"FLD_AMOUNT"},
		"1798761600":            {"FLD_START_T"},
		"ENUM":                  {"FLD_STATUS", "@type"},
		"16":                    {"FLD_LINES", 0, "@id"},
		"4":                     {"FLD_LINES", 0, "FLD_INFO", "FLD_QTY"},
		"*":                     {"FLD_ANY", "@id"},
	} {
		if got := ft.Text(t, doc, path...); got != want {
			t.Errorf("%v is %q, want %q", path, got, want)
		}
	}
	for _, name := range []string{"FLD_PARENT", "FLD_NONE", "FLD_DUE", "FLD_GONE"} {
		if !value.IsNull(ft.Get(t, doc, name)) {
			t.Errorf("%s is not null", name)
		}
	}
	if got := ft.Write(t, Format{}, doc); got != everyType {
		t.Errorf("written back as\n%s", got)
	}
}

// lines writes v without the comment and the padding.
func lines(t ft.T, v value.Value) string {
	_, fields, _ := strings.Cut(ft.Write(t, Format{}, v), "\n")
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(fields), "\n", "; ")), " ")
}

func TestSpacingIsFree(t *testing.T) {
	doc := ft.Parse(t, Format{}, "\uFEFF\r\n  0\tA  ARRAY[ 1 ] \r\n# note\r\n1 B STR [0]   \"x\"  \r\n1 C POID [0] 0.0.0.1 /a 1")
	if got, want := lines(t, doc), `0 A ARRAY [1] allocated 20, used 2; 1 B STR [0] "x"; 1 C POID [0] 0.0.0.1 /a 1`; got != want {
		t.Errorf("got %s", got)
	}
}

var malformed = map[string]string{
	" \n":                                             "line 1: the message is empty",
	"# c\n<xml/>":                                     "line 2: expected a field",
	"0 A-B INT [0] 1":                                 `"A-B" is not a field's name`,
	"0 A WORD [0] 1":                                  `"WORD" is not a type; the types are ARRAY, BINSTR`,
	"0 A INT [x] 1":                                   `the element id "x"`,
	"0 A INT [0] 1\n1 B INT [0] 1":                    "line 2: the level is",
	"0 A ARRAY [0]\n2 B INT [0] 1":                    "line 2: the level is",
	"0 A ARRAY [0] NULL\n1 B INT [0] 1":               "line 2: the level is",
	"0 A STR [0] \"a\nb\"\n0 B INT [0] 1.5":           `line 3: "1.5" is not a value of type INT`,
	"0 A STR [0] \"a\n0 B STR [0] \"b\"":              `line 1: the text of "A" has no closing quote`,
	"0 A STR [0] a":                                   "not a value of type STR",
	"0 A INT [0] NULL":                                "not a value of type INT",
	"0 A DECIMAL [0] 1,5":                             "not a value of type DECIMAL",
	"0 A POID [0] /account 1":                         "not a value of type POID",
	"0 A TSTAMP [0] (12":                              "not a value of type TSTAMP",
	"0 A BINSTR [0] 1 zz":                             "not a value of type BINSTR",
	"0 A ARRAY [0] 7":                                 "not a value of type ARRAY",
	"\n0 A STR [0] \"\xFC\"":                          "line 2, column 14: the byte 0xFC",
	"0 A BUF [0] flag/size/offset 0x0 0 0\n0 B INT 1": "line 2: expected a field",
}

func TestParseRefuses(t *testing.T) {
	for doc, words := range malformed {
		_, err := Format{}.Parse([]byte(doc))
		ft.Refused(t, err, value.Unparsable, words)
	}
	var deep []byte
	for level := range format.MaxDepth + 1 {
		deep = fmt.Appendf(deep, "%d A SUBSTRUCT [0]\n", level)
	}
	_, err := Format{}.Parse(deep)
	ft.Refused(t, err, value.TooLarge, "line 513: fields nest deeper")
}

func TestWrite(t *testing.T) {
	doc := ft.Parse(t, Format{}, everyType)
	array, _ := value.AsList(ft.Get(t, doc, "FLD_LINES"))
	const info = "1 FLD_INFO SUBSTRUCT [0] allocated 20, used 1; 2 FLD_QTY INT [0] 4"
	for _, c := range []struct {
		v    any
		want string
	}{
		{"007", `0 F STR [0] "007"`},
		{7, `0 F INT [0] 7`},
		{value.Number("7.00"), `0 F DECIMAL [0] 7.00`},
		{value.Time{Time: time.Unix(86400, 5).UTC()}, `0 F TSTAMP [0] (86400) Fri Jan 2 00:00:00 1970`},
		{nil, ``},
		{o("A", 1, "B", nil), `0 F SUBSTRUCT [0] allocated 20, used 1; 1 A INT [0] 1`},
		{value.List{o(), nil, o()}, `0 F ARRAY [0] allocated 0, used 0; 0 F ARRAY [1] allocated 0, used 0`},
		{value.List{o(), o("@id", 0)}, `0 F ARRAY [1] allocated 0, used 0; 0 F ARRAY [0] allocated 0, used 0`},
		{o("@type", "POID", "#text", "0.0.0.1 /a 1 0"), `0 F POID [0] 0.0.0.1 /a 1 0`},
		{o("@type", "POID", "#text", nil), `0 F POID [0] NULL poid pointer`},
		{o("@id", 3, "#text", 5), `0 F INT [3] 5`},
		{o("@type", "ARRAY", "@id", "*"), `0 F ARRAY [*] allocated 0, used 0`},
		{ft.Get(t, doc, "FLD_STATUS"), `0 F ENUM [0] 10100`},
		{ft.Get(t, doc, "FLD_DUE"), `0 F DECIMAL [0] NULL pin_decimal_t ptr`},
		{ft.Get(t, doc, "FLD_START_T"), `0 F TSTAMP [0] (1798761600) 31/12/2026 16:00:00:000 PM`},
		{ft.Get(t, doc, "FLD_STATUS", "@type"), `0 F STR [0] "ENUM"`},
		{o("@type", "INT", "#text", ft.Get(t, doc, "FLD_STATUS")), `0 F INT [0] 10100`},
		{array, `0 F ARRAY [16] allocated 20, used 1; ` + info + `; 0 F ARRAY [4] NULL array ptr`},
		{ft.Get(t, ft.Parse(t, xml.Format{}, `<a type="E" id="9">1</a>`), "a"), `0 F STR [0] "1"`},
	} {
		if got := lines(t, o("F", c.v)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestWriteRefuses(t *testing.T) {
	for words, v := range map[string]value.Value{
		"where an object of fields is needed":               value.Text("x"),
		"a b cannot be written as flist: a field's name":    o("a b", 1),
		"A[2]/B cannot be written as flist: a flist has no": o("A", value.List{o(), o("B", value.Bool(true))}),
		"A[1] cannot be written as flist: a list needs":     o("A", value.List{value.List{}}),
		`"WORD" is not a type`:                              o("A", o("@type", "WORD", "#text", 1)),
		`"1.5" is not a value of type INT`:                  o("A", o("@type", "INT", "#text", "1.5")),
		"type INT has no null":                              o("A", o("@type", "INT", "#text", nil)),
		"type INT holds no fields":                          o("A", o("#text", 1, "B", 1)),
		"type ARRAY holds fields, not text":                 o("A", o("@type", "ARRAY", "#text", "x")),
		`the element id "x"`:                                o("A", o("@id", "x")),
		"neither a time nor epoch seconds":                  o("A", o("@type", "TSTAMP", "#text", "today")),
		"would not be read back":                            o("A", "x\"\n0 B STR [0] \"y"),
		"is not a value of type POID":                       o("A", o("@type", "POID", "#text", "0.0.0.1 /a 1\n0 B INT [0] 1")),
		"an element with children of XML":                   o("A", ft.Get(t, ft.Parse(t, xml.Format{}, `<a><b/></a>`), "a")),
		"this cannot be written as flist: it has \"#text\"": o("@type", "STR", "#text", "x", "A", 1),
	} {
		_, err := Format{}.Append(nil, v)
		ft.Refused(t, err, value.Unwritable, words)
	}
}

func TestSet(t *testing.T) {
	const doc = "0 S ENUM [2] 1\n0 T TSTAMP [0] (5) then\n0 L ARRAY [7] NULL array ptr"
	const s, stamp, l = "0 S ENUM [2] 1", "; 0 T TSTAMP [0] (5) then", "; 0 L ARRAY [7] NULL array ptr"
	for _, c := range []struct {
		path []any
		v    any
		want string
	}{
		{[]any{"S"}, 3, "0 S ENUM [2] 3" + stamp + l},
		{[]any{"T"}, nil, s + l},
		{[]any{"T"}, value.Time{Time: time.Unix(60, 0).UTC()}, s + "; 0 T TSTAMP [0] (60) Thu Jan 1 00:01:00 1970" + l},
		{[]any{"N"}, 3, s + stamp + l + "; 0 N INT [0] 3"},
		{[]any{"N", "M"}, "x", s + stamp + l + `; 0 N SUBSTRUCT [0] allocated 20, used 1; 1 M STR [0] "x"`},
		{[]any{"L", "M"}, 1, s + stamp + "; 0 L ARRAY [7] allocated 20, used 1; 1 M INT [0] 1"},
		{[]any{"L"}, o("M", 1), s + stamp + "; 0 L ARRAY [7] allocated 20, used 1; 1 M INT [0] 1"},
		{[]any{"L", 1}, o(), s + stamp + l + "; 0 L ARRAY [8] allocated 0, used 0"},
	} {
		changed, err := value.Set(ft.Parse(t, Format{}, doc), ft.Path(c.path...), ft.Value(c.v))
		if err != nil {
			t.Fatal(err)
		}
		if got := lines(t, changed); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAsXML(t *testing.T) {
	doc := ft.Parse(t, Format{}, "0 A ARRAY [3]\n1 T TSTAMP [0] (5) then\n1 N STR [0] NULL str ptr")
	want := `<event><A type="ARRAY" id="3"><T type="TSTAMP" id="0">5</T></A></event>`
	if got := ft.Write(t, xml.Format{}, o("event", doc)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTextIsExactOrRefused(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, "\n", "\r", " ", `\`, "é", "#", "0 B INT [0] 1", "NULL str ptr"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		out, err := Format{}.Append(nil, o("A", text, "Z", "end"))
		if err != nil && strings.Contains(text, "\n") {
			return
		}
		doc := ft.Parse(t, Format{}, string(out))
		if ft.Text(t, doc, "A") != text || ft.Get(t, doc, "B") != nil || ft.Text(t, doc, "Z") != "end" {
			t.Fatalf("%q was written as %q", text, out)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(everyType)
	for doc := range malformed {
		f.Add(doc)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := Format{}.Parse([]byte(text))
		if err != nil {
			if value.AsError(err).Details.Get("line") == nil {
				t.Fatalf("no line in %v", err)
			}
			return
		}
		if lost := compare.Diff(doc, ft.Parse(t, Format{}, ft.Write(t, Format{}, doc))); lost != nil {
			t.Fatalf("lost %q", lost)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	doc := []byte(everyType)
	b.SetBytes(int64(len(doc)))
	for b.Loop() {
		if _, err := (Format{}).Parse(doc); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	doc, out := ft.Parse(b, Format{}, everyType), make([]byte, 0, len(everyType))
	b.SetBytes(int64(len(everyType)))
	for b.Loop() {
		if _, err := (Format{}).Append(out, doc); err != nil {
			b.Fatal(err)
		}
	}
}
