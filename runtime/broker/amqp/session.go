package amqp

import (
	"context"
	"errors"
	"sync"

	"github.com/weirflow/weir/runtime/broker"
)

const (
	deliveryBuffer = 64
	// spareCommits is room for commits without inputs. Past it, Commit waits.
	spareCommits = 1024
)

// session is three goroutines: one passes deliveries on, one sends the outputs
// of commits, and one awaits their confirms and acknowledges their inputs.
type session struct {
	broker     *Broker
	apply      func([][]byte) error
	in, out    *connection
	consumer   *consumer
	budget     *budget
	deliveries chan *broker.Delivery

	life       context.Context
	end        context.CancelCauseFunc
	delivering context.Context
	stop       context.CancelFunc
	done       chan struct{}

	mu       sync.Mutex
	commits  chan *commit // nil once the session has ended
	resuming bool
}

type commit struct {
	work    []broker.Work
	resumes bool
	result  chan broker.Result

	publisher *publisher
	receipts  []receipt
}

// Consume implements broker.Broker.
func (b *Broker) Consume(ctx context.Context, queue string, options broker.ConsumeOptions) (broker.Session, error) {
	if err := b.usable(ctx); err != nil {
		return nil, err
	}
	options = options.WithDefaults()
	s := &session{
		broker: b, apply: options.Apply, budget: newBudget(options.MaxCount, options.MaxBytes), done: make(chan struct{}),
		deliveries: make(chan *broker.Delivery, deliveryBuffer), commits: make(chan *commit, options.MaxCount+spareCommits),
	}
	// A quorum queue puts returned messages behind those returned earlier. Order
	// survives only if each consumer is sent all that the last one gave back.
	prefetch := broker.Window
	if b.queue(queue).Shared {
		prefetch = options.MaxCount
	}
	if err := s.connect(ctx, queue, prefetch); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(b.life)
	s.delivering, s.stop = context.WithCancel(s.life)
	context.AfterFunc(s.out.life, func() { s.end(s.out.explain(context.Cause(s.out.life))) })
	go func() { s.end(s.consumer.ch.closure()) }()
	b.sessions.Store(s, nil)
	go s.run(s.commits)
	return s, nil
}

func (s *session) connect(ctx context.Context, queue string, prefetch int) (err error) {
	if s.out, err = s.broker.dial(ctx, queue+" out", nil); err != nil {
		return err
	}
	if s.in, err = s.broker.dial(ctx, queue+" in", s.budget); err != nil {
		s.out.close()
		return err
	}
	err = s.in.during(ctx, func() (err error) {
		s.consumer, err = s.in.consume(queue, prefetch, 0)
		return err
	})
	if err != nil {
		s.in.close()
		s.out.close()
	}
	return err
}

func (s *session) Deliveries() <-chan *broker.Delivery { return s.deliveries }

func (s *session) Commit(work []broker.Work) <-chan broker.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &commit{work: work, resumes: s.resuming, result: make(chan broker.Result, 1)}
	s.resuming = false
	if s.commits == nil {
		c.result <- broker.Result{Err: context.Cause(s.life)}
	} else {
		s.commits <- c
	}
	return c.result
}

func (s *session) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resuming = true
}

// Stop tells the broker nothing, so that this session stays the queue's active consumer.
func (s *session) Stop() { s.stop() }

func (s *session) Err() error {
	if err := context.Cause(s.life); !errors.Is(err, broker.ErrClosed) {
		return err
	}
	return nil
}

func (s *session) Close() error {
	s.end(broker.ErrClosed)
	<-s.done
	return nil
}

func (s *session) run(commits chan *commit) {
	defer close(s.done)
	defer s.broker.sessions.Delete(s)
	sent := make(chan *commit, cap(commits))
	var committing, closing sync.WaitGroup
	go s.deliver()
	go s.send(commits, sent)
	committing.Go(func() { s.settle(sent) })

	<-s.life.Done()
	closing.Go(func() { s.out.close() })
	s.mu.Lock()
	close(commits)
	s.commits = nil
	s.mu.Unlock()
	s.in.close(func() {
		committing.Wait()
		s.budget.lift()
		if s.consumer.finish() == nil {
			_ = s.consumer.ch.Close() // closing the connection does as well
		}
	})
	closing.Wait()
}

func (s *session) deliver() {
	stopped := s.delivering.Done()
	for s.delivering.Err() == nil {
		select {
		case <-stopped:
		case d, open := <-s.consumer.deliveries:
			if !open {
				s.end(s.consumer.ended())
			} else if s.delivering.Err() == nil {
				select {
				case s.deliveries <- &broker.Delivery{Message: incoming(&d), Tag: d.DeliveryTag, Redelivered: d.Redelivered}:
				case <-stopped:
				}
			}
		}
	}
	close(s.deliveries)
	for range s.consumer.deliveries { // they return to the queue on Close
	}
	s.end(s.consumer.ended())
}

func (s *session) send(commits <-chan *commit, sent chan<- *commit) {
	defer close(sent)
	var p *publisher
	for c := range commits {
		if s.life.Err() == nil && (p == nil || c.resumes && p.spent()) {
			var err error
			if p, err = s.broker.newPublisher(s.out, p); err != nil {
				s.end(err)
			}
		}
		if s.life.Err() == nil {
			c.publisher, c.receipts = p, p.send(c.work)
		}
		sent <- c
	}
}

func (s *session) settle(sent <-chan *commit) {
	refused := false
	for c := range sent {
		var result broker.Result
		switch refused = refused && !c.resumes; {
		case s.life.Err() != nil:
			result.Err = context.Cause(s.life)
		case refused:
			result.Err = broker.ErrSkipped
		default:
			result = s.settleOne(c)
			if _, refused = errors.AsType[*broker.Refusal](result.Err); result.Err != nil && !refused {
				s.end(result.Err)
				result.Err = context.Cause(s.life)
			}
		}
		c.result <- result
	}
}

func (s *session) settleOne(c *commit) broker.Result {
	durable, failure := c.publisher.await(c.receipts)
	var notes [][]byte
	tags := make([]uint64, 0, len(c.work))
	settled, bytes := 0, 0
	for _, work := range c.work {
		if durable -= len(work.Outputs); durable < 0 {
			break
		}
		settled++
		if len(work.Note) > 0 {
			notes = append(notes, work.Note)
		}
		if work.Input != nil {
			tags = append(tags, work.Input.Tag)
			bytes += len(work.Input.Body)
		}
	}
	if len(notes) > 0 {
		if err := s.apply(notes); err != nil {
			s.end(err)
			return broker.Result{Err: err}
		}
	}
	s.budget.release(len(tags), bytes)
	if err := s.consumer.acknowledge(tags); err != nil {
		return broker.Result{Err: err}
	}
	return broker.Result{Settled: settled, Err: failure}
}
