package console

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/console/graph"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/trigger"
)

// A box fits its name in the style sheet's 12px monospace, and a line of figures.
const (
	letterWidth    = 7.3
	boxPadding     = 22
	narrowestBox   = 124
	longestBoxName = 36
)

// diagram is a connected part of the site. It is laid out once, and never changes.
type diagram struct {
	Title         string
	Width, Height int
	Arrows        []arrow
	boxes         []box
}

// box stands for a queue or a flow.
type box struct {
	*graph.Node
	Name, Label string
	queue       *dsl.Queue
	flow        *dsl.Flow
}

type arrow struct {
	*graph.Edge
	// OnError is set if only the flow's error policy goes this way.
	OnError bool
}

// sketch gathers the boxes and arrows of a site.
type sketch struct {
	nodes   []*graph.Node
	edges   []*graph.Edge
	nodeOf  map[block.Declared]*graph.Node
	boxes   map[*graph.Node]box
	onError map[*graph.Edge]bool
}

func (s *sketch) node(declared block.Declared) *graph.Node {
	if known := s.nodeOf[declared]; known != nil {
		return known
	}
	var b box
	switch declared := declared.(type) {
	case *dsl.Queue:
		b.queue, b.Name = declared, declared.Name
	case *dsl.Flow:
		b.flow, b.Name = declared, declared.Name
	}
	b.Label = b.Name
	if letters := []rune(b.Name); len(letters) > longestBoxName { // names tend to differ at their ends
		b.Label = string(letters[:longestBoxName/2-1]) + "…" + string(letters[len(letters)-longestBoxName/2:])
	}
	b.Node = &graph.Node{Width: max(narrowestBox, boxPadding+int(float64(utf8.RuneCountInString(b.Label))*letterWidth))}
	s.nodes, s.nodeOf[declared], s.boxes[b.Node] = append(s.nodes, b.Node), b.Node, b
	return b.Node
}

func (s *sketch) connect(from, to block.Declared, onError bool) {
	edge := &graph.Edge{From: s.node(from), To: s.node(to)}
	s.edges, s.onError[edge] = append(s.edges, edge), onError
}

// drawSite draws what a called flow publishes as its caller's, and an error queue only if a flow uses it.
func drawSite(plan *dsl.Plan) (diagrams []*diagram) {
	s := &sketch{nodeOf: map[block.Declared]*graph.Node{}, boxes: map[*graph.Node]box{}, onError: map[*graph.Edge]bool{}}
	jobs := job.Jobs(plan)
	for _, flow := range plan.Flows {
		if flow.Trigger == nil && !slices.Contains(jobs, flow) {
			continue
		}
		if consume := trigger.Of(flow); consume != nil {
			s.connect(consume.Queue, flow, false)
		}
		s.node(flow)
		usual := targetsOf(&dsl.Flow{Decl: block.Decl{Settings: []block.Setting{{Steps: flow.Steps}}}})
		for _, target := range targetsOf(flow) {
			if target != flow {
				s.connect(flow, target, !slices.Contains(usual, target))
			}
		}
	}
	for _, queue := range plan.Queues {
		if queue.Errors != nil {
			s.node(queue)
		}
	}
	for _, drawing := range graph.Draw(s.nodes, s.edges) {
		d := &diagram{Width: drawing.Width, Height: drawing.Height}
		for _, node := range drawing.Nodes {
			d.boxes = append(d.boxes, s.boxes[node])
		}
		for _, edge := range drawing.Edges {
			d.Arrows = append(d.Arrows, arrow{edge, s.onError[edge]})
		}
		d.Title = titleOf(d.boxes)
		diagrams = append(diagrams, d)
	}
	return diagrams
}

// targetsOf lists the queues that a flow can publish to, and the jobs that it can start.
func targetsOf(flow *dsl.Flow) (targets []block.Declared) {
	flow.EachStep(func(s *block.Step) {
		switch impl := s.Impl.(type) {
		case *step.Publish:
			targets = appendNew(targets, impl.Queue.Options())
		case *step.Aggregate:
			targets = appendNew(targets, impl.Queue.Options())
		case *step.Start:
			targets = appendNew(targets, impl.Flow.Options())
		}
	})
	return targets
}

func appendNew[T block.Declared](list []block.Declared, more []T) []block.Declared {
	for _, declared := range more {
		if !slices.Contains(list, block.Declared(declared)) {
			list = append(list, declared)
		}
	}
	return list
}

// titleOf names a diagram after the first bundle among its flows, or else after its first flow.
func titleOf(boxes []box) string {
	var name string
	for _, b := range boxes {
		if b.flow == nil {
			continue
		}
		if dot := strings.LastIndex(b.flow.Path, "."); dot > 0 {
			return b.flow.Path[:dot]
		}
		name = cmp.Or(name, b.Name)
	}
	return cmp.Or(name, boxes[0].Name)
}
