package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

const (
	// NoFlow is the name and address under which the errors of no flow are watched.
	NoFlow = "(no flow)"
	// everyFlow is the flow of an override that holds for a whole notification.
	everyFlow = "*"
)

// Desk reads and changes a site's notifications, for the command line and the
// console alike. It needs no running site, and its changes reach every replica.
type Desk struct {
	plan          *dsl.Plan
	store         *store.Store
	notifications []*Notification
	byAddress     map[string]*dsl.Flow
	byQueue       map[string]*dsl.Flow
}

// NewDesk returns the desk of a site.
func NewDesk(plan *dsl.Plan, s *store.Store) *Desk {
	d := &Desk{plan: plan, store: s, notifications: dsl.All[*Notification](plan), byAddress: map[string]*dsl.Flow{}, byQueue: map[string]*dsl.Flow{}}
	for _, flow := range plan.Flows {
		d.byAddress[flow.Path] = flow
		if consume := trigger.Of(flow); consume != nil {
			d.byQueue[consume.Queue.Name] = flow
		}
	}
	return d
}

// flowOf gives the address of the flow that answers for an error: the one that
// recorded it, or else the one that consumes its queue, or else NoFlow.
func (d *Desk) flowOf(source store.ErrorSource) string {
	for _, flow := range []*dsl.Flow{d.byAddress[source.Flow], d.byQueue[source.Queue]} {
		if flow != nil {
			return flow.Path
		}
	}
	return NoFlow
}

// Watch is one notification over one flow, as it stands.
type Watch struct {
	store.WatchState
	FlowName string
	// Settings are those in force: the block's, with Overrides applied in order.
	Settings  Settings
	Overrides []store.WatchOverride
	// Backlog is the errors that no mail has told of yet.
	Backlog store.Backlog
	// Task is the open task that halts it, or nil.
	Task *store.Task

	block *Notification
}

// Status is what a watch is doing.
type Status string

// The statuses of a watch.
const (
	Alive   Status = "alive"
	Off     Status = "off"     // it covers no class of error
	Halted  Status = "halted"  // its Task is open
	Failing Status = "failing" // something went wrong with its last mail: see Trouble
)

// Status sums the watch up.
func (w *Watch) Status() Status {
	switch {
	case w.Task != nil:
		return Halted
	case len(w.Settings.Classes) == 0:
		return Off
	case w.Trouble != "":
		return Failing
	}
	return Alive
}

// Values gives the settings in force by name, as the texts that Set takes.
func (w *Watch) Values() map[string]string {
	values := make(map[string]string, len(settings))
	for _, s := range settings {
		values[s.name] = s.show(&w.Settings)
	}
	return values
}

// Watches lists every watch of the site, in source order.
func (d *Desk) Watches(ctx context.Context) ([]*Watch, error) {
	watches, err := d.configured(ctx)
	if len(watches) == 0 {
		return nil, err
	}
	states, stateErr := d.store.WatchStates(ctx)
	backlogs, backlogErr := d.store.Backlogs(ctx)
	tasks, taskErr := d.store.Tasks(ctx)
	for _, w := range watches {
		if i := slices.IndexFunc(states, func(s store.WatchState) bool { return s.Watch == w.Watch }); i >= 0 {
			w.WatchState = states[i]
		}
		if i := slices.IndexFunc(backlogs, func(b store.Backlog) bool { return b.Watch == w.Watch }); i >= 0 {
			w.Backlog = backlogs[i]
		}
		if i := slices.IndexFunc(tasks, func(t store.Task) bool { return t.Watch == w.Watch }); i >= 0 {
			w.Task = &tasks[i]
		}
	}
	return watches, errors.Join(stateErr, backlogErr, taskErr)
}

// configured is Watches, with only their settings.
func (d *Desk) configured(ctx context.Context) ([]*Watch, error) {
	if len(d.notifications) == 0 {
		return nil, nil
	}
	overrides, err := d.store.WatchOverrides(ctx)
	if err != nil {
		return nil, err
	}
	return d.watchesWith(overrides), nil
}

func (d *Desk) watchesWith(overrides []store.WatchOverride) (watches []*Watch) {
	for _, n := range d.notifications {
		for _, flow := range append(slices.Clip(d.plan.Flows), nil) {
			if !n.covers(flow) {
				continue
			}
			w := &Watch{FlowName: NoFlow, Settings: n.Settings, block: n}
			if w.Notification, w.Flow = n.Path, NoFlow; flow != nil {
				w.Flow, w.FlowName = flow.Path, flow.Name
			}
			for _, scope := range []store.Watch{{Notification: n.Path, Flow: everyFlow}, w.Watch} {
				for _, o := range overrides {
					// One that another version of weir wrote may not be understood.
					if o.Watch == scope && w.Settings.change(o.Name, o.Value) == nil {
						w.Overrides = append(w.Overrides, o)
					}
				}
			}
			watches = append(watches, w)
		}
	}
	return watches
}

// Scope is the watches that a name selects.
type Scope struct {
	// Notification is an address. It may be "" if only one could be meant.
	Notification string
	// Flow is a name or an address, or "" for every flow.
	Flow string
}

