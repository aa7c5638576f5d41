package dsl

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// Consumer is implemented by a trigger that takes messages from a queue.
type Consumer interface {
	Consumes() *Queue
}

// Publisher is implemented by a step that sends a message whenever it runs.
type Publisher interface {
	Publishes() block.Choice[*Queue]
}

// checkWiring finds the mistakes in how flows and queues are joined.
func (l *loader) checkWiring() {
	consumers := map[*Queue][]*Flow{}
	for _, flow := range l.plan.Flows {
		queue := flow.consumes()
		if queue == nil {
			continue
		}
		if rivals := consumers[queue]; len(rivals) > 0 && !queue.Shared {
			l.diags.Errorf(flow.Trigger.Range, "Two flows on one queue",
				"The flows %s and %s (%s) both consume %q, and each message would go to only one of them. "+
					"For both to get it, publish it to a queue for each. To share the work, write shared = true in the queue.",
				flow.Path, rivals[0].Path, diag.At(rivals[0].Trigger.Range), queue.Name)
		}
		consumers[queue] = append(consumers[queue], flow)
	}
	l.refuseEndlessCycles(consumers)
}

func (f *Flow) consumes() *Queue {
	if f.Trigger != nil {
		if consumer, ok := f.Trigger.Impl.(Consumer); ok {
			return consumer.Consumes()
		}
	}
	return nil
}

// refuseEndlessCycles searches the flows that pass on every message they get.
func (l *loader) refuseEndlessCycles(consumers map[*Queue][]*Flow) {
	var trail []*Flow
	onTrail, done, known := map[*Flow]bool{}, map[*Flow]bool{}, forwardings{}
	var visit func(*Flow)
	visit = func(flow *Flow) {
		if onTrail[flow] {
			var names []string
			for _, link := range trail[slices.Index(trail, flow):] {
				names = append(names, "queue "+link.consumes().Path, "flow "+link.Path)
			}
			l.diags.Errorf(flow.Trigger.Range, "Cycle with no exit",
				"A message would go round for ever: %s → %s. Publish to another queue, or add a filter, switch or fail that ends it.", strings.Join(names, " → "), names[0])
		}
		if done[flow] {
			return
		}
		trail, onTrail[flow], done[flow] = append(trail, flow), true, true
		if forwarded := known.of(flow, flow.Steps); !forwarded.decides {
			for _, queue := range forwarded.queues {
				if len(consumers[queue]) == 1 { // of several, another may be the exit
					visit(consumers[queue][0])
				}
			}
		}
		trail, onTrail[flow] = trail[:len(trail)-1], false
	}
	for _, flow := range l.plan.Flows {
		if flow.consumes() != nil {
			visit(flow)
		}
	}
}

// forwarding is what some steps do with every message.
type forwarding struct {
	queues  []*Queue // those that are always published to, unless
	decides bool     // something on the way may end or divert the message
}

// forwardings are those of flows and extension points.
type forwardings map[value.Ref]forwarding

func (known forwardings) of(owner value.Ref, steps block.Steps) forwarding {
	all, done := known[owner]
	if done {
		return all
	}
	add := func(more forwarding) {
		for _, queue := range more.queues {
			if !slices.Contains(all.queues, queue) {
				all.queues = append(all.queues, queue)
			}
		}
		all.decides = all.decides || more.decides
	}
	for _, step := range steps {
		add(forwarding{decides: step.Kind.Effects&block.Decides != 0})
		if publisher, ok := step.Impl.(Publisher); ok {
			if choice := publisher.Publishes(); choice.IsFixed() {
				add(forwarding{queues: choice.Options()})
			}
		}
		block.Inspect(step.Settings, func(setting block.Setting) {
			if add(forwarding{decides: len(setting.Steps) > 0}); setting.Expr == nil {
				return
			}
			switch ref, fixed := setting.Expr.Constant(); ref := ref.(type) {
			case *Flow:
				add(known.of(ref, ref.Steps))
			case *ExtensionPoint:
				add(known.of(ref, ref.Steps()))
			default:
				add(forwarding{decides: !fixed && slices.ContainsFunc(setting.Expr.Refs(), isFlow)})
			}
		})
	}
	known[owner] = all
	return all
}

func isFlow(ref value.Ref) bool { return ref.Keyword() == flowKind.Keyword }
