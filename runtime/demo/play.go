package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/trigger"
)

const (
	// DefaultPatience is how long a story waits for what should happen next.
	DefaultPatience = time.Minute
	pollInterval    = 10 * time.Millisecond
	// quietPolls in a row must find nothing under way, since a message that no trip
	// has told of is counted nowhere while the broker hands it to a flow.
	quietPolls = 4
)

// Options say how a story is played.
type Options struct {
	Out    io.Writer
	Colour diag.Colour
	// Serve keeps the site up after the story, until the context ends.
	Serve    bool
	Patience time.Duration
}

type player struct {
	screen
	host     *host.Host
	patience time.Duration
	trips    tripLog
	shown    map[string]bool // messages, by queue and id
}

// Play runs a site and its story. It fails if the story does not go as written.
func Play(ctx context.Context, h *host.Host, listener net.Listener, options Options) error {
	stories := dsl.All[*Story](h.Plan)
	if len(stories) != 1 {
		return fmt.Errorf("a demo's site has one demo block, but this has %d", len(stories))
	}
	p := &player{
		screen: screen{out: options.Out, colour: options.Colour},
		host:   h, patience: cmp.Or(options.Patience, DefaultPatience), shown: map[string]bool{},
		trips: tripLog{due: map[string]int{}},
	}
	for _, flow := range h.Plan.Flows {
		p.flowWidth = max(p.flowWidth, len(flow.Name))
	}
	h.ListenToTrips(p.trips.add)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	started := make(chan struct{})
	group.Go(func() error { return h.Serve(ctx, listener, func() { close(started) }) })
	group.Go(func() error {
		select {
		case <-started:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := p.story(ctx, stories[0]); err != nil {
			return err
		}
		if options.Serve {
			p.blank()
			p.heading("The site is still running, with its console at " + URL(listener) + ". Ctrl-C stops it.")
			p.follow(ctx)
		}
		stop()
		return nil
	})
	return group.Wait()
}

func (p *player) story(ctx context.Context, story *Story) error {
	p.heading(story.Title)
	p.narrate("", story.Say)
	for i, scene := range story.Scenes {
		p.heading(fmt.Sprintf("%d. %s", i+1, scene.Title))
		p.narrate(margin, scene.Say)
		if err := p.scene(ctx, scene); err != nil {
			return fmt.Errorf("scene %d did not go as written: %w", i+1, err)
		}
		p.blank()
	}
	p.line(p.colour.Paint(diag.Green, "Every scene went as written."))
	for _, line := range wrap(story.Outro) {
		p.line(line)
	}
	return nil
}

func (p *player) scene(ctx context.Context, scene Scene) error {
	p.trips.nextScene()
	for _, step := range scene.Actions {
		err := step.Impl.(action).play(ctx, p)
		if err == nil {
			err = p.settle(ctx)
		}
		p.tell(p.trips.news())
		if err != nil {
			return fmt.Errorf("%s: %w", diag.At(step.Range), err)
		}
	}
	var raised []string
	for _, t := range p.trips.ofScene() {
		if t.failure == nil {
			continue
		}
		if raised = append(raised, t.failure.Code); !slices.Contains(scene.Errors, t.failure.Code) {
			return fmt.Errorf("%s raised an error that the scene does not list: %w", t.flow.Name, t.failure)
		}
	}
	for _, code := range scene.Errors {
		if !slices.Contains(raised, code) {
			return fmt.Errorf("no flow raised %s", code)
		}
	}
	return nil
}

// await polls until a condition holds or patience ends, which is for the caller to
// find out and explain. It then shows the trips that led there.
func (p *player) await(ctx context.Context, holds func() (bool, error)) error {
	if _, err := poll(ctx, p.patience, holds); err != nil {
		return err
	}
	err := p.settle(ctx)
	p.tell(p.trips.news())
	if err == nil {
		_, err = holds() // more may have come meanwhile
	}
	return err
}

func poll(ctx context.Context, patience time.Duration, holds func() (bool, error)) (bool, error) {
	for end := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		held, err := holds()
		if err = cmp.Or(context.Cause(ctx), err); held || err != nil || time.Now().After(end) {
			return held, err
		}
	}
}

// settle waits until no message is under way.
func (p *player) settle(ctx context.Context) error {
	var streak, trips int
	quiet, err := poll(ctx, max(p.patience, DefaultPatience), func() (bool, error) {
		busy, err := p.busy(ctx)
		if now := len(p.trips.ofScene()); busy || now != trips {
			streak, trips = 0, now
		} else {
			streak++
		}
		return streak == quietPolls, err
	})
	if err == nil && !quiet {
		return errors.New("the site did not become quiet")
	}
	return err
}

func (p *player) busy(ctx context.Context) (bool, error) {
	for _, status := range p.host.Flows() {
		if status.Unsettled > 0 {
			return true, nil
		}
		if status.State == engine.Waiting { // its backlog stays until the story mends the cause
			continue
		}
		queue := trigger.Of(status.Flow).Queue.Name
		if depth, err := p.host.Broker.Depth(ctx, queue); depth > 0 || p.trips.awaits(queue) || err != nil {
			return true, err
		}
	}
	return false, nil
}

// follow shows trips as they happen.
func (p *player) follow(ctx context.Context) {
	for ctx.Err() == nil {
		time.Sleep(10 * pollInterval)
		p.tell(p.trips.news())
		p.trips.nextScene()
	}
}
