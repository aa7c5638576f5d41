package graph

import (
	"fmt"
	"image"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyGraphIsDrawnWithoutOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var nodes []*Node
		for _, width := range rapid.SliceOfN(rapid.IntRange(50, 300), 1, 15).Draw(t, "widths") {
			nodes = append(nodes, &Node{Width: width})
		}
		var edges []*Edge
		for _, ends := range rapid.SliceOf(rapid.SliceOfN(rapid.IntRange(0, len(nodes)-1), 2, 2)).Draw(t, "edges") {
			if ends[0] != ends[1] {
				edges = append(edges, &Edge{From: nodes[ends[0]], To: nodes[ends[1]]})
			}
		}
		area := func(n *Node) image.Rectangle { return image.Rect(n.X, n.Y, n.X+n.Width, n.Y+NodeHeight) }
		drawn := 0
		for _, d := range Draw(nodes, edges) {
			drawn += len(d.Nodes) + len(d.Edges)
			for i, n := range d.Nodes {
				if !area(n).In(image.Rect(0, 0, d.Width, d.Height)) {
					t.Fatalf("%v is outside its drawing", area(n))
				}
				for _, other := range d.Nodes[:i] {
					if area(n).Overlaps(area(other)) {
						t.Fatalf("%v overlaps %v", area(n), area(other))
					}
				}
			}
			for _, e := range d.Edges {
				var start, tip image.Point
				words := strings.Fields(e.Path)
				fmt.Sscanf(e.Path, "M%d %d", &start.X, &start.Y)
				fmt.Sscan(strings.Join(words[len(words)-2:], " "), &tip.X, &tip.Y)
				if !start.In(area(e.From).Inset(-1)) || !tip.In(area(e.To).Inset(-1)) {
					t.Fatalf("%s does not lead from %v to %v", e.Path, area(e.From), area(e.To))
				}
			}
		}
		if drawn != len(nodes)+len(edges) {
			t.Fatalf("drew %d of %d", drawn, len(nodes)+len(edges))
		}
	})
}
