package sandbox

import (
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/executor"
)

type heldKey struct {
	flow *dsl.Flow
	key  string
}

// pacer moves the clock instead of waiting, and keeps a held message from calling outside.
type pacer struct {
	executor.Alone
	box  *Sandbox
	flow *dsl.Flow
	held bool
}

func (p *pacer) Identified(identity executor.Identity) {
	p.held = p.box.held[heldKey{p.flow, identity.OrderKey}]
}

func (p *pacer) Await() error {
	if p.held {
		return executor.ErrInterrupted
	}
	return nil
}

func (p *pacer) Sleep(d time.Duration) error {
	p.box.Clock.Advance(d)
	return nil
}
