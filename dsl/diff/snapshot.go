// Package diff compares sites by what they mean. A Snapshot is a loaded site in a
// canonical form that holds no secret, so it can be stored and shown.
package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/redact"
	"github.com/weirflow/weir/dsl/value"
)

// Version is that of the form in which a Snapshot is stored. Only snapshots of one version compare.
const Version = 1

// Snapshot is what a site declares, in source order.
type Snapshot struct {
	Version int    `json:"version"`
	Items   []Item `json:"items"`
}

// Item is one declaration.
type Item struct {
	Kind    string `json:"kind"` // its keyword
	Address string `json:"address"`
	At      string `json:"at"`
	Parts   []Part `json:"parts,omitempty"`
	// Uses holds the IDs of all that a run of a flow can reach, however indirectly.
	Uses []string `json:"uses,omitempty"`
	// Origins holds the IDs of the variables and mappings that may have been folded into its parts.
	Origins []string `json:"origins,omitempty"`
}

// ID tells an item from all others of its site: "queue.requests".
func (i *Item) ID() string { return i.Kind + "." + i.Address }

// Text is the text of one of the item's attributes, or "".
func (i *Item) Text(attribute string) string {
	text, _ := strconv.Unquote(i.Find(attribute).Value) // what is not text gives ""
	return text
}

// Find is the part at a path of names, or an empty one.
func (i *Item) Find(names ...string) Part {
	found := Part{Parts: i.Parts}
	for _, name := range names {
		at := slices.IndexFunc(found.Parts, func(p Part) bool { return p.Name == name })
		if at < 0 {
			return Part{}
		}
		found = found.Parts[at]
	}
	return found
}

// Part is an attribute, a field of an object, a nested block, a step or a row.
type Part struct {
	Name string `json:"name"`
	// Value is an expression with its constants folded and its loop variables by position.
	Value string `json:"value,omitempty"`
	// Shown is Value with those variables by name, where that differs.
	Shown string `json:"shown,omitempty"`
	Parts []Part `json:"parts,omitempty"`
	Block bool   `json:"block,omitempty"`
	// Default is set if it was not written.
	Default bool `json:"default,omitempty"`
	// Unset is set if it needs a variable that was given no value.
	Unset bool `json:"unset,omitempty"`

	// hidden is what Value leaves out, so that a change to it is noticed. It is never stored.
	hidden string
}

// Take makes the snapshot of a site that has loaded without error.
func Take(plan *dsl.Plan) *Snapshot {
	t := taker{secret: map[value.Ref]bool{}}
	variables := dsl.All[*dsl.Variable](plan)
	for _, v := range variables {
		if v.Sensitive || redact.IsSecretField(v.Label, false) {
			t.conceal([]value.Ref{v})
		}
	}
	snapshot := &Snapshot{Version: Version}
	var declarations []block.Declared
	for _, declared := range plan.Declared {
		switch declared.(type) {
		case *dsl.Local, *dsl.Bundle: // what they come to shows where it is used
		case *dsl.Variable:
			declarations = append(declarations, declared)
			snapshot.Items = append(snapshot.Items, itemOf(declared, nil))
		default:
			declarations = append(declarations, declared)
			snapshot.Items = append(snapshot.Items, itemOf(declared, t.declaration(declared)))
		}
	}
	// Only now is it known which variables feed a secret.
	for i, declared := range declarations {
		if v, ok := declared.(*dsl.Variable); ok {
			snapshot.Items[i].Parts = []Part{t.variable(v)}
		}
	}
	return snapshot
}

func itemOf(declared block.Declared, parts []Part) Item {
	item := Item{Kind: declared.Keyword(), Address: declared.Address(), At: diag.At(declared.Declaration().Range), Parts: parts}
	seen := map[value.Ref]bool{}
	fold := func(origins []value.Ref) {
		eachOrigin(origins, seen, func(origin value.Ref) { item.Origins = append(item.Origins, idOf(origin)) })
	}
	settings := declared.Declaration().Settings
	switch declared := declared.(type) {
	case *dsl.Variable:
		fold(declared.Origins)
	case *dsl.Flow:
		declared.Inspect(nil, func(reached block.Declared) { item.Uses = append(item.Uses, idOf(reached)) })
		if declared.Trigger != nil {
			settings = slices.Concat(settings, declared.Trigger.Settings)
		}
		for _, inner := range declared.Declared {
			settings = slices.Concat(settings, inner.Declaration().Settings)
		}
	}
	block.Inspect(settings, func(setting block.Setting) {
		if setting.Expr != nil {
			fold(setting.Expr.Origins)
		}
	})
	slices.Sort(item.Uses)
	slices.Sort(item.Origins)
	return item
}

func idOf(ref value.Ref) string { return ref.Keyword() + "." + ref.Address() }

// eachOrigin visits the variables, locals and mappings whose values were folded into something, and theirs.
func eachOrigin(origins []value.Ref, seen map[value.Ref]bool, visit func(value.Ref)) {
	for _, origin := range origins {
		var further []value.Ref
		switch origin := origin.(type) {
		case *dsl.Variable:
			further = origin.Origins
		case *dsl.Local:
			further = origin.Origins
		case *dsl.Mapping:
			further = origin.Value.Origins
		default:
			continue
		}
		if !seen[origin] {
			seen[origin] = true
			visit(origin)
			eachOrigin(further, seen, visit)
		}
	}
}

// taker is the work of one Take.
type taker struct {
	// secret holds the variables whose values are not shown.
	secret map[value.Ref]bool
}

