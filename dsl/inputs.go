package dsl

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// Inputs give a site's variables their values. Each field outranks the one before.
type Inputs struct {
	// Files hold name = value pairs.
	Files []block.File
	// Environ is searched for WEIR_VAR_<name>, and for WEIR_VAR_<name>_FILE, which
	// names a file that holds the value.
	Environ []string
	// Flags are name=value.
	Flags []string
	// Spare allows values for variables that the site lacks, as an older version of it may.
	Spare bool
}

const envPrefix = "WEIR_VAR_"

func (in Inputs) isVarFile(file block.File) bool {
	return slices.ContainsFunc(in.Files, func(varFile block.File) bool { return varFile.Path == file.Path })
}

func (l *loader) siteInputs(site *module) map[string]input {
	inputs := map[string]input{}
	declared := site.labels("var")
	accept := func(name string, given input, severity hcl.DiagnosticSeverity) {
		if slices.Contains(declared, name) {
			inputs[name] = given
		} else if !site.broken && !l.Inputs.Spare {
			l.diags.Add(&hcl.Diagnostic{
				Severity: severity, Summary: "Unknown variable", Subject: given.at,
				Detail: given.from + " sets " + name + ", but the site declares no such variable." + diag.Suggest(name, declared),
			})
		}
	}
	for _, file := range l.Inputs.Files {
		parsed := l.parse(file)
		delete(l.plan.Sources, file.Name) // it may hold secrets, so no diagnostic quotes it
		if parsed.body == nil {
			continue
		}
		for _, b := range parsed.body.Blocks {
			l.diags.Errorf(b.DefRange(), "Block in a file of values", "A file of variables' values holds only name = value pairs.")
		}
		for _, name := range slices.Sorted(maps.Keys(parsed.body.Attributes)) {
			attribute := parsed.body.Attributes[name]
			accept(name, input{at: &attribute.SrcRange, from: file.Name, read: func(v *Variable) *eval.Expr {
				return l.compileInput(v, &parsed.File, attribute.Expr, nil)
			}}, hcl.DiagError)
		}
	}
	for _, entry := range l.Inputs.Environ {
		key, text, _ := strings.Cut(entry, "=")
		if name, ours := strings.CutPrefix(key, envPrefix); ours {
			name, text = l.fromEnvironment(key, name, text, declared)
			accept(name, l.textInput(key, text), hcl.DiagWarning)
		}
	}
	for _, flag := range l.Inputs.Flags {
		name, text, paired := strings.Cut(flag, "=")
		if !paired {
			l.diags.Add(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Invalid --var", Detail: "Write --var name=value."})
			continue
		}
		accept(name, l.textInput("--var", text), hcl.DiagError)
	}
	return inputs
}

// fromEnvironment finds the variable that a name means, in whatever case.
func (l *loader) fromEnvironment(key, name, text string, declared []string) (string, string) {
	for _, label := range declared {
		if strings.EqualFold(label, name) {
			return label, text
		}
	}
	for _, label := range declared {
		if strings.EqualFold(label+"_FILE", name) {
			content, err := ReadText(text)
			if err != nil {
				l.diags.Add(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Cannot read a file", Detail: "For " + key + ": " + diag.Sentence(err.Error())})
			}
			return label, content
		}
	}
	return name, text
}

// textInput is a value typed in a shell: as it is for a simple type, and else HCL.
func (l *loader) textInput(from, text string) input {
	return input{from: from, read: func(v *Variable) *eval.Expr {
		if v.Type.isSimple() {
			return eval.Constant(value.Text(text), v.Range)
		}
		file := &eval.File{Name: from, Bytes: []byte(text)}
		syntax, problems := hclsyntax.ParseExpression(file.Bytes, from, hcl.InitialPos)
		return l.compileInput(v, file, syntax, problems)
	}}
}

func (l *loader) compileInput(v *Variable, file *eval.File, syntax hclsyntax.Expression, problems hcl.Diagnostics) *eval.Expr {
	found := &diag.List{Diagnostics: problems}
	e := &eval.Expr{Invalid: true}
	if !found.HasErrors() {
		e = eval.Context{File: file, Symbols: eval.NoSymbols{}, Diags: found}.Compile(syntax)
	}
	if v.Sensitive && found.HasErrors() {
		l.diags.Errorf(v.Range, "Invalid value for a variable", "For %s, from %s: it is not valid HCL of the type %s.", v.Label, file.Name, v.Type)
	} else {
		l.diags.Add(found.Diagnostics...)
	}
	return e
}
