// Package broker is the contract between the engine and a message broker. The
// packages below it implement the contract, and one suite holds them all to it.
package broker

import (
	"context"
	"errors"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

// Message is a body with its AMQP properties and headers. Nobody changes one,
// or its Headers or Body, once it has been handed over.
type Message struct {
	ID              string
	CorrelationID   string
	ReplyTo         string
	ContentType     string
	ContentEncoding string
	Type            string
	AppID           string
	Priority        uint8
	Timestamp       time.Time
	// Headers keep their AMQP types. On the way out, those that a broker would
	// act on (CC, BCC, its own x- counters) are dropped.
	Headers amqp091.Table
	Body    []byte
}

// Queue is a queue as a site declares it.
type Queue struct {
	Name string
	// ErrorQueue takes whatever the broker would drop. It is "" for an error queue.
	ErrorQueue string
	// Managed queues are declared by weir. Others must exist, and are left alone.
	Managed bool
	// Shared queues serve all replicas at once; others serve one at a time.
	Shared bool
	// Exchange, if set, is an existing exchange through which messages for this
	// queue are published, with RoutingKey.
	Exchange, RoutingKey string
	// Bindings from existing exchanges are added to the queue.
	Bindings []Binding
}

// Binding routes an exchange's messages to a queue.
type Binding struct{ Exchange, RoutingKey string }

// Outgoing is a message and the name of the queue it is for.
type Outgoing struct {
	Queue string
	Message
}

// Delivery is a message taken from a queue and not yet settled.
type Delivery struct {
	Message
	// Tag identifies the delivery within its session.
	Tag         uint64
	Redelivered bool
}

// Broker is safe for concurrent use. It connects when needed, so a call after a
// lost connection may succeed again. Every call returns soon after ctx ends.
type Broker interface {
	// Declare makes the managed queues exist, and checks that the others do. It
	// fails with ErrMismatch, saying what to change, if a managed queue exists
	// with other arguments. It may be repeated.
	Declare(ctx context.Context, queues []Queue) error
	// Consume starts a session on a queue. ctx bounds only the start.
	Consume(ctx context.Context, queue string, options ConsumeOptions) (Session, error)
	// Publish returns once all the messages are durable, in order. One that
	// reached no queue, or was refused, gives a *Refusal.
	Publish(ctx context.Context, messages ...Outgoing) error
	// Depth counts the messages that wait in a queue.
	Depth(ctx context.Context, queue string) (int, error)
	// Browse shows visit the messages that were waiting when it began, oldest
	// first, in bounded memory. Those kept stay in their order. A message is
	// removed only after visit has returned Remove for it.
	Browse(ctx context.Context, queue string, visit func(*Message) (Verdict, error)) error
	// Health is nil, or says why messages cannot move now, such as a resource alarm.
	Health() error
	// Close returns promptly, even if the broker is blocked or gone.
	Close() error
}

// Surveyor looks at a broker, and changes nothing.
type Surveyor interface {
	// Survey counts the messages that wait in a queue. It fails as Declare would,
	// and with ErrNoQueue for any queue that does not exist.
	Survey(ctx context.Context, q Queue) (depth int, err error)
	Close() error
}

// Verdict is what becomes of a browsed message.
type Verdict uint8

// The verdicts of a visit.
const (
	Keep   Verdict = iota
	Remove         // take it from the queue
	Stop           // keep it, and visit no more
)

// ConsumeOptions bound a session, and tie it to the store.
type ConsumeOptions struct {
	// MaxCount and MaxBytes bound what is delivered and not yet settled. One
	// message is always allowed, whatever its size.
	MaxCount, MaxBytes int
	// Apply gets the notes of work whose outputs are durable, in order. It is
	// called at least once for every such note, across crashes too, or else that
	// work's input is delivered again. An error from it ends the session.
	Apply func(notes [][]byte) error
}

// Work is everything that one input gave rise to.
type Work struct {
	// Input is nil for work that no message caused, such as a timeout.
	Input   *Delivery
	Outputs []Outgoing
	// Note, if not empty, is handed to Apply.
	Note []byte
}

// Result is the end of one Commit.
type Result struct {
	// Settled counts the leading items of work that are done: outputs durable,
	// notes applied, inputs acknowledged.
	Settled int
	// Err says why the next item is not: a *Refusal, ErrSkipped, or the loss of
	// the session.
	Err error
}

// Session is one run of consuming a queue. It does not reconnect: when it ends,
// whatever is unsettled returns to the front of the queue, in order.
type Session interface {
	// Deliveries yields messages in the queue's order. It is closed when the
	// session is lost or stopped.
	Deliveries() <-chan *Delivery
	// Commit sends the outputs of work in order, and settles each input once its
	// outputs are durable. Inputs may be committed in any order. It does not wait
	// for the broker: the channel yields one Result later, and Results come in the
	// order of the calls. After a Refusal, every later Commit ends in ErrSkipped
	// until Resume, though some of its outputs may have been delivered. Only one
	// goroutine calls Commit and Resume.
	Commit(work []Work) <-chan Result
	// Resume allows commits again. All earlier Results must have been received.
	Resume()
	// Stop ends deliveries, and leaves what was delivered free to be committed.
	Stop()
	// Err says why the session was lost, or is nil.
	Err() error
	// Close ends the session. Settled inputs are not delivered again.
	Close() error
}

// Refusal says that the broker is there, but did not take a message.
type Refusal struct {
	Queue string
	// Unroutable is true if no such queue or route exists, and false if the
	// queue refused the message, as a full one does.
	Unroutable bool
	Reason     string
}

func (r *Refusal) Error() string {
	return "queue " + r.Queue + " did not take the message: " + r.Reason
}

// Errors that callers tell apart.
var (
	ErrSkipped    = errors.New("not committed, because earlier work was refused")
	ErrMismatch   = errors.New("a queue exists with other arguments")
	ErrNoExchange = errors.New("no such exchange")
	ErrNoQueue    = errors.New("no such queue")
)