func (t *taker) conceal(origins []value.Ref) { eachOrigin(origins, t.secret, func(value.Ref) {}) }

func (t *taker) variable(v *dsl.Variable) Part {
	switch {
	case t.secret[v]:
		return Part{Name: "value", Value: redact.Hidden, hidden: value.Show(v.Value)}
	case v.Unset:
		return Part{Name: "value", Value: "(not set)", Unset: true}
	}
	return t.attribute("value", eval.Constant(v.Value, v.Range), false)
}

func (t *taker) declaration(declared block.Declared) []Part {
	decl := declared.Declaration()
	// These have defaults that their settings do not show, or are better compared in another form.
	without := func(names ...string) []Part {
		return t.settings(slices.DeleteFunc(slices.Clone(decl.Settings), func(s block.Setting) bool { return slices.Contains(names, s.Name) }), decl.Kind.Secrets)
	}
	var own []Part
	switch declared := declared.(type) {
	case *dsl.Queue:
		return append([]Part{textPart("name", declared.Name), textPart("error_queue", declared.ErrorQueueName)}, without("name", "error_queue")...)
	case *dsl.DVM:
		return slices.Concat([]Part{textPart("name", declared.Name)}, without("name", "file", "encoding", "delimiter"), rowsOf(declared.Live().File()))
	case *dsl.Schema:
		return schemaParts(declared.File)
	case *dsl.Mapping:
		return append([]Part{{Name: "params", Value: strconv.Itoa(len(declared.Params))}}, without("params")...)
	case *dsl.Param:
		own = []Part{{Name: "type", Value: declared.Type.String()}, {Name: "optional", Value: strconv.FormatBool(declared.Optional), Default: true}}
	case *dsl.Flow:
		for _, inner := range declared.Declared {
			own = append(own, Part{Name: labelled(inner.Keyword(), inner.Declaration().Label), Block: true, Parts: t.declaration(inner)})
		}
		slices.SortFunc(own, byName)
		if declared.Trigger != nil {
			own = append(own, t.step(declared.Trigger))
		}
		return slices.Concat([]Part{textPart("name", declared.Name)}, own, without("name"))
	}
	if decl.Kind.Variant != "" {
		own = append(own, textPart("kind", decl.Kind.Variant))
	}
	return append(own, without()...)
}

func (t *taker) settings(settings []block.Setting, guarded bool) (parts []Part) {
	for _, setting := range settings {
		switch {
		case setting.Name == "description":
		case setting.File.IsSet() && !guarded: // a connection's files are keys and folders, which differ by machine
			parts = append(parts, Part{Name: setting.Name, Value: digestOf(setting.File)})
		case setting.Expr != nil:
			part := t.attribute(setting.Name, setting.Expr, guarded)
			part.Default = setting.Default
			parts = append(parts, part)
		case setting.Name == "steps":
			for _, step := range setting.Steps {
				parts = append(parts, t.step(step))
			}
		default:
			parts = append(parts, Part{Name: labelled(setting.Name, setting.Label), Block: true, Parts: t.settings(setting.Block, guarded)})
		}
	}
	return parts
}

func (t *taker) step(step *block.Step) Part {
	return Part{Name: labelled(step.Kind.Keyword, step.Label), Block: true, Parts: t.settings(step.Settings, step.Kind.Secrets)}
}

func (t *taker) attribute(name string, e *eval.Expr, guarded bool) Part {
	p := printer{guarded: guarded || name == "headers" || name == "query", secret: readsCredential(e), hid: new([]string)}.within(name)
	part := p.part(name, e.Root)
	if e.Sensitive != nil || e.Unset != "" {
		*p.hid = nil
		part = Part{Name: name, Value: p.node(e.Root), Unset: e.Unset != ""}
		part.hidden = strings.Join(*p.hid, "\x00")
	}
	if e.Sensitive != nil {
		part = Part{Name: name, Value: redact.Hidden, hidden: part.Value + part.hidden}
	}
	if len(*p.hid) > 0 || p.secret || e.Sensitive != nil {
		t.conceal(e.Origins)
	}
	if name == "headers" || name == "params" { // their order means nothing
		slices.SortFunc(part.Parts, byName)
	}
	return part
}

// readsCredential reports whether e is computed from a variable or a local that
// is named like a credential, though nobody marked it as sensitive.
func readsCredential(e *eval.Expr) (found bool) {
	eachOrigin(e.Origins, map[value.Ref]bool{}, func(origin value.Ref) {
		_, isMapping := origin.(*dsl.Mapping)
		found = found || !isMapping && redact.IsSecretField(origin.(block.Declared).Declaration().Label, false)
	})
	return found
}

func textPart(name, text string) Part { return Part{Name: name, Value: strconv.Quote(text)} }

func byName(a, b Part) int { return strings.Compare(a.Name, b.Name) }

func labelled(keyword, label string) string {
	if label == "" {
		return keyword
	}
	return keyword + " " + strconv.Quote(label)
}

// String is the part's content on one line, without what was left to default.
func (p Part) String() string {
	var fields []string
	for _, inner := range p.Parts {
		switch {
		case inner.Block:
			fields = append(fields, inner.Name+" "+inner.String())
		case !inner.Default:
			fields = append(fields, inner.Name+" = "+inner.String())
		}
	}
	head := cmp.Or(p.Shown, p.Value)
	if fields == nil {
		return cmp.Or(head, "{}")
	}
	return strings.TrimPrefix(head+" { "+strings.Join(fields, ", ")+" }", " ")
}
