package block

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

// Form is the way in which a field is written and read.
type Form uint8

// The forms of a field.
const (
	AtLoad Form = iota
	PerMessage
	Chosen
	Syntax // an hclsyntax.Expression, which the kind reads itself
	NestedBlock
	NestedSteps
	BlockLabel
)

// Field is one tagged field of a kind's struct.
type Field struct {
	Name     string
	Form     Form
	Type     reflect.Type
	Help     string
	Default  string // HCL
	OneOf    []string
	Sees     []string
	Required bool

	index             []int
	least             *int64
	after, isolated   bool
	nullable, secrets bool
	defaultExpr       *eval.Expr
}

var fieldCache sync.Map // reflect.Type to []*Field

// Fields describes a kind's struct, or a nested block's. A mistake in a tag is the
// programmer's, and panics.
func Fields(t reflect.Type) []*Field {
	for t.Kind() != reflect.Struct {
		t = t.Elem()
	}
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]*Field)
	}
	fields := collectFields(t, nil)
	fieldCache.Store(t, fields)
	return fields
}

func collectFields(t reflect.Type, outer []int) []*Field {
	var fields []*Field
	for i := range t.NumField() {
		member, index := t.Field(i), append(slices.Clone(outer), i)
		tag, tagged := member.Tag.Lookup("weir")
		flags := strings.Split(tag, ",")
		switch {
		case !tagged || tag == "-":
		case slices.Contains(flags[1:], "inline"):
			fields = append(fields, collectFields(member.Type, index)...)
		default:
			fields = append(fields, newField(member, index, flags[0], flags[1:]))
		}
	}
	return fields
}

func newField(member reflect.StructField, index []int, name string, flags []string) *Field {
	list := func(key string) []string {
		return strings.FieldsFunc(member.Tag.Get(key), func(r rune) bool { return r == ',' || r == ' ' })
	}
	f := &Field{
		Name: name, Type: member.Type, Form: formOf(member.Type), index: index,
		Help: member.Tag.Get("help"), Default: member.Tag.Get("default"), OneOf: list("oneof"), Sees: list("sees"),
		Required: slices.Contains(flags, "required"), after: slices.Contains(flags, "after"), isolated: slices.Contains(flags, "isolated"),
		nullable: slices.Contains(flags, "nullable"), secrets: slices.Contains(flags, "secrets"),
	}
	if slices.Contains(flags, "label") {
		f.Form = BlockLabel
	}
	if f.Form == NestedBlock && f.Type.Kind() == reflect.Struct {
		f.Required = true
	}
	if least, err := strconv.ParseInt(member.Tag.Get("min"), 10, 64); err == nil {
		f.least = &least
	}
	if f.Default != "" {
		f.compileDefault()
	}
	return f
}

func formOf(t reflect.Type) Form {
	switch {
	case t == reflect.TypeFor[*eval.Expr]():
		return PerMessage
	case t == reflect.TypeFor[hclsyntax.Expression]():
		return Syntax
	case t == reflect.TypeFor[Steps]():
		return NestedSteps
	case reflect.PointerTo(t).Implements(reflect.TypeFor[chooser]()):
		return Chosen
	case converterFor(t) != nil:
		return AtLoad
	}
	return NestedBlock
}

func (f *Field) compileDefault() {
	if f.Form == AtLoad && isWrittenAsText(f.Type) && !strings.HasPrefix(f.Default, `"`) {
		f.Default = strconv.Quote(f.Default)
	}
	file := &eval.File{Name: "default of " + f.Name, Bytes: []byte(f.Default)}
	syntax, problems := hclsyntax.ParseExpression(file.Bytes, file.Name, hcl.InitialPos)
	diags := &diag.List{Diagnostics: problems}
	f.defaultExpr = eval.Context{File: file, Symbols: eval.NoSymbols{}, Diags: diags, Names: []string{"body"}}.Compile(syntax)
	if diags.HasErrors() {
		panic(fmt.Sprintf("block: %v", diags.Diagnostics))
	}
}

// RefType is the Go type of the reference that the field holds, or nil.
func (f *Field) RefType() reflect.Type {
	if f.Form == Chosen {
		return reflect.New(f.Type).Interface().(chooser).refType()
	}
	if isRef(f.Type) {
		return f.Type
	}
	return nil
}

// Defaults returns a block's struct as it is when no attribute is written.
func Defaults[T any]() *T {
	target := new(T)
	Decoder{Context: eval.Context{Diags: &diag.List{}}}.block(&hclsyntax.Block{Body: &hclsyntax.Body{}}, reflect.ValueOf(target).Elem())
	return target
}
