package step

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/web"
)

// The parts of a path or url are escaped by where they come from:
//
//   - What is known at load, or comes from a DVM, is URL syntax and is kept.
//   - So is a part that stands first. A path must start with a slash, so such a
//     part is meant as a path, and never is an id that merely happens to hold one.
//   - Any other part is data, and means only itself.

const (
	pathSyntax = "/:@!$&'()*+,;="
	linkSyntax = pathSyntax + "?#[]"
)

// address is a path or a url that is being written.
type address struct {
	expr  *eval.Expr
	scope *eval.Scope
	// leading is the syntax that a computed first part keeps.
	leading string

	text string
	// hollow is set while the last segment consists of an empty value.
	hollow eval.Node
}

func writePath(e *eval.Expr, s *eval.Scope) (string, error) {
	path, err := writeAddress(e, s, pathSyntax)
	if err == nil && !isPath(path) {
		return "", badAddress(e.Root, "a path starts with a slash, but this is %s", value.Quote(path))
	}
	return path, err
}

func isPath(text string) bool { return text == "" || text[0] == '/' || text[0] == '?' }

func writeLink(e *eval.Expr, s *eval.Scope) (string, error) {
	link, err := writeAddress(e, s, linkSyntax)
	if err == nil && e != nil && link == "" {
		return "", badAddress(e.Root, "the url is empty")
	}
	return link, err
}

// dotSegment matches . and .. in a decoded path, as the most lenient servers read them.
var dotSegment = regexp.MustCompile(`(^|[/\\])\.\.?($|[/\\;])`)

func writeAddress(e *eval.Expr, s *eval.Scope, leading string) (string, error) {
	if e == nil {
		return "", nil
	}
	a := address{expr: e, scope: s, leading: leading}
	if err := a.write(e.Root); err != nil {
		return "", err
	}
	if err := a.add(""); err != nil {
		return "", err
	}
	path, _, _ := strings.Cut(a.text, "?")
	if decoded, _ := url.PathUnescape(path); dotSegment.MatchString(decoded) { // every % here starts an escape
		return "", badAddress(e.Root, "%s would leave its place by way of . or ..", value.Quote(decoded))
	}
	return a.text, nil
}

func (a *address) write(n eval.Node) error {
	switch n := n.(type) {
	case *eval.Template:
		for _, part := range n.Parts {
			if err := a.write(part); err != nil {
				return err
			}
		}
		return nil
	case *eval.Operation:
		if n.Operator == "?" {
			first, err := a.part(n.Operands[0]).Bool(a.scope)
			if err != nil {
				return err
			} else if first {
				return a.write(n.Operands[1])
			}
			return a.write(n.Operands[2])
		}
	}
	text, err := a.part(n).Text(a.scope)
	switch {
	case err != nil:
		return err
	case len(reads(n)) == 0:
		text = escapeBut(text, linkSyntax)
	case a.text == "":
		text = escapeBut(text, a.leading)
	case !isEscaped(n):
		text = web.Escape(text)
	}
	if text != "" {
		return a.add(text)
	}
	if len(reads(n)) > 0 && strings.HasSuffix(a.text, "/") && !strings.Contains(a.text, "?") {
		a.hollow = n
	}
	return nil
}

// add appends text, or "" at the end. It refuses to close a hollow segment, since
// /orders/ is not one of /orders/${id}, but all of them.
func (a *address) add(text string) error {
	if a.hollow != nil && isPath(text) {
		return value.Errorf(value.MissingValue, "%s is empty, and would leave a gap in the path", a.hollow.Where().Source()).
			Locate(diag.At(a.hollow.Where().Range))
	}
	a.text, a.hollow = a.text+text, nil
	return nil
}

func (a *address) part(n eval.Node) *eval.Expr {
	part := *a.expr
	part.Root = n
	return &part
}

// isEscaped spares a part that the site escapes by hand a second escaping.
func isEscaped(n eval.Node) bool {
	call, ok := n.(*eval.Call)
	return ok && (call.Func.Name == "pathencode" || call.Func.Name == "urlencode")
}

// reads lists the names, such as body, whose text can become part of n's value. A
// key that merely chooses a row of a DVM, or an entry of a fixed map, cannot.
func reads(root eval.Node) (names []string) {
	eval.Walk(root, func(n eval.Node) bool {
		switch n := n.(type) {
		case *eval.Name:
			names = append(names, n.Name)
		case *eval.StepResult:
			names = append(names, "step")
		case *eval.Lookup:
			table, ok := n.DVM.(*dsl.DVM)
			return !ok || table.OnMiss == dvm.Pass
		case *eval.Index:
			fixed, ok := n.Base.(*eval.Const)
			if ok {
				_, isTable := fixed.Value.(eval.DVM)
				return isTable
			}
		}
		return true
	})
	return names
}

var escapeOrOther = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~/-]`)

// escapeBut escapes all but the syntax to keep, and what is escaped already.
func escapeBut(text, keep string) string {
	return escapeOrOther.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) > 1 && found[0] == '%' || strings.Contains(keep, found) {
			return found
		}
		return web.Escape(found)
	})
}

func badAddress(n eval.Node, format string, args ...any) error {
	return value.Errorf(web.BadURL, format, args...).Locate(diag.At(n.Where().Range))
}

// checkPath holds whatever can stand first in a path to the rules above.
func checkPath(p block.Problems, e *eval.Expr) {
	for _, n := range firstParts(e.Root) {
		if known, ok := n.(*eval.Const); ok {
			if text, err := value.AsText(known.Value); err != nil || !isPath(text) {
				p.Errorf("path", "Invalid path", "A path starts with a slash. For a whole address, use url.")
			}
		} else if slices.ContainsFunc(reads(n), func(name string) bool { return name == "body" || name == "source" || name == "message" }) {
			p.Errorf("path", "Path starts with the message",
				`The message could then choose any path. Write a template such as "/orders/${body.id}", whose values are escaped. To follow a link, use url.`)
		}
	}
}

func firstParts(n eval.Node) []eval.Node {
	switch n := n.(type) {
	case *eval.Template:
		if len(n.Parts) > 0 {
			if known, ok := n.Parts[0].(*eval.Const); ok && known.Value == value.Text("") {
				return firstParts(&eval.Template{Parts: n.Parts[1:]})
			}
			return firstParts(n.Parts[0])
		}
	case *eval.Operation:
		if n.Operator == "?" {
			return append(firstParts(n.Operands[1]), firstParts(n.Operands[2])...)
		}
	}
	return []eval.Node{n}
}
