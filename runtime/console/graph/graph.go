// Package graph lays a directed graph out from left to right, in layers.
package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The measures of a drawing, in pixels.
const (
	NodeHeight = 46
	columnGap  = 36
	rowGap     = 22
	margin     = 12
	sweeps     = 4
)

// Node is a box. The caller gives its Width, and Draw gives it a place.
type Node struct {
	Width, X, Y int

	// A bend is a node of no height, where an edge crosses a layer.
	bend          bool
	layer         int
	order         float64
	before, after []*Node
}

// Edge is an arrow. Draw gives it a Path in SVG's notation.
type Edge struct {
	From, To *Node
	Path     string

	// route goes from left to right, which is backward for an edge that closes a cycle.
	route    []*Node
	backward bool
}

// Drawing is one connected part of a graph.
type Drawing struct {
	Width, Height int
	Nodes         []*Node
	Edges         []*Edge
}

// Draw lays each connected part out on its own, in the order of their first nodes.
func Draw(nodes []*Node, edges []*Edge) (drawings []*Drawing) {
	neighbours := map[*Node][]*Node{}
	for _, e := range edges {
		neighbours[e.From], neighbours[e.To] = append(neighbours[e.From], e.To), append(neighbours[e.To], e.From)
	}
	partOf := map[*Node]*Drawing{}
	var spread func(*Node, *Drawing)
	spread = func(n *Node, d *Drawing) {
		if partOf[n] == nil {
			partOf[n] = d
			for _, other := range neighbours[n] {
				spread(other, d)
			}
		}
	}
	for _, n := range nodes {
		if partOf[n] == nil {
			drawings = append(drawings, new(Drawing))
			spread(n, drawings[len(drawings)-1])
		}
		partOf[n].Nodes = append(partOf[n].Nodes, n)
	}
	for _, e := range edges {
		partOf[e.From].Edges = append(partOf[e.From].Edges, e)
	}
	for _, d := range drawings {
		d.rank()
		layers := d.layers()
		untangle(layers)
		d.place(layers)
		d.trace()
	}
	return drawings
}

// rank gives each node a layer to the right of those that lead to it. An edge must not be a loop.
func (d *Drawing) rank() {
	leaving, entered := map[*Node][]*Edge{}, map[*Node]bool{}
	for _, e := range d.Edges {
		leaving[e.From], entered[e.To] = append(leaving[e.From], e), true
	}
	finished := map[*Node]int{}
	var sorted []*Node
	var visit func(*Node)
	visit = func(n *Node) {
		if _, seen := finished[n]; seen {
			return
		}
		finished[n] = 0
		for _, e := range leaving[n] {
			visit(e.To)
		}
		sorted = append(sorted, n)
		finished[n] = len(sorted)
	}
	for _, n := range slices.Concat(slices.DeleteFunc(slices.Clone(d.Nodes), func(n *Node) bool { return entered[n] }), d.Nodes) {
		visit(n)
	}
	rightOf := map[*Node][]*Node{}
	for _, e := range d.Edges {
		if e.route, e.backward = []*Node{e.From, e.To}, finished[e.To] > finished[e.From]; e.backward {
			slices.Reverse(e.route)
		}
		rightOf[e.route[0]] = append(rightOf[e.route[0]], e.route[1])
	}
	for _, n := range slices.Backward(sorted) {
		for _, next := range rightOf[n] {
			next.layer = max(next.layer, n.layer+1)
		}
	}
}

// layers lists the nodes by layer, with a bend wherever an edge passes one.
func (d *Drawing) layers() [][]*Node {
	last := slices.MaxFunc(d.Nodes, func(a, b *Node) int { return cmp.Compare(a.layer, b.layer) })
	layers := make([][]*Node, last.layer+1)
	add := func(n *Node) {
		n.order, layers[n.layer] = float64(len(layers[n.layer])), append(layers[n.layer], n)
	}
	for _, n := range d.Nodes {
		add(n)
	}
	for _, e := range d.Edges {
		at, end := e.route[0], e.route[1]
		for e.route = e.route[:1]; at != end; {
			next := end
			if at.layer+1 < end.layer {
				next = &Node{bend: true, layer: at.layer + 1}
				add(next)
			}
			at.after, next.before = append(at.after, next), append(next.before, at)
			at, e.route = next, append(e.route, next)
		}
	}
	return layers
}

// untangle moves each node towards its neighbours, so that fewer edges cross.
func untangle(layers [][]*Node) {
	arrange := func(layer []*Node, neighbours func(*Node) []*Node) {
		for _, n := range layer {
			if others := neighbours(n); len(others) > 0 {
				n.order = 0
				for _, other := range others {
					n.order += other.order / float64(len(others))
				}
			}
		}
		slices.SortStableFunc(layer, func(a, b *Node) int { return cmp.Compare(a.order, b.order) })
		for i, n := range layer {
			n.order = float64(i)
		}
	}
	for range sweeps {
		for _, layer := range slices.Backward(layers) {
			arrange(layer, func(n *Node) []*Node { return n.after })
		}
		for _, layer := range layers {
			arrange(layer, func(n *Node) []*Node { return n.before })
		}
	}
}

func (n *Node) height() int {
	if n.bend {
		return 0
	}
	return NodeHeight
}

func (n *Node) middle() int { return n.Y + n.height()/2 }

// place makes the nodes of a layer equally wide, and keeps each level with the
// highest that leads to it where there is room.
func (d *Drawing) place(layers [][]*Node) {
	x := margin
	for _, layer := range layers {
		width, y := slices.MaxFunc(layer, func(a, b *Node) int { return cmp.Compare(a.Width, b.Width) }).Width, margin
		for _, n := range layer {
			if len(n.before) > 0 {
				highest := slices.MinFunc(n.before, func(a, b *Node) int { return cmp.Compare(a.middle(), b.middle()) })
				y = max(y, highest.middle()-n.height()/2)
			}
			n.X, n.Y, n.Width = x, y, width
			d.Height = max(d.Height, y+n.height()+margin)
			y += n.height() + rowGap
		}
		d.Width = x + width + margin
		x += width + columnGap
	}
}

func (d *Drawing) trace() {
	const apart = 12 // keeps an edge that goes back off the one that it answers
	for _, e := range d.Edges {
		var points [][2]int
		for _, n := range e.route {
			y := n.middle()
			if e.backward && !n.bend {
				y += apart
			}
			points = append(points, [2]int{n.X, y}, [2]int{n.X + n.Width, y})
		}
		if points = points[1 : len(points)-1]; e.backward {
			slices.Reverse(points)
		}
		var path strings.Builder
		fmt.Fprintf(&path, "M%d %d", points[0][0], points[0][1])
		for i, to := range points[1:] {
			from := points[i]
			fmt.Fprintf(&path, "C%d %d %[1]d %[3]d %d %[3]d", (from[0]+to[0])/2, from[1], to[1], to[0])
		}
		e.Path = path.String()
	}
}