// Select returns the watches in a scope, and fails if there are none.
func (d *Desk) Select(ctx context.Context, scope Scope) ([]*Watch, error) {
	watches, err := d.Watches(ctx)
	if err != nil {
		return nil, err
	}
	return d.within(scope, watches)
}

func (d *Desk) within(scope Scope, watches []*Watch) ([]*Watch, error) {
	if len(d.notifications) == 0 {
		return nil, errors.New("the site has no notification block")
	}
	var addresses []string
	for _, n := range d.notifications {
		addresses = append(addresses, n.Path)
	}
	if scope.Notification != "" && !slices.Contains(addresses, scope.Notification) {
		return nil, fmt.Errorf("the site has no notification %q.%s", scope.Notification, diag.Suggest(scope.Notification, addresses))
	}
	if scope.Flow != "" && scope.Flow != NoFlow {
		flow, err := d.plan.Flow(scope.Flow)
		if err != nil {
			return nil, err
		}
		scope.Flow = flow.Path
	}
	watches = slices.DeleteFunc(watches, func(w *Watch) bool {
		return scope.Notification != "" && w.Notification != scope.Notification || scope.Flow != "" && w.Flow != scope.Flow
	})
	if len(watches) == 0 {
		return nil, errors.New("no such notification covers that flow")
	}
	return watches, nil
}

// Set overrides some settings of one notification, and returns those in reset to
// what the site says. An override for one flow outranks one for every flow. If
// anything is wrong, nothing changes.
func (d *Desk) Set(ctx context.Context, scope Scope, values map[string]string, reset []string, who string) error {
	if len(values)+len(reset) == 0 {
		return errors.New("say what to change")
	}
	stored, err := d.store.WatchOverrides(ctx)
	if err != nil {
		return err
	}
	target, err := d.target(scope, stored)
	if err != nil {
		return err
	}
	var withdrawn, set []store.WatchOverride
	var details []string
	for _, name := range reset {
		if !slices.Contains(SettingNames(), name) {
			return unknownSetting(name)
		}
		withdrawn, details = append(withdrawn, store.WatchOverride{Watch: target, Name: name}), append(details, "reset "+name)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := new(Settings).change(name, values[name]); err != nil {
			return err
		}
		set, details = append(set, store.WatchOverride{Watch: target, Name: name, Value: values[name]}), append(details, name+"="+values[name])
	}
	kept := slices.DeleteFunc(stored, func(o store.WatchOverride) bool { return o.Watch == target && slices.Contains(reset, o.Name) })
	for _, w := range d.watchesWith(append(kept, set...)) {
		if w.Notification == target.Notification && w.block.lacksRecipient(&w.Settings) {
			return fmt.Errorf("that would leave nobody to tell of errors in %s. Set to, or switch its mails off with classes=", w.FlowName)
		}
	}
	return d.store.OverrideWatch(ctx, withdrawn, set,
		store.Change{Who: who, Action: "notify set", Subject: subjectOf(target), Detail: strings.Join(details, "; ")})
}

// target is the key of the overrides for a scope.
func (d *Desk) target(scope Scope, stored []store.WatchOverride) (store.Watch, error) {
	watches, err := d.within(scope, d.watchesWith(stored))
	if err != nil {
		return store.Watch{}, err
	}
	var addresses []string
	for _, w := range watches {
		addresses = append(addresses, w.Notification)
	}
	if addresses = slices.Compact(addresses); len(addresses) > 1 {
		return store.Watch{}, fmt.Errorf("say which notification to change: %s", strings.Join(addresses, ", "))
	}
	if scope.Flow == "" {
		return store.Watch{Notification: addresses[0], Flow: everyFlow}, nil
	}
	return watches[0].Watch, nil
}

func subjectOf(w store.Watch) string {
	if w.Flow == everyFlow {
		return w.Notification
	}
	return w.Notification + " for " + w.Flow
}

// Tasks lists the open tasks, oldest first.
func (d *Desk) Tasks(ctx context.Context) ([]store.Task, error) { return d.store.Tasks(ctx) }

// Resolve closes the task with an id, or those of the flow with a name or address,
// and returns them. The errors that came meanwhile are then told of.
func (d *Desk) Resolve(ctx context.Context, taskOrFlow, note, who string) (resolved []store.Task, err error) {
	tasks, err := d.store.Tasks(ctx)
	if err != nil {
		return nil, err
	}
	address := taskOrFlow
	if flow, err := d.plan.Flow(taskOrFlow); err == nil {
		address = flow.Path
	}
	for _, task := range tasks {
		if task.ID != taskOrFlow && task.Flow != address {
			continue
		}
		change := store.Change{Who: who, Action: "notify resolve", Subject: subjectOf(task.Watch), Detail: strings.TrimSuffix("task "+task.ID+": "+note, ": ")}
		if closed, err := d.store.CloseTask(ctx, task.ID, change); err != nil {
			return resolved, err
		} else if closed {
			resolved = append(resolved, task)
		}
	}
	if len(resolved) == 0 {
		return nil, fmt.Errorf("%q is neither an open task nor a flow that has one", taskOrFlow)
	}
	return resolved, nil
}
