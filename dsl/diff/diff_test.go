package diff_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/catalog"
)

const source, rows = "main.hcl", "dvms/country.csv"

type files map[string]string

func sample(t *testing.T) files {
	site := files{}
	for _, name := range []string{source, rows} {
		data, err := os.ReadFile("testdata/site/" + name)
		if err != nil {
			t.Fatal(err)
		}
		site[name] = string(data)
	}
	return site
}

func (f files) load() (*diff.Snapshot, error) {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	plan, diags := dsl.Load(block.File{FS: fsys, Path: ".", Name: "."}, dsl.Options{Catalog: catalog.Kinds, Offline: true})
	if diags.HasErrors() {
		return nil, diags
	}
	return diff.Take(plan), nil
}

func (f files) snapshot(t interface{ Fatalf(string, ...any) }) *diff.Snapshot {
	snapshot, err := f.load()
	if err != nil {
		t.Fatalf("%v\n%s", err, f)
	}
	return snapshot
}

func (f files) with(pairs ...string) files {
	replacer := strings.NewReplacer(pairs...)
	return files{source: replacer.Replace(f[source]), rows: replacer.Replace(f[rows])}
}

func spell(changes []diff.Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%s %s %s %v", c.Action, c.Kind, c.Address, c.Flows))
		for _, d := range c.Details {
			lines = append(lines, fmt.Sprintf("  %s %s: %s > %s", d.Action, d.Path, d.Old, d.New))
		}
	}
	return strings.Join(lines, "\n")
}

