package demo

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// operator is who the audit log says acted.
const operator = "demo"

var _ = declare[send]("send", "Puts a file on a queue.")

type send struct {
	Queue   *dsl.Queue    `weir:"queue,required" help:"The queue."`
	File    block.File    `weir:"file,required" help:"The message."`
	Headers *value.Object `weir:"headers" help:"Its headers."`
}

func (a *send) play(ctx context.Context, p *player) (err error) {
	message := broker.Message{ID: store.NewID()}
	if message.Body, err = a.File.Read(); err != nil {
		return err
	}
	if message.Headers, err = executor.SetHeaders(nil, a.Headers); err != nil {
		return err
	}
	p.command("queue send", a.Queue.Name, path.Base(a.File.Name))
	p.trips.sent(a.Queue.Name, 1)
	return p.host.Broker.Publish(ctx, broker.Outgoing{Queue: a.Queue.Name, Message: message})
}

var _ = declare[place]("place", "Copies a file into a folder of the site, as if another system had delivered it.")

type place struct {
	File   block.File `weir:"file,required" help:"The file."`
	Folder string     `weir:"folder,required" help:"The folder, relative to the site."`
}

func (a *place) play(_ context.Context, p *player) error {
	data, err := a.File.Read()
	if err != nil {
		return err
	}
	folder := p.host.Plan.Site.Join(a.Folder).Disk
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	p.shell("cp", a.File.Name, a.Folder+"/")
	return os.WriteFile(filepath.Join(folder, path.Base(a.File.Name)), data, 0o600)
}

var _ = declare[setRow]("set_row", "Adds a row to a DVM, or changes one.")

type setRow struct {
	DVM *dsl.DVM          `weir:"dvm,required" help:"The DVM."`
	Row map[string]string `weir:"row,required" help:"The cells, the key among them."`
}

func (a *setRow) play(ctx context.Context, p *player) error {
	override, err := a.DVM.Live().Edit("", a.Row)
	if err != nil {
		return err
	}
	words := []string{"dvm set", a.DVM.Name}
	for _, column := range a.DVM.Columns {
		if cell, given := a.Row[column]; given {
			words = append(words, column+"="+cell)
		}
	}
	p.command(words...)
	if err := p.host.Store.EditDVM(ctx, store.DVMEdit{Table: a.DVM.Path, Override: override, Who: operator}); err != nil {
		return err
	}
	return p.host.SyncDVMs(ctx)
}

var _ = declare[retry]("retry", "Moves a queue's parked messages back to it.")

type retry struct {
	Queue *dsl.Queue `weir:"queue,required" help:"The queue."`
}

func (a *retry) play(ctx context.Context, p *player) error {
	p.command("queue retry", a.Queue.Name)
	result, err := p.host.Desk.RetryQueue(ctx, a.Queue.Name, operator)
	if p.trips.sent(a.Queue.Name, result.Done); err == nil && result.Done == 0 {
		return fmt.Errorf("nothing of %s was parked", a.Queue.Name)
	}
	return err
}

var _ = declare[retryErrors]("retry_errors", "Sends a flow's failed messages through it again, those that its policy answered too.")

type retryErrors struct {
	Flow *dsl.Flow `weir:"flow,required" help:"The flow."`
}

func (a *retryErrors) play(ctx context.Context, p *player) error {
	failed, err := p.host.Store.OldestErrors(ctx, store.ErrorFilter{Flow: a.Flow.Path, Statuses: []store.Status{store.Handled, store.Parked, store.Held}}, 0)
	if err != nil {
		return err
	}
	if len(failed) == 0 {
		return fmt.Errorf("%s has no errors", a.Flow.Name)
	}
	var ids []string
	for _, e := range failed {
		ids = append(ids, e.ID)
		p.trips.sent(e.Queue, 1)
	}
	p.command(append([]string{"errors retry"}, ids...)...)
	_, err = p.host.Desk.Retry(ctx, store.ErrorFilter{IDs: ids}, nil, operator)
	return err
}

var _ = declare[say]("say", "Narrates between two actions.")

type say struct {
	Text string `weir:"text,required" help:"A sentence or two."`
}

func (a *say) play(_ context.Context, p *player) error {
	p.blank()
	p.narrate(margin, a.Text)
	return nil
}

var _ = declare[expect]("expect", "Waits until a flow has made some trips in this scene. It shows nothing.")

type expect struct {
	Flow    *dsl.Flow `weir:"flow,required" help:"The flow."`
	Outcome string    `weir:"outcome" default:"done" oneof:"done,dropped,handled,parked,held,failed" help:"How the trips end."`
	Count   int       `weir:"count" default:"1" min:"0" help:"Exactly how many there are."`
}

func (a *expect) play(ctx context.Context, p *player) error {
	var outcomes map[string]int
	err := p.await(ctx, func() (bool, error) {
		outcomes = map[string]int{}
		for _, t := range p.trips.ofScene() {
			if t.flow == a.Flow {
				outcomes[t.outcome]++
			}
		}
		return outcomes[a.Outcome] >= a.Count, nil
	})
	if err != nil || outcomes[a.Outcome] == a.Count {
		return err
	}
	got := []string{"none"}
	for i, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		got = append(got[:i], fmt.Sprint(outcomes[outcome], " ", outcome))
	}
	return fmt.Errorf("of the trips through %s, the story has %d %s, but there were %s", a.Flow.Name, a.Count, a.Outcome, strings.Join(got, ", "))
}
