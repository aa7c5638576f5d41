package eval

import (
	"regexp"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"github.com/weirflow/weir/dsl/value"
)

// File is the source of expressions. Literals are read from it, because HCL's
// parser rounds numbers to binary and normalises Unicode.
type File struct {
	Name  string
	Bytes []byte

	lexed  sync.Once
	tokens hclsyntax.Tokens
}

func (c *compiler) literal(v cty.Value, at hcl.Range) value.Value {
	switch {
	case v.IsNull() || !v.IsKnown():
		return nil
	case v.Type() == cty.Bool:
		return value.Bool(v.True())
	case v.Type() == cty.String:
		return value.Text(c.File.asTyped(v.AsString(), at))
	}
	written := string(at.SliceBytes(c.File.Bytes))
	plain, err := value.Number(written).Plain()
	if err != nil {
		c.errorf(at, "Invalid number", "%s", c.result.Cause(err))
		return nil
	}
	number, err := value.ParseNumber(plain)
	if err != nil {
		c.errorf(at, "Invalid number", "%s", c.result.Cause(err))
	}
	return number
}

var word = regexp.MustCompile(`[^\s\p{Z}]+`)

// asTyped undoes the normalisation of a string literal.
func (f *File) asTyped(parsed string, at hcl.Range) string {
	source := at.SliceBytes(f.Bytes)
	if utf8.RuneCount(source) == len(source) && !strings.Contains(strings.ToLower(string(source)), `\u`) {
		return parsed
	}
	f.lexed.Do(func() { f.tokens, _ = hclsyntax.LexConfig(f.Bytes, f.Name, hcl.InitialPos) })
	var b strings.Builder
	first := sort.Search(len(f.tokens), func(i int) bool { return f.tokens[i].Range.End.Byte > at.Start.Byte })
	for _, token := range f.tokens[first:] {
		if token.Range.Start.Byte >= at.End.Byte {
			break
		}
		if token.Type == hclsyntax.TokenQuotedLit || token.Type == hclsyntax.TokenStringLit {
			text, _ := hclsyntax.ParseStringLiteralToken(token)
			b.WriteString(text)
		}
	}
	typed := b.String()
	if norm.NFC.String(typed) == parsed {
		return typed
	}
	// The parser also trimmed white space, as <<- and ~} ask: restore word by word.
	words := word.FindAllString(typed, -1)
	return word.ReplaceAllStringFunc(parsed, func(normalised string) string {
		if len(words) > 0 {
			normalised, words = words[0], words[1:]
		}
		return normalised
	})
}
