package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// Live is what a site would meet in a running environment.
type Live struct {
	// Broker and Store say which were looked at.
	Broker bool `json:"broker"`
	Store  bool `json:"store"`
	// Deployed is when the last deployed site started, if the store knows one.
	Deployed time.Time `json:"deployed,omitzero"`
	// NewQueues are those that weir would declare.
	NewQueues []string    `json:"new_queues"`
	Overrides []Overrides `json:"overrides"`
	Hazards   []Hazard    `json:"hazards"`
}

// Overrides counts the edits that were made to a DVM while running, by what its file makes of them.
type Overrides struct {
	DVM   string `json:"dvm"`
	Apply int    `json:"apply"`
	// InFile are those whose values the file now has too.
	InFile int `json:"in_file"`
	Lapse  int `json:"lapse"`
}

// Hazard is something that would stop the site, or that it would leave behind.
type Hazard struct {
	Code    string `json:"code"`
	Subject string `json:"subject"`
	Message string `json:"message"`
}

// Survey compares a site with an environment, and only reads.
type Survey struct {
	Plan *dsl.Plan
	// Running is the site that Plan would replace, or nil.
	Running *diff.Snapshot
	// Changes are those from Running to Plan.
	Changes []diff.Change
	// Either may be nil.
	Broker broker.Surveyor
	Store  *store.Store

	live Live
}

// Run looks at the environment.
func (s *Survey) Run(ctx context.Context) (*Live, error) {
	s.live = Live{Broker: s.Broker != nil, NewQueues: []string{}, Overrides: []Overrides{}, Hazards: []Hazard{}}
	var parts []func(context.Context) error
	if s.Broker != nil {
		parts = append(parts, s.queues, s.abandonedQueues)
	}
	if s.Store != nil {
		parts = append(parts, s.overrides, s.abandonedRecords)
	}
	for _, part := range parts {
		if err := part(ctx); err != nil {
			return nil, err
		}
	}
	return &s.live, nil
}

func (s *Survey) hazard(code, subject, format string, args ...any) {
	s.live.Hazards = append(s.live.Hazards, Hazard{code, subject, fmt.Sprintf(format, args...)})
}

func (s *Survey) queues(ctx context.Context) error {
	for _, q := range engine.Queues(s.Plan) {
		depth, err := s.Broker.Survey(ctx, q)
		switch {
		case errors.Is(err, broker.ErrNoQueue) && q.Managed:
			s.live.NewQueues = append(s.live.NewQueues, q.Name)
		case errors.Is(err, broker.ErrNoQueue):
			s.hazard("queue_missing", q.Name, "The queue %s has managed = false, and does not exist. On RabbitMQ, no flow starts until it does.", q.Name)
		case errors.Is(err, broker.ErrNoExchange):
			s.hazard("exchange_missing", q.Name, "No flow would start, because of the queue %s: %s.", q.Name, err)
		case errors.Is(err, broker.ErrMismatch):
			s.hazard("queue_differs", q.Name, "weir would refuse to start: %s. It holds %s.", err, diag.Plural(depth, "message"))
		case err != nil:
			return err
		case depth > 0 && s.wasConsumed(q.Name) && !s.isConsumed(q.Name):
			s.hazard("queue_unconsumed", q.Name, "The queue %s holds %s, and no flow would consume it any more.", q.Name, diag.Plural(depth, "message"))
		}
	}
	return nil
}

func (s *Survey) isConsumed(queue string) bool {
	return slices.ContainsFunc(s.Plan.Flows, func(f *dsl.Flow) bool { return trigger.Of(f) != nil && trigger.Of(f).Queue.Name == queue })
}

func (s *Survey) wasConsumed(queue string) bool {
	return slices.ContainsFunc(s.running("flow"), func(flow diff.Item) bool { return s.queueOf(flow) == queue })
}

// queueOf is the name of the queue that a flow of the running site consumes, or "".
func (s *Survey) queueOf(flow diff.Item) string {
	consumed := flow.Find("consume", "queue").Value
	for _, queue := range s.running("queue") {
		if queue.ID() == consumed {
			return queue.Text("name")
		}
	}
	return ""
}

func (s *Survey) running(kind string) (items []diff.Item) {
	if s.Running != nil {
		for _, item := range s.Running.Items {
			if item.Kind == kind {
				items = append(items, item)
			}
		}
	}
	return items
}

func (s *Survey) abandonedQueues(ctx context.Context) error {
	seen := map[string]bool{}
	for _, q := range s.Plan.Queues {
		seen[q.Name] = true
	}
	for _, item := range s.running("queue") {
		for _, name := range []string{item.Text("name"), item.Text("error_queue")} {
			if seen[name] {
				continue
			}
			seen[name] = true
			depth, err := s.Broker.Survey(ctx, broker.Queue{Name: name})
			if err != nil && !errors.Is(err, broker.ErrNoQueue) {
				return err
			}
			if depth > 0 {
				s.hazard("queue_removed", name, "The queue %s is no longer in the site, and still holds %s. weir would leave it as it is.", name, diag.Plural(depth, "message"))
			}
		}
	}
	return nil
}

func (s *Survey) overrides(ctx context.Context) error {
	for _, table := range s.Plan.DVMs {
		overrides, err := s.Store.DVMOverrides(ctx, table.Path)
		if err != nil {
			return err
		}
		file, counts := table.Live().File(), Overrides{DVM: table.Name}
		for _, o := range overrides {
			switch {
			case !file.HasLapsed(o):
				counts.Apply++
			case isInFile(file, o):
				counts.InFile++
			default:
				counts.Lapse++
			}
		}
		if len(overrides) > 0 {
			s.live.Overrides = append(s.live.Overrides, counts)
		}
		// Those of an unchanged table have lapsed already.
		if counts.Lapse > 0 && slices.ContainsFunc(s.Changes, func(c diff.Change) bool { return c.Kind == "dvm" && c.Address == table.Path }) {
			s.hazard("overrides_lapse", table.Name, "The file of the DVM %s changes what %s replaced, and would win.", table.Name, diag.Plural(counts.Lapse, "override"))
		}
	}
	return nil
}

func isInFile(file *dvm.Table, o dvm.Override) bool {
	row, found := file.Row(o.Row)
	if !found || o.Deleted {
		return !found && o.Deleted
	}
	edited := dvm.Cells(row)
	maps.Copy(edited, o.Cells)
	return maps.Equal(dvm.Cells(row), edited)
}
