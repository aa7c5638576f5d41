package demo

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/compare"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[show]("show", "Waits for messages or files, shows them and checks them. With neither queue nor file, it shows text alone.")

type show struct {
	Queue     *dsl.Queue    `weir:"queue" help:"A queue that no flow consumes. Its messages that have not been shown before are."`
	File      string        `weir:"file" help:"Files of the site, as a pattern such as out/*.csv."`
	Count     int           `weir:"count" default:"1" min:"0" help:"Exactly how many there are."`
	Format    format.Format `weir:"format" help:"What they are. By default, text."`
	Text      *eval.Expr    `weir:"text" help:"What to show in place of each body: a line, or a list of lines."`
	Lines     int           `weir:"lines" default:"12" min:"0" help:"The most lines shown of each."`
	Condition *eval.Expr    `weir:"check" help:"What must be true of each body and message. A list of conditions must all hold."`
}

// Check implements block.Checker.
func (a *show) Check(p block.Problems) {
	if a.Queue != nil && a.File != "" {
		p.Errorf("file", "Conflicting attributes", "Show a queue or a file, not both.")
	}
	if a.Format == nil {
		a.Format = text.Format{}
	}
}

// exhibit is a message or a file, and where it was found.
type exhibit struct {
	place   string
	message broker.Message
}

func (a *show) play(ctx context.Context, p *player) error {
	var found []exhibit
	err := p.await(ctx, func() (_ bool, err error) {
		found, err = a.find(ctx, p)
		return len(found) >= a.Count, err
	})
	if err != nil {
		return err
	}
	if len(found) != a.Count {
		return fmt.Errorf("the story has %d to show, but there were %d", a.Count, len(found))
	}
	for _, e := range found {
		p.shown[e.place+e.message.ID] = true
		if err := a.present(p, e); err != nil {
			return err
		}
	}
	return nil
}

func (a *show) find(ctx context.Context, p *player) (found []exhibit, err error) {
	if a.Queue != nil {
		err = p.host.Broker.Browse(ctx, a.Queue.Name, func(m *broker.Message) (broker.Verdict, error) {
			if !p.shown[a.Queue.Name+m.ID] {
				found = append(found, exhibit{a.Queue.Name, *m})
			}
			return broker.Keep, nil
		})
		return found, err
	}
	if a.File == "" {
		return []exhibit{{}}, nil
	}
	site := os.DirFS(p.host.Plan.Site.Disk)
	names, err := fs.Glob(site, a.File)
	for _, name := range names {
		data, err := fs.ReadFile(site, name)
		if err != nil {
			return nil, err
		}
		found = append(found, exhibit{name, broker.Message{Body: data}})
	}
	return found, err
}

func (a *show) present(p *player, e exhibit) error {
	scope := &eval.Scope{}
	if a.Text != nil || a.Condition != nil {
		body, err := executor.RawBody(e.message.Body, a.Format).Value()
		if err != nil {
			return err
		}
		scope.Env = eval.Names{"body": body, "message": executor.MessageValue(&e.message, "")}
	}
	lines, err := each(a.Text, scope, value.AsText)
	if err != nil {
		return err
	}
	if a.Text == nil {
		lines = []string{string(compare.Pretty(a.Format, e.message.Body))}
	}
	p.quote(e.place, lines, a.Lines)
	conditions, err := each(a.Condition, scope, value.AsBool)
	for i, holds := range conditions {
		if !holds {
			return fmt.Errorf("condition %d of the check does not hold", i+1)
		}
	}
	return err
}

// each reads an attribute that takes one value or a list of them.
func each[T any](e *eval.Expr, scope *eval.Scope, convert func(value.Value) (T, error)) ([]T, error) {
	if e == nil {
		return nil, nil
	}
	return eval.As(e, scope, func(v value.Value) (converted []T, err error) {
		items, isList := v.(value.List)
		if !isList {
			items = value.List{v}
		}
		for _, item := range items {
			one, err := convert(item)
			if err != nil {
				return nil, err
			}
			converted = append(converted, one)
		}
		return converted, nil
	})
}
