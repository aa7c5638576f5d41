package dsl

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/value"
)

var dvmKind = &block.Kind{
	Keyword: "dvm",
	Help: "A domain value map: a table that turns one system's codes into another's. " +
		"`dvm.<label>[key].<column>` looks a row up by its key, `match` by any columns, and `for` reads all rows.",
	Example: `dvm "country" {
  file    = "dvms/country.csv"
  columns = ["alpha3", "alpha2"]
  key     = "alpha3"
}`,
	New: func() any { return new(DVM) },
}

// DVM is a code table.
type DVM struct {
	block.Decl
	Name        string     `weir:"name" help:"What operators call it. By default, the label."`
	Description string     `weir:"description" help:"What it translates."`
	File        block.File `weir:"file" help:"Its rows: a CSV file with a header line, or an Oracle .dvm file. By default, <name>.csv or <name>.dvm in the dvms folder."`
	Columns     []string   `weir:"columns,required" help:"The columns. The file may hold them in any order, and others too."`
	Key         string     `weir:"key" help:"The column to look rows up by."`
	Qualifiers  []string   `weir:"qualifiers" help:"Columns that narrow a match, the most specific first. A row with an empty one is a fallback. A .dvm file names its own."`
	OnMiss      dvm.OnMiss `weir:"on_miss" default:"fail" oneof:"fail,null,pass" help:"What a code with no row gives: the error dvm_miss, null, or a row that passes the code on. Every miss is counted."`
	PassTo      string     `weir:"pass_to" help:"The column that takes a passed code. It is needed with more than two columns."`
	Encoding    string     `weir:"encoding" help:"The encoding of a CSV file that is not UTF-8 and has no byte order mark, such as windows-1252."`
	Delimiter   string     `weir:"delimiter" help:"The character between cells. By default a comma, semicolon, tab or bar is recognised."`

	live    *dvm.Live
	folder  *dvmFolder
	sources map[string]*hcl.File
	unread  bool
}

// TableName implements eval.DVM.
func (d *DVM) TableName() string { return d.Name }

// Live implements eval.DVM.
func (d *DVM) Live() *dvm.Live { return d.live }

// Shape is the table as it is declared.
func (d *DVM) Shape() dvm.Shape {
	return dvm.Shape{
		Columns: d.Columns, Key: d.Key, Qualifiers: d.Qualifiers,
		OnMiss: d.OnMiss, PassTo: d.PassTo, Encoding: d.Encoding, Delimiter: d.Delimiter,
	}
}

// Check implements block.Checker.
func (d *DVM) Check(p block.Problems) {
	d.Name = cmp.Or(d.Name, d.Label)
	if !d.checkColumns(p) {
		return
	}
	if d.live = dvm.NewLive(dvm.Empty(d.Shape())); d.unread {
		return
	}
	if !d.File.IsSet() {
		if d.File = d.folder.claim(d.Name, p); !d.File.IsSet() {
			return
		}
	}
	data, err := d.File.Read()
	if err != nil {
		p.Errorf("file", "Cannot read a DVM's file", "%s", diag.Sentence(err.Error()))
		return
	}
	table, problems := dvm.Read(d.File.Name, data, d.Shape())
	if len(problems) == 0 {
		d.live.SetFile(table)
		d.warnOfPadding(p, table)
		return
	}
	for _, problem := range problems {
		p.Add(diag.Errorf(d.lineAt(problem.Line), problem.Summary, "%s", problem.Detail))
	}
}

// warnOfPadding points at the first code with a space that no editor shows. Some systems pad theirs, so it is no error.
func (d *DVM) warnOfPadding(p block.Problems, table *dvm.Table) {
	for i, row := range table.Rows() {
		for column, cell := range row.(*value.Object).All() {
			if text, _ := cell.(value.Text); strings.TrimSpace(string(text)) != string(text) {
				p.Add(diag.Warningf(d.RowAt(i), "Space around a code", "The %s here is %q. Codes are matched and passed on exactly, with their spaces.", column, text))
				return
			}
		}
	}
}

// RowAt implements shape.DVM.
func (d *DVM) RowAt(row int) hcl.Range { return d.lineAt(d.live.Table().Line(row)) }

