// Package preview says what a site is and what a change to it would do, as text,
// JSON, Markdown or a graph.
package preview

import (
	"slices"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/trigger"
)

// Site describes a loaded site.
type Site struct {
	Queues     []Queue     `json:"queues"`
	Flows      []Flow      `json:"flows"`
	Schedules  []Schedule  `json:"schedules"`
	DVMs       []DVM       `json:"dvms"`
	Extensions []Extension `json:"extensions"`
}

// Queue is a queue or an error queue.
type Queue struct {
	Name       string `json:"name"`
	Address    string `json:"address"`
	ErrorQueue string `json:"error_queue,omitempty"`
	ErrorsOf   string `json:"errors_of,omitempty"`
	Managed    bool   `json:"managed"`
}

// Flow is a flow and what it touches, its policy and the flows that it calls included.
type Flow struct {
	Address string `json:"address"`
	Name    string `json:"name"`
	Trigger string `json:"trigger,omitempty"`
	// On is what the trigger waits for: a queue's name, a schedule, a path or a glob.
	On          string   `json:"on,omitempty"`
	Publishes   []string `json:"publishes,omitempty"`
	Calls       []string `json:"calls,omitempty"`
	Connections []string `json:"connections,omitempty"`
	DVMs        []string `json:"dvms,omitempty"`
}

// Schedule is when a flow starts by itself.
type Schedule struct {
	Flow string `json:"flow"`
	Cron string `json:"cron"`
	Zone string `json:"zone"`
}

// DVM is a code table, with the number of rows in its file.
type DVM struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	File    string `json:"file"`
	Rows    int    `json:"rows"`
}

// Extension is an extension and the point that it plugs into.
type Extension struct {
	Address string `json:"address"`
	Point   string `json:"point"`
}

// Describe lists a site, in source order.
func Describe(plan *dsl.Plan) Site {
	site := Site{Queues: []Queue{}, Flows: []Flow{}, Schedules: []Schedule{}, DVMs: []DVM{}, Extensions: []Extension{}}
	for _, q := range plan.Queues {
		queue := Queue{Name: q.Name, Address: q.Path, Managed: q.Managed}
		if q.Errors != nil {
			queue.ErrorQueue = q.Errors.Name
		}
		if q.ErrorsOf != nil {
			queue.ErrorsOf = q.ErrorsOf.Name
		}
		site.Queues = append(site.Queues, queue)
	}
	for _, flow := range plan.Flows {
		site.Flows = append(site.Flows, describeFlow(flow))
		if schedule := trigger.ScheduleOf(flow); schedule != nil {
			site.Schedules = append(site.Schedules, Schedule{flow.Path, schedule.Cron, schedule.Zone})
		}
	}
	for _, d := range plan.DVMs {
		site.DVMs = append(site.DVMs, DVM{d.Name, d.Path, d.File.Name, len(d.Live().File().Rows())})
	}
	for _, extension := range dsl.All[*dsl.Extension](plan) {
		site.Extensions = append(site.Extensions, Extension{extension.Path, extension.Point.Path})
	}
	return site
}

func describeFlow(f *dsl.Flow) Flow {
	flow := Flow{Address: f.Path, Name: f.Name}
	if f.Trigger != nil {
		flow.Trigger, flow.On = f.Trigger.Kind.Keyword, waitsFor(f.Trigger)
	}
	f.Inspect(nil, func(declared block.Declared) {
		switch declared := declared.(type) {
		case *dsl.Flow:
			if declared != f {
				flow.Calls = append(flow.Calls, declared.Path)
			}
		case *dsl.DVM:
			flow.DVMs = append(flow.DVMs, declared.Name)
		default:
			if declared.Keyword() == "connection" {
				flow.Connections = append(flow.Connections, declared.Address())
			}
		}
	})
	f.EachStep(func(step *block.Step) {
		for _, setting := range step.Settings {
			if setting.Name != "queue" || setting.Expr == nil {
				continue
			}
			for _, ref := range setting.Expr.Refs() {
				if queue, ok := ref.(*dsl.Queue); ok && !slices.Contains(flow.Publishes, queue.Name) {
					flow.Publishes = append(flow.Publishes, queue.Name)
				}
			}
		}
	})
	return flow
}

func waitsFor(step *block.Step) string {
	switch impl := step.Impl.(type) {
	case *trigger.Consume:
		return impl.Queue.Name
	case *trigger.Schedule:
		return impl.Cron + " " + impl.Zone
	case *trigger.Watch:
		return impl.Glob
	case *trigger.Receive:
		return impl.Pattern()
	}
	return ""
}