func TestChanges(t *testing.T) {
	site := sample(t)
	before := site.snapshot(t)
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"a loop's variable":     {[]string{"for r in body.order.read : { uom = r.uom, qty = r.qty } if r.qty", "for x in body.order.read : { uom = x.uom, qty = x.qty } if x.qty"}, ""},
		"a constant inlined":    {[]string{"> local.limit", "> 50 + 50"}, ""},
		"a default written out": {[]string{`queue "replies" {}`, `queue "replies" { managed = true }`}, ""},
		"a description":         {[]string{`queue "replies" {}`, `queue "replies" { description = "Answers." }`}, ""},
		"a row's cell":          {[]string{"NO,NOR", "NO,NRW"}, "changed dvm country [orders]\n  changed row \"NO\".to: \"NOR\" > \"NRW\""},
		"a row":                 {[]string{"NO,NOR\n", ""}, "changed dvm country [orders]\n  removed row \"NO\": { from = \"NO\", to = \"NOR\" } > "},
		"a policy":              {[]string{"attempts = 4", "attempts = 9"}, "changed error_policy sync [orders]\n  changed retry.attempts: 4 > 9"},
		"a mapping": {[]string{"upper(trimspace", "lower(trimspace"},
			"changed mapping address [orders]\n  changed value.line: upper(trimspace(premise.line)) > lower(trimspace(premise.line))"},
		"a queue's name": {[]string{`queue "replies" {}`, `queue "replies" { name = "Out" }`},
			"changed queue replies [nightly orders]\n  changed name: \"replies\" > \"Out\"\n  changed error_queue: \"repliesError\" > \"OutError\""},
		"a variable": {[]string{`"CA"`, `"NY"`}, "changed variable division [orders]\n  changed value: \"CA\" > \"NY\"\n" +
			"changed flow orders [orders]\n  changed map.body.out.division: \"CA/${body.order.id}\" > \"NY/${body.order.id}\""},
		"a flow's label":    {[]string{`flow "nightly"`, `flow "daily"`}, "moved flow daily [daily nightly]\n  changed name: \"nightly\" > \"daily\""},
		"a secret typed in": {[]string{`"typed"`, `"other"`}, "changed connection billing [orders]\n  changed headers.X-Api-Key: (sensitive) > (sensitive)"},
		"a secret's use":    {[]string{"-suffix", "-ending"}, "changed connection billing [orders]\n  changed bearer.token: (sensitive) > (sensitive)"},
	} {
		t.Run(name, func(t *testing.T) {
			edited := site.with(c.edits...)
			if edited[source]+edited[rows] == site[source]+site[rows] {
				t.Fatal("the edit changes no text")
			}
			if got := spell(diff.Compare(before, edited.snapshot(t))); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func tokensOf(text string) hclsyntax.Tokens {
	tokens, _ := hclsyntax.LexConfig([]byte(text), source, hcl.InitialPos)
	return tokens
}

// respace changes the space and the comments between tokens.
func respace(t *rapid.T, text string) string {
	var b strings.Builder
	quoted := 0
	for _, token := range tokensOf(text) {
		if quoted == 0 {
			b.WriteString(rapid.SampledFrom([]string{" ", " ", "\t  ", " /* why */ "}).Draw(t, "gap"))
		}
		switch token.Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenTemplateSeqEnd:
			quoted++
		case hclsyntax.TokenCQuote, hclsyntax.TokenTemplateInterp:
			quoted--
		case hclsyntax.TokenNewline:
			b.WriteString(rapid.SampledFrom([]string{"", "\n", "# why\n", "\r"}).Draw(t, "line end"))
		}
		b.Write(token.Bytes)
	}
	return b.String()
}

// reorder permutes the attributes of a block that has one on each line.
func reorder(t *rapid.T, text string) string {
	lines := strings.Split(text, "\n")
	var places []int
	var attributes []string
	for i, line := range lines {
		if fields := strings.Fields(line); len(fields) > 2 && fields[1] == "=" && line[2] != ' ' && !strings.HasSuffix(line, "{") {
			places, attributes = append(places, i), append(attributes, line)
		}
	}
	for i, attribute := range rapid.Permutation(attributes).Draw(t, "attributes") {
		lines[places[i]] = attribute
	}
	return strings.Join(lines, "\n")
}

func TestLayoutIsNoChange(t *testing.T) {
	site := sample(t)
	before := site.snapshot(t)
	rapid.Check(t, func(t *rapid.T) {
		table := strings.Fields(site[rows])
		moved := files{rows: strings.Join(append(table[:1], rapid.Permutation(table[1:]).Draw(t, "rows")...), "\r\n")}
		for _, text := range rapid.Permutation(strings.Split(site[source], "\n\n")).Draw(t, "blocks") {
			moved[rapid.SampledFrom([]string{"a.hcl", "b.hcl", "c.hcl"}).Draw(t, "file")] += respace(t, reorder(t, text)+"\n")
		}
		if changes := diff.Compare(before, moved.snapshot(t)); len(changes) > 0 {
			t.Fatal(spell(changes))
		}
	})
}

func TestEveryEditedTokenIsAChange(t *testing.T) {
	site := sample(t)
	before, tried := site.snapshot(t), 0
	swaps := map[string]string{"!=": "==", "&&": "||", ">": "<", ">=": ">", "*": "/", "+": "-", "!": ""}
	for _, token := range tokensOf(site[source]) {
		replacement, isOperator := swaps[string(token.Bytes)]
		if slices.Contains([]hclsyntax.TokenType{hclsyntax.TokenIdent, hclsyntax.TokenQuotedLit, hclsyntax.TokenNumberLit}, token.Type) {
			replacement = string(token.Bytes) + "7"
		} else if !isOperator {
			continue
		}
		edited := files{rows: site[rows], source: site[source][:token.Range.Start.Byte] + replacement + site[source][token.Range.End.Byte:]}
		if after, err := edited.load(); err == nil {
			if tried++; len(diff.Compare(before, after)) == 0 {
				t.Errorf("%s: %s → %s is not noticed", token.Range, token.Bytes, replacement)
			}
		}
	}
	if tried < 80 {
		t.Errorf("only %d edits gave a site that loads", tried)
	}
}

func TestAStoredSnapshotEqualsItsSite(t *testing.T) {
	site := sample(t).snapshot(t)
	data, err := json.Marshal(site)
	var stored diff.Snapshot
	if err != nil || json.Unmarshal(data, &stored) != nil || strings.Contains(string(data), "typed") {
		t.Fatalf("%v: %s", err, data)
	}
	if changes := diff.Compare(&stored, site); len(changes) > 0 {
		t.Error(spell(changes))
	}
}

func TestClipKeepsTheDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start, end := rapid.StringN(0, 200, -1).Draw(t, "start"), rapid.StringN(0, 200, -1).Draw(t, "end")
		if old, next := diff.Clip(start+"ä"+end, start+"ö"+end, 40); old == next || len(old) > 46 {
			t.Fatalf("%q and %q", old, next)
		}
	})
}

func TestAFieldOfAVariableReachesOnlyItsReaders(t *testing.T) {
	site := files{source: `
variable "custom" {
  type    = object({ a = optional(mapping), b = optional(mapping), c = optional(mapping) })
  default = { a = mapping.live, b = null, c = mapping.folded }
}
mapping "live" {
  params = ["x"]
  value  = upper(x)
}
mapping "folded" {
  params = ["x"]
  value  = x + 1
}
flow "a" {
  map { body = [var::custom::a(body)] }
}
flow "b" {
  map { body = [var::custom::b(body)] }
}
flow "c" {
  map { body = [var::custom::c(1)] }
}`}
	for _, c := range []struct{ old, next, address, flows string }{
		{"upper", "lower", "live", "a"},
		{"x + 1", "x + 2", "folded", "c"},
		{"b = null", "b = mapping.live", "custom", "b"},
	} {
		changes := diff.Compare(site.snapshot(t), site.with(c.old, c.next).snapshot(t))
		at := slices.IndexFunc(changes, func(change diff.Change) bool { return change.Address == c.address })
		if at < 0 || strings.Join(changes[at].Flows, " ") != c.flows {
			t.Errorf("%s should reach only %s:\n%s", c.address, c.flows, spell(changes))
		}
	}
}
