package job

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/builtin"
	jsonformat "github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

// saved is a value as a checkpoint keeps it, with its type. The zero one is null.
type saved struct {
	Type  string     `json:"t,omitempty"`
	Text  string     `json:"v,omitempty"`
	Names []string   `json:"n,omitempty"`
	Items []saved    `json:"i,omitempty"`
	Node  *savedNode `json:"e,omitempty"`
}

// savedNode is a node with all below it. Of those above it, it keeps only what
// gives it its path and namespaces.
type savedNode struct {
	Local, Text, Tail    string           `json:",omitempty"`
	Space                *value.Namespace `json:",omitempty"`
	Kind                 value.NodeKind   `json:",omitempty"`
	Nil                  bool             `json:",omitempty"`
	Placed               *saved           `json:",omitempty"`
	Attributes, Children []*savedNode     `json:",omitempty"`
	Parent               *savedNode       `json:",omitempty"`
}

func save(v value.Value) saved {
	switch v := v.(type) {
	case value.Text:
		return saved{Type: "text", Text: string(v)}
	case value.Number:
		return saved{Type: "number", Text: string(v)}
	case value.Bool:
		if v {
			return saved{Type: "true"}
		}
		return saved{Type: "false"}
	case value.Time:
		return saved{Type: "time", Text: v.Format(time.RFC3339Nano), Names: []string{v.Location().String()}}
	case value.List:
		return saved{Type: "list", Items: saveAll(v)}
	case value.Nodes:
		return saved{Type: "nodes", Items: saveAll(v)}
	case *value.Object:
		s := saved{Type: "object", Names: v.Names()}
		for _, field := range v.All() {
			s.Items = append(s.Items, save(field))
		}
		return s
	case *value.Node:
		node := saveNode(v, true)
		for below, above := node, v.Parent; above != nil; below, above = below.Parent, above.Parent {
			below.Parent = saveNode(above, false)
		}
		return saved{Type: "node", Node: node}
	case value.Ref:
		return saved{Type: "ref", Text: v.Address(), Names: []string{v.Keyword()}}
	}
	return saved{}
}

func saveAll[T value.Value](items []T) []saved {
	all := make([]saved, len(items))
	for i, item := range items {
		all[i] = save(item)
	}
	return all
}

func saveNode(n *value.Node, withChildren bool) *savedNode {
	s := &savedNode{Local: n.Local, Text: n.Text, Tail: n.Tail, Space: n.Space, Kind: n.Kind, Nil: n.Nil}
	for a := n.Attr; a != nil; a = a.Next {
		s.Attributes = append(s.Attributes, saveNode(a, true))
	}
	if n.Placed != nil && withChildren {
		s.Placed = new(save(*n.Placed))
	}
	for child := n.First; child != nil && withChildren; child = child.Next {
		s.Children = append(s.Children, saveNode(child, true))
	}
	return s
}

// loader undoes save. What the site no longer declares leaves an error in it.
type loader struct {
	plan *dsl.Plan
	err  error
}

func (l *loader) value(s saved) value.Value {
	switch s.Type {
	case "text":
		return value.Text(s.Text)
	case "number":
		return value.Number(s.Text)
	case "true", "false":
		return value.Bool(s.Type == "true")
	case "time":
		t, _ := time.Parse(time.RFC3339Nano, s.Text)
		if zone, err := time.LoadLocation(s.Names[0]); err == nil && s.Names[0] != "" && zone != time.Local {
			t = t.In(zone)
		}
		return value.Time{Time: t}
	case "list":
		return l.list(s.Items)
	case "nodes":
		nodes := make(value.Nodes, len(s.Items))
		for i, item := range s.Items {
			nodes[i] = l.node(item.Node, nil)
		}
		return nodes
	case "object":
		return l.object(s)
	case "node":
		return l.node(s.Node, nil)
	case "ref":
		return l.ref(s.Names[0], s.Text)
	}
	return nil
}

func (l *loader) list(items []saved) value.List {
	list := make(value.List, len(items))
	for i, item := range items {
		list[i] = l.value(item)
	}
	return list
}

func (l *loader) object(s saved) *value.Object {
	return &value.Object{Keys: value.NewKeys(s.Names...), Values: l.list(s.Items)}
}

func (l *loader) node(s *savedNode, parent *value.Node) *value.Node {
	if s.Parent != nil {
		parent = l.node(s.Parent, nil)
	}
	n := &value.Node{Local: s.Local, Text: s.Text, Tail: s.Tail, Space: s.Space, Kind: s.Kind, Nil: s.Nil, Parent: parent}
	if s.Placed != nil {
		n.Placed = new(l.value(*s.Placed))
	}
	chain := func(members []*savedNode) (first *value.Node) {
		for _, member := range slices.Backward(members) {
			next := first
			first = l.node(member, n)
			first.Next = next
		}
		return first
	}
	n.Attr, n.First = chain(s.Attributes), chain(s.Children)
	return n
}

func (l *loader) ref(keyword, address string) value.Value {
	for _, declared := range l.plan.Declared {
		if declared.Keyword() == keyword && declared.Address() == address {
			return declared
		}
	}
	l.err = changed("the site no longer has the %s %s", keyword, address)
	return nil
}

// savedBody is a body as a checkpoint keeps it.
type savedBody struct {
	// Kind names the format, unless Declared has the address of one.
	Kind, Declared string
	IsBytes        bool
	Bytes          []byte
	Value          saved
}

func saveBody(plan *dsl.Plan, body *executor.Body) (s savedBody, err error) {
	s.Kind, s.IsBytes = body.Format.Kind(), body.IsBytes()
	for _, declared := range dsl.All[block.FormatRef](plan) {
		if declared.Format() == body.Format {
			s.Declared = declared.Address()
		}
	}
	if s.IsBytes {
		s.Bytes, err = body.Bytes()
		return s, err
	}
	v, err := body.Result()
	s.Value = save(v)
	return s, err
}

func (l *loader) body(s savedBody) *executor.Body {
	var kind format.Format = jsonformat.Format{}
	if s.Declared != "" {
		if declared, ok := l.ref("format", s.Declared).(block.FormatRef); ok {
			kind = declared.Format()
		}
	} else if named, ok := builtin.Named(s.Kind); ok {
		kind = named
	}
	if s.IsBytes {
		return executor.RawBody(s.Bytes, kind)
	}
	return executor.NewBody(l.value(s.Value), kind)
}

// encode is for this package's own types, all of which JSON can hold.
func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// decodeObject reads an object that was saved and encoded. Nil is none.
func decodeObject(plan *dsl.Plan, data []byte) (*value.Object, error) {
	if data == nil {
		return nil, nil
	}
	var s saved
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	l := loader{plan: plan}
	return l.object(s), l.err
}
