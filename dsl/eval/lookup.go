package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// Lookup finds a row of a DVM, by its key or with match, and may read one column.
type Lookup struct {
	Place
	DVM   DVM
	Table Node // where the DVM is written
	// By are the columns to match, or nil for the key. Values has a node for each.
	By     []string
	Values []Node
	// Column is the position of the column that is read, or -1 for the row.
	Column     int
	ColumnName string
}

// Children implements Node.
func (n *Lookup) Children() []Node { return append([]Node{n.Table}, n.Values...) }

// Eval implements Node.
func (n *Lookup) Eval(s *Scope) (value.Value, error) {
	var row value.Value
	first, err := read(s, n.Values[0], keyText)
	switch {
	case err != nil:
		return nil, err
	case n.By == nil:
		row, err = s.lookUp(n.DVM, first)
	default:
		row, err = n.match(s, first)
	}
	if err != nil {
		return nil, n.locate(err)
	}
	if cells, ok := row.(*value.Object); ok && n.Column >= 0 {
		return cells.Values[n.Column], nil
	}
	return row, nil
}

func keyText(v value.Value) (string, error) {
	if value.IsNull(v) {
		return "", nil
	}
	return value.AsText(v)
}

func (s *Scope) lookUp(d DVM, key string) (value.Value, error) {
	table, err := s.table(d)
	if err != nil || key == "" {
		return nil, err
	}
	if row, ok := table.Lookup(key); ok {
		return row, nil
	}
	columns, values := []string{table.Shape().Key}, []string{key}
	s.Env.Missed(d, columns, values)
	return table.Miss(d.TableName(), columns, values)
}

func (n *Lookup) match(s *Scope, first string) (value.Value, error) {
	table, err := s.table(n.DVM)
	if err != nil {
		return nil, err
	}
	values := append(make([]string, 0, len(n.Values)), first)
	for _, node := range n.Values[1:] {
		text, err := read(s, node, keyText)
		if err != nil {
			return nil, err
		}
		values = append(values, text)
	}
	if !n.hasKey(table.Shape().Qualifiers, values) {
		return nil, nil
	}
	row, found, err := table.Match(n.By, values, n.ColumnName)
	if err != nil {
		return nil, err
	}
	if found {
		return row, nil
	}
	s.Env.Missed(n.DVM, n.By, values)
	return table.Miss(n.DVM.TableName(), n.By, values)
}

// hasKey reports whether there is anything to look up: a qualifier alone is no key.
func (n *Lookup) hasKey(qualifiers, values []string) bool {
	for i, text := range values {
		if text != "" && !slices.Contains(qualifiers, n.By[i]) {
			return true
		}
	}
	return false
}

func (c *compiler) lookup(place Place, d DVM, table, key Node) Node {
	if d.Live().Table().Shape().Key == "" {
		return c.errorf(place.Range, "DVM has no key", "The DVM %s declares no key. Give it one, or use match(%s, { column = value }).", d.Address(), excerpt(table))
	}
	return &Lookup{Place: place, DVM: d, Table: table, Values: []Node{key}, Column: -1}
}

func (c *compiler) match(e *hclsyntax.FunctionCallExpr) Node {
	table := c.compile(e.Args[0])
	known, _ := constant(table)
	d, isDVM := known.(DVM)
	criteria, isObject := e.Args[1].(*hclsyntax.ObjectConsExpr)
	switch {
	case isUnknown(table):
		return table
	case !isDVM:
		return c.errorf(e.Args[0].Range(), "Not a DVM", "The first argument of match is a DVM, such as dvm.country.")
	case !isObject || len(criteria.Items) == 0:
		return c.errorf(e.Args[1].Range(), "No columns to match", "Write the columns out, as in { code = body.code }, so that they can be checked.")
	}
	lookup := &Lookup{Place: c.place(e.Range()), DVM: d, Table: table, Column: -1}
	for _, item := range criteria.Items {
		key, _ := constant(c.compile(item.KeyExpr))
		name, _ := value.AsText(key)
		c.findColumn(d, name, item.KeyExpr.Range())
		lookup.By = append(lookup.By, name)
		lookup.Values = append(lookup.Values, c.compile(item.ValueExpr))
	}
	return lookup
}

func (c *compiler) column(place Place, row *Lookup, name string, at hcl.Range) Node {
	cell := *row
	cell.Place, cell.ColumnName, cell.Column = place, name, c.findColumn(row.DVM, name, at)
	if cell.Column < 0 {
		return &Unknown{leaf{place}}
	}
	return &cell
}

func (c *compiler) findColumn(d DVM, name string, at hcl.Range) int {
	columns := d.Live().Table().Shape().Columns
	position := slices.Index(columns, name)
	if position < 0 {
		c.errorf(at, "Unknown column", "The DVM %s has no column %q.%s", d.Address(), name, diag.Suggest(name, columns))
	}
	return position
}

// checkRowColumns checks the columns that a loop over a DVM reads from its rows.
func (c *compiler) checkRowColumns(loop *For) {
	known, _ := constant(loop.In)
	d, ok := known.(DVM)
	if !ok {
		return
	}
	var visit func(Node)
	visit = func(n Node) {
		if path, ok := n.(*Path); ok {
			if local, ok := path.Base.(*Local); ok && local.Slot == loop.Slot {
				c.findColumn(d, path.Steps[0].Key, path.Ranges[0])
			}
		}
		for _, child := range n.Children() {
			visit(child)
		}
	}
	visit(loop)
}
