package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/redact"
	"github.com/weirflow/weir/dsl/value"
)

// printer writes compiled expressions much as HCL. It is copied as it descends.
type printer struct {
	named   bool      // loop variables and parameters have their names, not their positions
	guarded bool      // see redact.IsSecretField
	secret  bool      // literals here are hidden
	hid     *[]string // the texts that it has hidden
	splats  []int     // the slots of items that have no name
}

func (p printer) within(name string) printer {
	p.secret = p.secret || redact.IsSecretField(name, p.guarded)
	return p
}

// part splits an object, or a loop that builds objects, into its fields, so that changes are told field by field.
func (p printer) part(name string, n eval.Node) Part {
	part := Part{Name: name}
	write := func(p printer) string { return p.node(n) }
	names, values := fieldsOf(n)
	if loop, ok := n.(*eval.For); ok && loop.Key == nil && !loop.Splat {
		if names, values = fieldsOf(loop.Value); names != nil {
			write = func(p printer) string { return p.loopHead(loop) + p.condition(loop) + " :" }
		}
	} else if names != nil {
		write = func(printer) string { return "" }
	}
	for i, field := range names {
		part.Parts = append(part.Parts, p.within(field).part(fieldName(field), values[i]))
	}
	slices.SortStableFunc(part.Parts, func(a, b Part) int { return cmp.Compare(xmlAttributesFirst(a), xmlAttributesFirst(b)) })
	earlier := len(*p.hid)
	part.Value, p.named = write(p), true
	part.hidden = strings.Join((*p.hid)[earlier:], "\x00")
	if shown := write(p); shown != part.Value {
		part.Shown = shown
	}
	return part
}

// xmlAttributesFirst sorts those by name, since their order means nothing. That of elements does.
func xmlAttributesFirst(p Part) string {
	if strings.HasPrefix(p.Name, `"@`) {
		return p.Name
	}
	return "~"
}

// fieldsOf returns nil unless n is an object whose names are known.
func fieldsOf(n eval.Node) (names []string, values []eval.Node) {
	switch n := n.(type) {
	case *eval.Object:
		if n.Keys != nil {
			return n.Keys.Names(), n.Values
		}
	case *eval.Const:
		if object, ok := n.Value.(*value.Object); ok {
			for name, v := range object.All() {
				names, values = append(names, name), append(values, &eval.Const{Value: v})
			}
		}
	}
	return names, values
}

func fieldName(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return name
	}
	return strconv.Quote(redact.Text(name))
}

func (p printer) node(n eval.Node) string {
	if names, values := fieldsOf(n); names != nil {
		fields := make([]string, len(names))
		for i, name := range names {
			fields[i] = fieldName(name) + " = " + p.within(name).node(values[i])
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	}
	switch n := n.(type) {
	case *eval.Const:
		return p.literal(n.Value)
	case *eval.Name:
		return n.Name
	case *eval.StepResult:
		return "step." + n.Label
	case *eval.Local:
		return p.local(n)
	case *eval.Path:
		return p.operand(n.Base) + selectors(n.Steps)
	case *eval.Index:
		return p.operand(n.Base) + "[" + p.node(n.Key) + "]"
	case *eval.Tuple:
		return "[" + p.list(n.Items) + "]"
	case *eval.Object:
		fields := make([]string, len(n.Names))
		for i, name := range n.Names {
			key := p.node(name)
			fields[i] = "(" + key + ") = " + p.within(key).node(n.Values[i])
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	case *eval.Template:
		return p.template(n)
	case *eval.Join:
		return `join("", ` + p.node(n.Items) + ")"
	case *eval.For:
		return p.loop(n)
	case *eval.Operation:
		return p.operation(n)
	case *eval.Lookup:
		return p.lookup(n)
	case *eval.Call:
		return p.call(n)
	case *eval.MappingCall:
		return "mapping::" + n.Mapping.Address() + "(" + p.list(n.Args) + ")"
	case *eval.Try:
		return "try(" + p.list(n.Args) + ")"
	case *eval.Can:
		return "can(" + p.node(n.Arg) + ")"
	case *eval.Required:
		return "required(" + p.node(n.Arg) + ")"
	case *eval.Set:
		target := p.node(n.Target)
		return "set(" + target + ", " + p.within(strings.TrimSuffix(target, "]")).node(n.Value) + ")"
	}
	return redact.Text(withoutLayout(n.Where().Source())) // a variable that has no value
}

func withoutLayout(source string) string {
	tokens, _ := hclsyntax.LexExpression([]byte(source), "", hcl.InitialPos) // it has been parsed before
	var kept hclwrite.Tokens
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			kept = append(kept, &hclwrite.Token{Type: token.Type, Bytes: token.Bytes, SpacesBefore: min(1, len(kept))})
			if token.Type == hclsyntax.TokenQuotedLit || token.Type == hclsyntax.TokenCQuote {
				kept[len(kept)-1].SpacesBefore = 0
			}
		}
	}
	return strings.TrimSpace(string(hclwrite.Format(kept.Bytes())))
}

