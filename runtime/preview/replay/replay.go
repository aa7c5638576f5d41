// Package replay runs the same messages through two versions of a site, in
// memory, and sums up what differs.
package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/trigger"
)

// Sites are the two versions, and what diff.Compare found between them.
type Sites struct {
	Old, New *dsl.Plan
	Changes  []diff.Change
}

// flows is one flow in both sites. It is nil in one that lacks it.
type flows struct{ old, next *dsl.Flow }

func (f flows) either() *dsl.Flow {
	if f.next != nil {
		return f.next
	}
	return f.old
}

// find pairs the flow that either site has under a name or an address.
func (s Sites) find(name string) (flows, error) {
	next, err := s.New.Flow(name)
	if err == nil {
		return flows{s.counterpart(next, s.Old), next}, nil
	}
	if old, missing := s.Old.Flow(name); missing == nil {
		return flows{old, s.counterpart(old, s.New)}, nil
	}
	return flows{}, err
}

// counterpart is the flow that has the same address in another site, or moved
// there, or else consumes the same queue.
func (s Sites) counterpart(flow *dsl.Flow, site *dsl.Plan) (found *dsl.Flow) {
	address := flow.Path
	for _, change := range s.Changes {
		if change.Kind == "flow" && change.Action == diff.Moved {
			if site == s.Old && change.Address == flow.Path {
				address = change.From
			} else if site == s.New && change.From == flow.Path {
				address = change.Address
			}
		}
	}
	for _, other := range site.Flows {
		if other.Path == address {
			return other
		}
		if a, b := trigger.Of(flow), trigger.Of(other); a != nil && b != nil && a.Queue.Name == b.Queue.Name {
			found = other
		}
	}
	return found
}

// Tests replays what the new site's tests send, each with its clock, state and
// mocks. That site must have been loaded with its tests.
func Tests(ctx context.Context, sites Sites) (*Result, error) {
	tests := dsl.All[*sitetest.Test](sites.New)
	if len(tests) == 0 {
		return nil, errors.New("the site has no tests to replay. Write some in tests/*.hcl, or give --replay a folder of messages")
	}
	var t tally
	for _, test := range tests {
		old, next := newSide(test.Sandbox(sites.Old)), newSide(test.Sandbox(sites.New))
		for i, in := range test.Inputs() {
			send, pair := test.Sends[i], flows{sites.counterpart(in.Flow, sites.Old), in.Flow}
			name := send.File.Name
			if name == "" {
				name = fmt.Sprintf("%s, message %d of the test %q", test.Range.Filename, i+1, test.Path)
			}
			// The id is not left to the clock, which the two sites may ask for ids unequally often.
			if message := *in.Message; message.ID == "" {
				message.ID = executor.HashID(fmt.Append(nil, test.Path, i))
				in.Message = &message
			}
			old.box.Clock.Advance(send.After)
			next.box.Clock.Advance(send.After)
			t.add(pair.either().Path, name, old.run(ctx, pair.old, in), next.run(ctx, pair.next, in))
		}
		old.box.Close()
		next.box.Close()
	}
	return t.result(), context.Cause(ctx)
}
