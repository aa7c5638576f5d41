package shape_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"pgregory.net/rapid"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

// element is a random part of a message, which can be written as either kind of schema.
type element struct {
	name              string
	optional, repeats bool
	open              bool // it may have other children too
	children          []element
}

func (e element) xsd() string {
	occurs := ""
	if e.optional {
		occurs += ` minOccurs="0"`
	}
	if e.repeats {
		occurs += ` maxOccurs="unbounded"`
	}
	switch {
	case e.name[0] == '@':
		return fmt.Sprintf(`<xs:attribute name=%q type="xs:string"/>`, e.name[1:])
	case e.children == nil:
		return fmt.Sprintf(`<xs:element name=%q type="xs:string"%s/>`, e.name, occurs)
	}
	parts := map[bool]string{}
	for _, child := range e.children {
		parts[child.name[0] == '@'] += child.xsd()
	}
	if e.open {
		parts[false] += `<xs:any namespace="##other" processContents="skip" minOccurs="0"/>`
	}
	return fmt.Sprintf(`<xs:element name=%q%s><xs:complexType><xs:sequence>%s</xs:sequence>%s</xs:complexType></xs:element>`, e.name, occurs, parts[false], parts[true])
}

func (e element) jsonSchema() string {
	kind, rest := "string", ""
	if e.repeats {
		kind, rest = "array", `, "items": `+element{open: e.open, children: e.children}.jsonSchema()
	} else if e.children != nil {
		var properties, required []string
		for _, child := range e.children {
			if properties = append(properties, fmt.Sprintf("%q: %s", child.name, child.jsonSchema())); !child.optional {
				required = append(required, fmt.Sprintf("%q", child.name))
			}
		}
		kind, rest = "object", fmt.Sprintf(`, "properties": {%s}, "required": [%s], "additionalProperties": %t`, strings.Join(properties, ","), strings.Join(required, ","), e.open)
	}
	if e.optional {
		return fmt.Sprintf(`{"type": [%q, "null"]%s}`, kind, rest)
	}
	return fmt.Sprintf(`{"type": %q%s}`, kind, rest)
}

// author writes a right site: a mapping in one of the many ways to say it, with the schema of what it gives.
type author struct {
	*rapid.T
	format   string
	closed   bool // no element is open
	names    int
	mappings string
}

func (a *author) pick(n int) int { return rapid.IntRange(0, n-1).Draw(a.T, "") }

func (a *author) name(prefix string) string {
	a.names++
	return fmt.Sprint(prefix, a.names)
}

func (a *author) structure(depth int) []element {
	children := []element{{name: a.name("in")}}
	for range 1 + a.pick(3) {
		child := element{name: a.name("in"), optional: a.pick(2) == 1, repeats: a.pick(3) == 1}
		if kind := a.pick(5); kind > 2 && depth > 0 {
			child.children, child.open = a.structure(depth-1), !a.closed && a.pick(4) == 1
		} else if kind == 1 {
			child = element{name: "@" + child.name, optional: true}
		}
		children = append(children, child)
	}
	return children
}

// message writes an element as often as it may occur.
func (a *author) message(e element) string {
	count := 1
	if e.optional && a.pick(3) == 1 {
		return ""
	} else if e.repeats {
		count += a.pick(3)
	}
	var turns []string
	for range count {
		var parts []string
		attributes := ""
		for _, child := range e.children {
			if part := a.message(child); a.format == "xml" && child.name[0] == '@' {
				attributes += part
			} else if part != "" {
				parts = append(parts, part)
			}
		}
		switch {
		case a.format == "json" && e.children == nil:
			turns = append(turns, `"a"`)
		case a.format == "json":
			turns = append(turns, "{"+strings.Join(parts, ",")+"}")
		case e.name[0] == '@':
			return fmt.Sprintf(` %s="a"`, e.name[1:])
		case e.children == nil:
			turns = append(turns, fmt.Sprintf("<%s>a</%[1]s>", e.name))
		default:
			turns = append(turns, fmt.Sprintf("<%s%s>%s</%[1]s>", e.name, attributes, strings.Join(parts, "")))
		}
	}
	switch {
	case a.format == "xml":
		return strings.Join(turns, "")
	case e.repeats:
		return fmt.Sprintf("%q: [%s]", e.name, strings.Join(turns, ","))
	}
	return fmt.Sprintf("%q: %s", e.name, turns[0])
}

// convert maps the element at a path.
func (a *author) convert(from element, path string) (string, element) {
	single := from
	single.repeats, single.optional = false, false
	switch way := a.pick(4); {
	case way == 1:
		name := a.name("m")
		expr, to := a.convert(from, "p")
		a.mappings += fmt.Sprintf("mapping %q {\nparams = [\"p\"]\nvalue = %s\n}\n", name, expr)
		return fmt.Sprintf("mapping::%s(%s)", name, path), to
	case from.repeats && way == 2:
		single.optional = from.optional
		return a.convert(single, path+"[0]")
	case from.repeats:
		item := a.name("x")
		expr, to := a.convert(single, item)
		in := fmt.Sprintf([]string{"%s", "reverse(%s)", "concat(%s, %[1]s)", "tolist(%s)", "slice(%s, 0, 2)"}[a.pick(5)], path)
		to.repeats, to.optional = true, from.optional
		return fmt.Sprintf("[for %s in %s : %s]", item, in, expr), to
	case from.optional && way == 2 && from.children == nil:
		return fmt.Sprintf([]string{`try(%s, "b")`, `coalesce(%s, "b")`, `(can(%s) ? %[1]s : "b")`}[a.pick(3)], path), single
	case from.optional && (from.children != nil || way == 3):
		expr, to := a.convert(single, path)
		to.optional = true
		return fmt.Sprintf([]string{"(%s == null ? null : %s)", "(!empty(%s) ? %s : null)"}[a.pick(2)], path, expr), to
	case from.optional:
		return fmt.Sprintf([]string{"%s", "upper(%s)", "dvm.codes[%s].to"}[a.pick(3)], path), from
	case from.children == nil:
		return fmt.Sprintf([]string{"%s", "required(%s)", `"${%s}-b"`, "dvm.codes[%s].to", `(%s == "a" ? "b" : "c")`, "{ k = %s }.k"}[a.pick(6)], path), from
	case way == 2:
		return path, from
	}
	return a.construct(from, path)
}

