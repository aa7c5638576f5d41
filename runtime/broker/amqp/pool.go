package amqp

import (
	"context"
	"sync"
)

const poolSize = 4

// pool lends connections, each to one caller at a time, whose context may cut it.
type pool struct {
	broker  *Broker
	purpose string
	slots   chan struct{}

	mu   sync.Mutex
	idle []*connection
}

func newPool(b *Broker, purpose string) *pool {
	return &pool{broker: b, purpose: purpose, slots: make(chan struct{}, poolSize)}
}

func (p *pool) with(ctx context.Context, f func(*connection) error) (err error) {
	if err := p.broker.usable(ctx); err != nil {
		return err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c := p.take()
	if c == nil {
		if c, err = p.broker.dial(ctx, p.purpose, nil); err != nil {
			return err
		}
	}
	err = c.during(ctx, func() error { return f(c) })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	return err
}

// take gives the live connection that was last used, or nil.
func (p *pool) take() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		c := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; c.life.Err() == nil {
			return c
		}
	}
	return nil
}

func (p *pool) takeIdle() []*connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle
	p.idle = nil
	return idle
}
