package preview

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/weirflow/weir/dsl/diff"
)

// graph is a Mermaid flowchart in the making.
type graph struct {
	strings.Builder
	ids map[[2]string]string
}

// The shapes of nodes, around their labels.
const (
	flowShape       = "[%s]"
	queueShape      = "([%s])"
	connectionShape = "[(%s)]"
	triggerShape    = ">%s]"
)

// node declares a node once, and returns its id.
func (g *graph) node(shape, label string) string {
	key := [2]string{shape, label}
	if g.ids[key] == "" {
		g.ids[key] = fmt.Sprint("n", len(g.ids))
		fmt.Fprintf(g, "  %s%s\n", g.ids[key], fmt.Sprintf(shape, quoteLabel(label)))
	}
	return g.ids[key]
}

func (g *graph) edge(from, arrow, to string) { fmt.Fprintf(g, "  %s %s %s\n", from, arrow, to) }

// quoteLabel leaves nothing that Mermaid would read as its own syntax, Markdown or HTML.
func quoteLabel(label string) string {
	var b strings.Builder
	for _, r := range label {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _.-/,", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return `"` + b.String() + `"`
}

// Graph writes the site as a Mermaid flowchart, and marks the flows that its changes reach.
func (r *Report) Graph(w io.Writer) error {
	g := &graph{ids: map[[2]string]string{}}
	g.WriteString("flowchart LR\n")
	var reached []string
	for _, f := range r.Flows {
		flow := g.node(flowShape, f.Address)
		if f.Trigger == "consume" {
			g.edge(g.node(queueShape, f.On), "-->", flow)
		} else if f.Trigger != "" {
			g.edge(g.node(triggerShape, f.Trigger+" "+f.On), "-->", flow)
		}
		for _, queue := range f.Publishes {
			g.edge(flow, "-->", g.node(queueShape, queue))
		}
		for _, called := range f.Calls {
			g.edge(flow, "-.->", g.node(flowShape, called))
		}
		for _, connection := range f.Connections {
			g.edge(flow, "---", g.node(connectionShape, connection))
		}
		if slices.ContainsFunc(r.Changes, func(c diff.Change) bool { return slices.Contains(c.Flows, f.Address) }) {
			reached = append(reached, flow)
		}
	}
	if reached != nil {
		fmt.Fprintf(g, "  classDef reached stroke:#d97706,stroke-width:4px\n  class %s reached\n", strings.Join(reached, ","))
	}
	_, err := io.WriteString(w, g.String())
	return err
}
