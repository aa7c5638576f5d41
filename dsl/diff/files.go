package diff

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/redact"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

// rowsOf names each row by its key and qualifiers, or else by all its cells.
func rowsOf(table *dvm.Table) []Part {
	shape := table.Shape()
	identity := shape.Columns
	if shape.Key != "" {
		identity = append([]string{shape.Key}, shape.Qualifiers...)
	}
	secret := map[string]bool{}
	for _, column := range shape.Columns {
		secret[column] = redact.IsSecretField(column, false)
	}
	rows := make([]Part, len(table.Rows()))
	for i, row := range table.Rows() {
		cells := dvm.Cells(row.(*value.Object))
		show := func(column string) string {
			if secret[column] {
				return redact.Hidden
			}
			return strconv.Quote(redact.Text(cells[column]))
		}
		rows[i] = Part{Name: "row", Block: true}
		for _, column := range identity {
			rows[i].Name += " " + show(column)
		}
		for _, column := range shape.Columns {
			rows[i].Parts = append(rows[i].Parts, Part{Name: fieldName(column), Value: show(column), hidden: cells[column]})
		}
	}
	slices.SortStableFunc(rows, byName)
	return rows
}

// digestOf stands for a file such as a template, wherever it lies.
func digestOf(file block.File) string {
	data, err := file.Read()
	if err != nil { // a folder, or a file that only the running site has
		return strconv.Quote(file.Name)
	}
	return fmt.Sprintf("(a file of %d bytes, %.6x)", len(data), sha256.Sum256(data))
}

// witness notes the files that are opened through it.
type witness struct {
	fs.FS
	opened []string
}

func (w *witness) Open(name string) (fs.File, error) {
	if !slices.Contains(w.opened, name) {
		w.opened = append(w.opened, name)
	}
	return w.FS.Open(name)
}

// schemaParts is the content of a schema's file, and of those that it includes.
func schemaParts(file block.File) (parts []Part) {
	files := &witness{FS: file.FS}
	_, _ = schema.Load(files, file.Path) // the site has loaded, so this does
	for i, name := range files.opened {
		data, _ := fs.ReadFile(file.FS, name) // what cannot be read has no content
		if i == 0 {
			parts = contentOf(data)
		} else {
			parts = append(parts, Part{Name: labelled("file", path.Base(name)), Block: true, Parts: contentOf(data)})
		}
	}
	return parts
}

func contentOf(data []byte) []Part {
	if document, err := (xml.Format{}).Parse(data); err == nil {
		return elementParts(document.(*value.Node).First)
	}
	document, _ := json.Format{}.Parse(data)
	return []Part{printer{hid: new([]string)}.part("schema", &eval.Const{Value: document})}
}

// elementParts leaves out layout, comments and documentation.
func elementParts(element *value.Node) (parts []Part) {
	for a := element.Attr; a != nil; a = a.Next {
		if a.Kind == value.Declaration {
			parts = append(parts, textPart(strings.TrimSuffix("xmlns:"+a.Space.Prefix, ":"), a.Space.URI))
		} else if a.Local != "name" {
			parts = append(parts, textPart(a.Local, a.Text))
		}
	}
	slices.SortFunc(parts, byName)
	for child := element.First; child != nil; child = child.Next {
		var label string
		for a := child.Attr; a != nil; a = a.Next {
			if a.Kind == value.Attribute && (a.Local == "name" || a.Local == "ref") {
				label = a.Text
			}
		}
		if child.Local != "annotation" {
			parts = append(parts, Part{Name: labelled(child.Local, label), Block: true, Parts: elementParts(child)})
		}
	}
	return parts
}