func (p printer) literal(v value.Value) string {
	switch v := v.(type) {
	case value.List:
		items := make([]eval.Node, len(v))
		for i, item := range v {
			items[i] = &eval.Const{Value: item}
		}
		return "[" + p.list(items) + "]"
	case value.Text, value.Number:
		text, _ := value.AsText(v) // cannot fail for these
		if p.secret && text != "" {
			*p.hid = append(*p.hid, text)
			return redact.Hidden
		}
		if safe := redact.Text(text); safe != text {
			*p.hid = append(*p.hid, text)
			return strconv.Quote(safe)
		}
	}
	return value.Show(v)
}

func (p printer) list(nodes []eval.Node) string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = p.node(n)
	}
	return strings.Join(texts, ", ")
}

func (p printer) local(n *eval.Local) string {
	switch {
	case slices.Contains(p.splats, n.Slot):
		return ""
	case p.named:
		return n.Source()
	}
	return "$" + strconv.Itoa(n.Slot)
}

func selectors(steps []value.Selector) string {
	var b strings.Builder
	for _, step := range steps {
		switch {
		case step.Positional:
			b.WriteString("[" + strconv.Itoa(step.Position) + "]")
		case hclsyntax.ValidIdentifier(step.Key) && !strings.Contains(step.Key, "-"):
			b.WriteString("." + step.Key)
		default:
			b.WriteString("[" + strconv.Quote(step.Key) + "]")
		}
	}
	return b.String()
}

func (p printer) template(n *eval.Template) string {
	var b strings.Builder
	for _, part := range n.Parts {
		text := p.node(part)
		if _, known := part.(*eval.Const); known && strings.HasPrefix(text, `"`) {
			b.WriteString(strings.ReplaceAll(text[1:len(text)-1], "${", "$${"))
		} else {
			b.WriteString("${" + text + "}")
		}
	}
	// A credential may be spelt across several parts.
	whole := b.String()
	if safe := redact.Text(whole); safe != whole {
		whole, *p.hid = safe, append(*p.hid, whole)
	}
	return `"` + whole + `"`
}

func (p printer) loop(n *eval.For) string {
	switch {
	case n.Splat:
		in := p.operand(n.In)
		p.splats = append(slices.Clip(p.splats), n.Slot)
		return in + "[*]" + p.node(n.Value)
	case n.Key == nil:
		return "[" + p.loopHead(n) + " : " + p.node(n.Value) + p.condition(n) + "]"
	}
	entry := p.node(n.Key) + " => " + p.node(n.Value)
	if n.Group {
		entry += "..."
	}
	return "{ " + p.loopHead(n) + " : " + entry + p.condition(n) + " }"
}

func (p printer) loopHead(n *eval.For) string {
	variables := p.variable(n, n.Slot)
	if n.KeySlot >= 0 {
		variables = p.variable(n, n.KeySlot) + ", " + variables
	}
	return "for " + variables + " in " + p.node(n.In)
}

// variable spells a loop's variable as its uses do, since only they know its name.
func (p printer) variable(loop *eval.For, slot int) string {
	name := "_"
	var find func(nodes []eval.Node)
	find = func(nodes []eval.Node) {
		for _, n := range nodes {
			if local, ok := n.(*eval.Local); ok && local.Slot == slot {
				name = p.local(local)
			}
			find(n.Children())
		}
	}
	find(loop.Children()[1:]) // the collection cannot see it
	return name
}

func (p printer) condition(n *eval.For) string {
	if n.If == nil {
		return ""
	}
	return " if " + p.node(n.If)
}

func (p printer) operand(n eval.Node) string {
	loop, _ := n.(*eval.For)
	if _, ok := n.(*eval.Operation); ok || loop != nil && loop.Splat {
		return "(" + p.node(n) + ")"
	}
	return p.node(n)
}

func (p printer) operation(n *eval.Operation) string {
	switch operands := n.Operands; len(operands) {
	case 1:
		return n.Operator + p.operand(operands[0])
	case 2:
		left := p.operand(operands[0])
		if n.Operator == "==" || n.Operator == "!=" { // as in message.headers.token == "…"
			p = p.within(strings.TrimSuffix(left[strings.LastIndexAny(left, ".[")+1:], "]"))
		}
		return left + " " + n.Operator + " " + p.operand(operands[1])
	default:
		return p.operand(operands[0]) + " ? " + p.operand(operands[1]) + " : " + p.operand(operands[2])
	}
}

func (p printer) lookup(n *eval.Lookup) string {
	row := value.Show(n.DVM) + "[" + p.list(n.Values) + "]"
	if n.By != nil {
		criteria := make([]string, len(n.By))
		for i, column := range n.By {
			criteria[i] = fieldName(column) + " = " + p.node(n.Values[i])
		}
		row = "match(" + value.Show(n.DVM) + ", { " + strings.Join(criteria, ", ") + " })"
	}
	if n.Column < 0 {
		return row
	}
	return row + selectors([]value.Selector{value.Name(n.ColumnName)})
}

func (p printer) call(n *eval.Call) string {
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		inner := p
		inner.secret = p.secret || strings.HasPrefix(n.Func.Name, "hmac") && redact.IsSecretField(n.Func.Param(i).Name, true)
		args[i] = inner.node(arg)
	}
	if n.Expand {
		args[len(args)-1] += "..."
	}
	return n.Func.Name + "(" + strings.Join(args, ", ") + ")"
}
