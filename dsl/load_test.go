package dsl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/catalog"
)

func folder(archive string) block.File {
	files := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return block.File{FS: files, Path: ".", Name: "."}
}

func load(archive string, inputs dsl.Inputs) (*dsl.Plan, hcl.Diagnostics) {
	return dsl.Load(folder(archive), dsl.Options{Catalog: catalog.Kinds, Inputs: inputs, Offline: true})
}

func mustLoad(t *testing.T, archive string, inputs dsl.Inputs) *dsl.Plan {
	t.Helper()
	plan, diags := load(archive, inputs)
	if diags.HasErrors() {
		t.Fatal(diags.Errs())
	}
	return plan
}

// A marker says what is reported on its line: # `the source pointed at` Summary: words of the detail
var marker = regexp.MustCompile("# `(.*)` ([^:]+): (.*)$")

// TestMistakes holds each site to its markers. It must report all of them at once, and nothing else.
func TestMistakes(t *testing.T) {
	names, _ := filepath.Glob("testdata/mistakes/*.txtar")
	if len(names) == 0 {
		t.Fatal("no sites")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			plan, diags := load(string(txtar.Format(archive)), dsl.Inputs{})
			for _, file := range archive.Files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					want := marker.FindStringSubmatch(line)
					if want == nil {
						continue
					}
					at, before := fmt.Sprintf("%s:%d", file.Name, i+1), len(diags)
					diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
						return d.Subject != nil && diag.At(*d.Subject) == at && d.Summary == want[2] && strings.Contains(d.Detail, want[3]) &&
							string(d.Subject.SliceBytes(plan.Sources[file.Name].Bytes)) == want[1]
					})
					if len(diags) == before {
						t.Errorf("%s: not reported: %s", at, want[0])
					}
				}
			}
			for _, d := range diags {
				if !strings.HasPrefix(d.Summary, "Unused") || strings.HasSuffix(name, "wiring.txtar") {
					t.Errorf("unexpected: %v", d)
				}
			}
		})
	}
}

func TestADVMCellThatTheSchemaForbidsIsShownInItsFile(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/mistakes/outputs.txtar")
	if err != nil {
		t.Fatal(err)
	}
	_, diags := load(strings.Replace(string(txtar.Format(archive)), "2,PAID", "2,SETTLED", 1), dsl.Inputs{})
	if !slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool {
		return diag.At(*d.Subject) == "dvms/state.csv:3" && strings.Contains(d.Detail, `the column ours goes into <state> of the schema bill: "SETTLED"`)
	}) {
		t.Errorf("got %v", []*hcl.Diagnostic(diags))
	}
}

func valueOf(t *testing.T, plan *dsl.Plan, address string) string {
	t.Helper()
	for _, local := range dsl.All[*dsl.Local](plan) {
		if local.Path == address {
			return value.Show(local.Value)
		}
	}
	t.Fatalf("no local %s", address)
	return ""
}

func TestInputsOutrankEachOther(t *testing.T) {
	const site = `
-- main.hcl --
variable "a" { default = "default" }
variable "b" { default = "default" }
variable "c" { default = "default" }
variable "d" { default = "default" }
variable "code" { type = string }
variable "limits" { type = object({ low = number, high = optional(number, 9) }) }
locals { all = [var.a, var.b, var.c, var.d, var.code, var.limits] }
-- prod.vars.hcl --
b = "file"
c = "file"
d = "file"
`
	plan := mustLoad(t, site, dsl.Inputs{
		Files:   []block.File{folder(site).Join("prod.vars.hcl")},
		Environ: []string{"WEIR_VAR_C=environment", "WEIR_VAR_d=environment", "WEIR_VAR_code=007"},
		Flags:   []string{"d=flag=1", "limits={ low = 1.50 }"},
	})
	if got, want := valueOf(t, plan, "all"), `["default", "file", "environment", "flag=1", "007", { low = 1.50, high = 9 }]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAVariablesFileIsReadAsItWasSaved(t *testing.T) {
	const site = `
-- main.hcl --
variable "code" { type = string }
locals { all = var.code }
`
	for _, saved := range []string{"é1\n", "\uFEFFé1\r\n", "\xFF\xFE\xE9\x001\x00\r\x00\n\x00"} {
		file := filepath.Join(t.TempDir(), "code")
		if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		plan := mustLoad(t, site, dsl.Inputs{Environ: []string{"WEIR_VAR_code_FILE=" + file}})
		if got := valueOf(t, plan, "all"); got != `"é1"` {
			t.Errorf("%q gives %s", saved, got)
		}
	}
}

func TestASpaceAroundACodeIsPointedOut(t *testing.T) {
	_, diags := load(`
-- main.hcl --
dvm "country" { columns = ["long", "short"] }
-- dvms/country.csv --
long,short
USA,US
MEX ,MX
`, dsl.Inputs{})
	for _, d := range diags {
		if d.Severity == hcl.DiagWarning && d.Subject.Start.Line == 3 && strings.Contains(d.Detail, `The long here is "MEX "`) {
			return
		}
	}
	t.Errorf("got %v", diags)
}

func TestABadSecretIsNotShown(t *testing.T) {
	const site = `
-- main.hcl --
variable "login" {
  type      = object({ port = number })
  sensitive = true
}
`
	for _, given := range []string{`{ port = "hunter2" }`, `{ hunter2 = 1 }`, `hunter2`, `{ port = "hunter2`, `{ port = 1 + "hunter2" }`} {
		_, diags := load(site, dsl.Inputs{Flags: []string{"login=" + given}})
		if text := fmt.Sprint(diags.Errs()); !strings.Contains(text, "For login, from --var") || strings.Contains(text, "hunter2") {
			t.Errorf("%s gives %s", given, text)
		}
	}
}

