package dsl

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

// Limits on a file of HCL. HCL's parser recurses, so nesting is checked before it runs.
const (
	MaxSourceBytes = 16 << 20
	MaxNesting     = 200
	MaxOperators   = 1000
)

// sourceFile is a parsed file. body is nil if it has a syntax error.
type sourceFile struct {
	eval.File
	dir  block.File
	body *hclsyntax.Body
}

// SourceText is a file of HCL as the parser reads it: UTF-8 with plain line ends,
// however an editor saved it.
func SourceText(saved []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

// ReadText reads a file of settings or a secret, however an editor saved it, less the line break at its end.
func ReadText(name string) (string, error) {
	saved, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	text, err := SourceText(saved)
	return strings.TrimRight(string(text), "\r\n"), err
}

func (l *loader) parse(file block.File) *sourceFile {
	if parsed, ok := l.files[file.Name]; ok {
		return parsed
	}
	parsed := &sourceFile{File: eval.File{Name: file.Name}, dir: file.Join("..")}
	l.files[file.Name] = parsed
	data, err := file.Read()
	if err == nil {
		parsed.Bytes, err = SourceText(data)
	}
	if err != nil {
		l.diags.Add(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Cannot read a file", Detail: diag.Sentence(err.Error())})
		return parsed
	}
	l.plan.Sources[file.Name] = &hcl.File{Bytes: parsed.Bytes}
	if problem := CheckLimits(file.Name, parsed.Bytes); problem != nil {
		l.diags.Add(problem)
		return parsed
	}
	syntax, problems := hclsyntax.ParseConfig(parsed.Bytes, file.Name, hcl.InitialPos)
	l.diags.Add(problems...)
	l.plan.Sources[file.Name] = syntax
	if !problems.HasErrors() {
		parsed.body = syntax.Body.(*hclsyntax.Body)
	}
	return parsed
}

// CheckLimits refuses HCL that is too large or too deep to parse safely.
func CheckLimits(name string, text []byte) *hcl.Diagnostic {
	if len(text) > MaxSourceBytes {
		return diag.Errorf(hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos},
			"File too large", "A file of HCL may hold %d MB. Put tables of data in a DVM.", MaxSourceBytes>>20)
	}
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	// An operator nests what follows it, so each open bracket counts its own.
	operators, total := []int{0}, 0
	for _, token := range tokens {
		innermost := len(operators) - 1
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			operators = append(operators, 0)
		case hclsyntax.TokenTemplateControl:
			operators[innermost]++
			operators, total = append(operators, 0), total+1
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if innermost > 0 {
				operators, total = operators[:innermost], total-operators[innermost]
			}
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			operators[innermost], total = 0, total-operators[innermost]
		case hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			operators[innermost]++
			total++
		}
		if len(operators) > MaxNesting || total > MaxOperators {
			return diag.Errorf(token.Range, "Nested too deeply", "Blocks and brackets may nest %d deep, and one expression may chain %d operators.", MaxNesting, MaxOperators)
		}
	}
	return nil
}

// IsSource reports whether a file of that name is part of a site. Files of
// variables' values, *.vars.hcl, are not, nor are editors' hidden files.
func IsSource(name string) bool {
	name = strings.ToLower(name)
	return path.Ext(name) == ".hcl" && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".vars.hcl")
}

// parseFolder parses a folder's files, and returns its subfolders too.
func (l *loader) parseFolder(dir block.File) (files []*sourceFile, folders []block.File, err error) {
	entries, err := dir.List()
	for _, entry := range entries {
		switch file := dir.Join(entry.Name()); {
		case entry.IsDir():
			folders = append(folders, file)
		case IsSource(entry.Name()) && !l.Inputs.isVarFile(file):
			files = append(files, l.parse(file))
		}
	}
	return files, folders, err
}

// testFiles returns the files of a tests folder that belong to the module above
// it, and notes the folders that are sites of their own.
func (l *loader) testFiles(dir block.File) []*sourceFile {
	files, folders, _ := l.parseFolder(dir) // most bundles have no such folder
	for _, folder := range folders {
		if nested, _, _ := l.parseFolder(folder); declaresBundle(nested) {
			l.noteTestSite(folder)
		}
	}
	if declaresBundle(files) {
		l.noteTestSite(dir)
		return nil
	}
	return files
}

func (l *loader) noteTestSite(dir block.File) {
	if !slices.ContainsFunc(l.plan.TestSites, func(noted block.File) bool { return noted.Path == dir.Path }) {
		l.plan.TestSites = append(l.plan.TestSites, dir)
	}
}

func declaresBundle(files []*sourceFile) bool {
	return slices.ContainsFunc(files, func(file *sourceFile) bool {
		return file.body != nil && slices.ContainsFunc(file.body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == bundleKind.Keyword })
	})
}
