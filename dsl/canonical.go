package dsl

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/weirflow/weir/dsl/diag"
)

// Canonical returns a file of HCL as `weir fmt` lays it out. Only the space between
// tokens changes. A file that needs any change comes back as UTF-8, with its own line ends.
func Canonical(name string, saved []byte) ([]byte, hcl.Diagnostics) {
	start := hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos}
	text, err := SourceText(saved)
	if err != nil {
		return nil, hcl.Diagnostics{diag.Errorf(start, "Cannot read a file", "%s", diag.Sentence(err.Error()))}
	}
	if problem := CheckLimits(name, text); problem != nil {
		return nil, hcl.Diagnostics{problem}
	}
	if _, problems := hclsyntax.ParseConfig(text, name, hcl.InitialPos); problems.HasErrors() {
		return nil, problems
	}
	formatted := hclwrite.Format(text)
	switch {
	case bytes.Equal(formatted, text):
		return saved, nil
	case !sameTokens(text, formatted):
		return nil, hcl.Diagnostics{diag.Errorf(start, "Cannot format a file", "Formatting would change what it means, so it is left as it is.")}
	case bytes.Contains(saved, []byte("\r\n")):
		return bytes.ReplaceAll(formatted, []byte("\n"), []byte("\r\n")), nil
	}
	return formatted, nil
}

func sameTokens(a, b []byte) bool {
	before, _ := hclsyntax.LexConfig(a, "", hcl.InitialPos)
	after, _ := hclsyntax.LexConfig(b, "", hcl.InitialPos)
	return slices.EqualFunc(before, after, func(x, y hclsyntax.Token) bool { return x.Type == y.Type && bytes.Equal(x.Bytes, y.Bytes) })
}