func (a *author) construct(from element, path string) (string, element) {
	var fields []string
	to := element{}
	for _, child := range rapid.Permutation(from.children).Draw(a.T, "") {
		if a.pick(4) == 1 {
			to.children = append(to.children, element{name: a.name("unused"), optional: true})
		}
		expr, made := a.convert(child, fmt.Sprintf("%s[%q]", path, child.name))
		made.name = a.name("out")
		fields, to.children = append(fields, made.name+" = "+expr), append(to.children, made)
	}
	if from.open {
		fields, to.children = append(fields, "extra = "+path+".whatever.lies.here"), append(to.children, element{name: "extra", optional: true})
	}
	if cut := a.pick(3 * len(fields)); cut > 0 && cut < len(fields) {
		return fmt.Sprintf("merge({ %s }, { %s })", strings.Join(fields[:cut], ", "), strings.Join(fields[cut:], ", ")), to
	}
	return "{ " + strings.Join(fields, ", ") + " }", to
}

// placements are ways for a flow to arrive at a value and hold it to schema.to.
var placements = []string{
	"map {\nbody = { to = %s }\nschema = schema.to\n}",
	"map \"made\" { body = %s }\nmap {\nbody = { to = step.made }\nschema = schema.to\n}",
	"map { body = { to = %s } }\nextend { point = extension_point.after }",
	"switch {\ncase {\nwhen = message.attempt > 9\nfail {\ncode = \"late\"\nmessage = \"late\"\n}\n}\ndefault {\nmap { body = { to = %s } }\n}\n}\nextend { point = extension_point.after }",
}

func (a *author) site() (files tree, source element) {
	source = element{name: "from", children: a.structure(2)}
	expr, target := a.construct(source, "body.from")
	target.name = "to"
	files, extension := tree{"site/dvms/codes.csv": "from,to\na,b\n"}, map[string]string{"xml": ".xsd", "json": ".json"}[a.format]
	for _, root := range []element{source, target} {
		files["site/"+root.name+".xsd"] = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">` + root.xsd() + "</xs:schema>"
		files["site/"+root.name+".json"] = element{children: []element{root}}.jsonSchema()
	}
	files["site/main.hcl"] = fmt.Sprintf(`
schema "from" { file = "from%[1]s" }
schema "to" { file = "to%[1]s" }
queue "q" {}
dvm "codes" {
  columns = ["from", "to"]
  key     = "from"
}
extension_point "after" { schema = schema.to }
flow "f" {
  consume {
    queue  = queue.q
    format = %[2]q
    schema = schema.from
  }
  validate { schema = schema.from }
  %[3]s
  validate { schema = schema.to }
}
%[4]s`, extension, a.format, fmt.Sprintf(placements[a.pick(len(placements))], expr), a.mappings)
	return files, source
}

func newAuthor(t *rapid.T) *author {
	return &author{T: t, format: rapid.SampledFrom([]string{"xml", "json"}).Draw(t, "format")}
}

// The site is right by construction, and running it with both schemas checked confirms that.
func TestARightSiteIsNeverRefused(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		a := newAuthor(t)
		files, source := a.site()
		plan, diags := files.load()
		if diags = slices.DeleteFunc(diags, isUnused); len(diags) > 0 {
			t.Fatalf("%s\n%s\n%s", show(diags), files["site/main.hcl"], files["site/to.xsd"])
		}
		box := sandbox.New(plan, time.Time{})
		defer box.Close()
		for range 3 {
			body := a.message(source)
			if a.format == "json" {
				body = "{" + body + "}"
			}
			if result := box.Run(ctx, executor.Input{Flow: plan.Flows[0], Message: &broker.Message{Body: []byte(body)}}); result.Error != nil {
				t.Fatalf("%v\n%s\n%s", result.Error, files["site/main.hcl"], body)
			}
		}
	})
}

func isUnused(d *hcl.Diagnostic) bool { return strings.HasPrefix(d.Summary, "Unused") }

// Silence would pass the test above, so the same sites must be refused with any one name misspelt.
func TestAMisspeltNameIsRefused(t *testing.T) {
	names := regexp.MustCompile(`\b(in|out)\d+\b`)
	rapid.Check(t, func(t *rapid.T) {
		a := newAuthor(t)
		a.closed = true
		files, _ := a.site()
		text := files["site/main.hcl"]
		at := rapid.SampledFrom(names.FindAllStringIndex(text, -1)).Draw(t, "place")
		files["site/main.hcl"] = text[:at[1]] + "x" + text[at[1]:]
		if _, diags := files.load(); !diags.HasErrors() || !strings.Contains(show(diags), text[at[0]:at[1]]+`x"`) {
			t.Fatalf("%sx: %s\n%s", text[at[0]:at[1]], show(diags), files["site/main.hcl"])
		}
	})
}