// lineAt is a line of the DVM's file, whose text is kept only for diagnostics to show.
func (d *DVM) lineAt(line int) hcl.Range {
	if d.sources[d.File.Name] == nil {
		data, _ := d.File.Read() // it has just been read
		text, _ := SourceText(data)
		d.sources[d.File.Name] = &hcl.File{Bytes: text}
	}
	return diag.Line(d.File.Name, d.sources[d.File.Name].Bytes, line)
}

func (d *DVM) checkColumns(p block.Problems) bool {
	valid := true
	refuse := func(attribute, summary, detail string, args ...any) {
		p.Errorf(attribute, summary, detail, args...)
		valid = false
	}
	if len(d.Columns) == 0 || len(slices.Compact(slices.Sorted(slices.Values(d.Columns)))) < len(d.Columns) {
		refuse("columns", "Invalid columns", "A DVM has at least one column, and no two with one name.")
	}
	for attribute, names := range map[string][]string{"key": {d.Key}, "pass_to": {d.PassTo}, "qualifiers": d.Qualifiers} {
		for _, name := range names {
			if p.Has(attribute) && !slices.Contains(d.Columns, name) {
				refuse(attribute, "Unknown column", "The DVM has no column %q.%s", name, diag.Suggest(name, d.Columns))
			}
		}
	}
	if d.OnMiss == dvm.Pass && d.PassTo == "" && len(d.Columns) != 2 {
		refuse("on_miss", "Missing attribute", "With more than two columns, pass_to must say which one takes a passed code.")
	}
	return valid
}

// dvmFolder holds the rows of the DVMs that name no file.
type dvmFolder struct {
	block.File // not set for a shipped bundle that was given no dvms
	// namedAt is where a bundle block names the folder, or should. It is nil for a default one.
	namedAt *hcl.Range
	claimed []string
}

var dvmExtensions = []string{".csv", ".dvm"}

func (l *loader) namedFolder(dir block.File, at hcl.Range) *dvmFolder {
	for _, folder := range l.folders {
		if folder.Path == dir.Path {
			return folder
		}
	}
	folder := &dvmFolder{File: dir, namedAt: &at}
	l.folders = append(l.folders, folder)
	return folder
}

func (f *dvmFolder) claim(name string, p block.Problems) block.File {
	if !f.IsSet() {
		p.Add(diag.Errorf(*f.namedAt, "Missing dvms folder",
			`The bundle has DVMs, whose rows are the site's: add dvms = "<folder>". "weir init" writes such a folder, with sample rows.`))
		return block.File{}
	}
	var found []block.File
	for _, extension := range dvmExtensions {
		file := f.Join(name + extension)
		if _, err := fs.Stat(file.FS, file.Path); err == nil {
			found, f.claimed = append(found, file), append(f.claimed, name+extension)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	summary, detail := "Missing DVM file", "The DVM %[1]s needs its rows in %[2]s.csv or %[2]s.dvm."
	if len(found) > 1 {
		summary, detail = "Two files for one DVM", "The DVM %[1]s has both %[2]s.csv and %[2]s.dvm. Remove one."
	}
	if f.namedAt == nil {
		p.Errorf("", summary, detail, name, f.Join(name).Name)
	} else {
		p.Add(diag.Errorf(*f.namedAt, summary, detail, name, f.Join(name).Name))
	}
	return block.File{}
}

// refuseStrays reports files that look like tables and are read by none, since
// an edit to one would change nothing.
func (f *dvmFolder) refuseStrays(plan *Plan, diags *diag.List) {
	entries, _ := f.List() // a missing folder has been reported for each DVM
	for _, entry := range entries {
		name, file := entry.Name(), f.Join(entry.Name())
		isTable := slices.Contains(dvmExtensions, strings.ToLower(path.Ext(name))) && !strings.HasPrefix(name, ".")
		isRead := slices.Contains(f.claimed, name) || slices.ContainsFunc(plan.DVMs, func(d *DVM) bool { return d.File.Path == file.Path })
		if isTable && !isRead {
			var expected []string
			for _, d := range plan.DVMs {
				expected = append(expected, d.Name+path.Ext(name))
			}
			diags.Errorf(*f.namedAt, "Stray DVM file", "No DVM reads %s.%s", file.Name, diag.Suggest(name, expected))
		}
	}
}
