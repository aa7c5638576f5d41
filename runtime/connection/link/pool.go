package link

import (
	"errors"
	"io"
	"sync"
	"time"
)

// trustedIdle is how long a session may lie unused and be reused without a ping.
const trustedIdle = time.Second

// Session is an open conversation with a server, used by one caller at a time.
type Session interface {
	Ping(c *Call) error
	io.Closer
}

// Pool opens sessions as they are needed, and keeps them for the next caller.
type Pool[S Session] struct {
	dial    func(*Call) (S, error)
	slots   chan struct{}
	dialing chan struct{} // one login at a time: servers take a burst for an attack

	mu     sync.Mutex
	idle   []idleSession[S]
	closed bool
}

type idleSession[S Session] struct {
	session S
	since   time.Time
}

// NewPool makes a pool of at most size sessions.
func NewPool[S Session](size int, dial func(*Call) (S, error)) *Pool[S] {
	return &Pool[S]{dial: dial, slots: make(chan struct{}, size), dialing: make(chan struct{}, 1)}
}

// Get returns a session, which the caller must Put back or Discard. A failure to
// open one is marked Down.
func (p *Pool[S]) Get(c *Call) (session S, err error) {
	select {
	case p.slots <- struct{}{}:
	case <-c.Done():
		return session, c.Fail("get a session, since all are in use", c.Err())
	}
	if session, err = p.reuseOrDial(c); err != nil {
		<-p.slots
		return session, err
	}
	c.Progress()
	return session, nil
}

func (p *Pool[S]) reuseOrDial(c *Call) (none S, err error) {
	if last, ok := p.pop(); ok {
		if time.Since(last.since) < trustedIdle || last.session.Ping(c) == nil {
			return last.session, nil
		}
		_ = last.session.Close()
		_ = p.closeIdle()
	}
	select {
	case p.dialing <- struct{}{}:
		defer func() { <-p.dialing }()
	case <-c.Done():
		return none, Down(c.Err())
	}
	session, err := p.dial(c)
	if err != nil {
		return none, Down(err)
	}
	return session, nil
}

func (p *Pool[S]) pop() (last idleSession[S], ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return last, false
	}
	last, p.idle = p.idle[len(p.idle)-1], p.idle[:len(p.idle)-1]
	return last, true
}

// Put gives back a session that is fit for use.
func (p *Pool[S]) Put(session S) {
	p.mu.Lock()
	closed := p.closed
	if !closed {
		p.idle = append(p.idle, idleSession[S]{session, time.Now()})
	}
	p.mu.Unlock()
	if closed {
		_ = session.Close()
	}
	<-p.slots
}

// Discard closes a broken session. What broke one has usually broken the idle
// ones too, so they go with it, and a retry starts afresh.
func (p *Pool[S]) Discard(session S) {
	_ = session.Close()
	_ = p.closeIdle()
	<-p.slots
}

// Close closes the idle sessions now, and the others as they come back.
func (p *Pool[S]) Close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	return p.closeIdle()
}

func (p *Pool[S]) closeIdle() (err error) {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, each := range idle {
		err = errors.Join(err, each.session.Close())
	}
	return err
}