func TestASecretIsNeededOnlyToRun(t *testing.T) {
	const site = `
-- main.hcl --
variable "url" { sensitive = true }
bundle "db" {
  source = "./db"
  url    = var.url
}
-- db/main.hcl --
variable "url" { sensitive = true }
connection "sql" "db" { url = var.url }
`
	mustLoad(t, site, dsl.Inputs{})
	_, diags := dsl.Load(folder(site), dsl.Options{Catalog: catalog.Kinds})
	if want := "db/main.hcl:2,31-38: Variable has no value; Give url a default"; !strings.Contains(diags.Error(), want) {
		t.Errorf("got %v, want %s", diags, want)
	}
}

func TestBundlesNestAndRepeat(t *testing.T) {
	plan := mustLoad(t, `
-- main.hcl --
queue "out" {}
queue "off" { enabled = false }
mapping "shout" {
  params = ["x"]
  value  = upper(x)
}
bundle "region" {
  source   = "./region"
  for_each = { north = "N", south = "S" }
  prefix   = each.value
  targets  = { main = queue.out }
  rename   = each.key == "north" ? mapping.shout : null
}
locals {
  names = [for r in bundle.region : r.point.queue.in.name]
  one   = [bundle.region.south.point.queue.in, bundle.region["north"].point.queue.in.error_queue, queue.off]
}
-- region/main.hcl --
variable "prefix" { type = string }
variable "targets" { type = map(queue) }
variable "rename" {
  type    = mapping
  default = null
}
bundle "point" {
  source = "./point"
  name   = "${var.prefix}-${try(var::rename("in"), "in")}"
  target = var.targets.main
}
-- region/point/main.hcl --
variable "name" { type = string }
variable "target" { type = queue }
queue "in" { name = var.name }
flow "relay" {
  consume { queue = queue.in }
  publish { queue = var.target }
}
`, dsl.Inputs{})
	var got []string
	for _, queue := range plan.Queues {
		got = append(got, queue.Name)
	}
	for _, flow := range plan.Flows {
		got = append(got, flow.Address())
	}
	got = append(got, valueOf(t, plan, "names"), valueOf(t, plan, "one"))
	want := []string{
		"out", "outError", "N-IN", "N-INError", "S-in", "S-inError", "region.north.point.relay", "region.south.point.relay",
		`["N-IN", "S-in"]`, `[queue.region.south.point.in, queue.region.north.point.in.error_queue, null]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if _, err := plan.Flow("relay"); err == nil || !strings.Contains(err.Error(), "give its address: region.north.point.relay, region.south.point.relay") {
		t.Errorf("an ambiguous name gives %v", err)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "locals {\n  text = <<-T\n    é\n  T\n}\n"
	utf16 := []byte{0xff, 0xfe}
	for _, r := range clean {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for name, saved := range map[string]string{"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": string(utf16)} {
		plan, diags := dsl.Load(block.File{FS: fstest.MapFS{"MAIN.HCL": {Data: []byte(saved)}}, Path: ".", Name: "."}, dsl.Options{})
		if diags.HasErrors() || valueOf(t, plan, "text") != `"é\n"` {
			t.Errorf("%s: %v", name, diags)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, deep := range []string{strings.Repeat("[", 1e5), strings.Repeat("!", 1e6) + "true", strings.Repeat("1 + ", 1e5) + "1"} {
		_, diags := load("-- main.hcl --\nlocals { a = "+deep+" }\n", dsl.Inputs{})
		if len(diags) != 1 || diags[0].Summary != "Nested too deeply" {
			t.Errorf("%.9s: got %.200v", deep, diags)
		}
	}
}

func FuzzLoad(f *testing.F) {
	names, _ := filepath.Glob("testdata/mistakes/*.txtar")
	for _, name := range names {
		if archive, err := txtar.ParseFile(name); err == nil {
			f.Add(string(txtar.Format(archive)))
		}
	}
	f.Fuzz(func(t *testing.T, archive string) {
		archive = strings.ReplaceAll(archive, "-- --", "-- a --") // txtar panics on a marker with no name
		if _, diags := load(archive, dsl.Inputs{}); strings.Contains(fmt.Sprint(diags.Errs()), "a bug in weir") && !strings.Contains(archive, "a bug in weir") {
			t.Error(diags.Errs())
		}
	})
}
