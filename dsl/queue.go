package dsl

import (
	"cmp"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
)

var queueKind = &block.Kind{
	Keyword: "queue",
	Help: "A durable queue. Each has an error queue of its own, where its failed messages are parked. " +
		"`queue.<label>.name` is its name, and `queue.<label>.error_queue` refers to its error queue.",
	Example: `queue "requests" { name = "OrderRequest" }`,
	New:     func() any { return new(Queue) },
}

// maxQueueName is AMQP's limit, in bytes.
const maxQueueName = 255

// Queue is a queue on the broker.
type Queue struct {
	block.Decl
	Name           string `weir:"name" help:"Its name on the broker. By default, the label."`
	Description    string `weir:"description" help:"What it carries."`
	ErrorQueueName string `weir:"error_queue" help:"The name of its error queue. By default, its own name followed by Error."`
	Managed        bool   `weir:"managed" default:"true" help:"Whether weir declares it and its error queue. If false, both must exist, and it is for the site to see that the broker drops nothing."`
	Shared         bool   `weir:"shared" help:"Whether several consumers may take from it at once, which keeps no order. Set it for an application that needs that; a flow with ordered = false implies it."`
	Exchange       string `weir:"exchange" help:"An existing exchange through which weir publishes to this queue."`
	RoutingKey     string `weir:"routing_key" help:"The routing key to publish with. By default, the queue's name."`
	Bindings       []struct {
		Exchange   string `weir:"exchange,required" help:"An existing exchange."`
		RoutingKey string `weir:"routing_key" help:"The key or pattern to bind with."`
	} `weir:"binding" help:"Routes an exchange's messages to this queue."`

	// Errors is nil for an error queue that is not itself declared.
	Errors *Queue
	// ErrorsOf is the queue whose error queue this is, or nil.
	ErrorsOf *Queue
}

// Check implements block.Checker.
func (q *Queue) Check(p block.Problems) {
	if p.Has("name") && q.Name == "" {
		p.Errorf("name", "Invalid queue name", "A queue's name cannot be empty.")
	}
	q.Name = cmp.Or(q.Name, q.Label)
	q.ErrorQueueName = cmp.Or(q.ErrorQueueName, q.Name+"Error")
	for attribute, name := range map[string]string{"name": q.Name, "error_queue": q.ErrorQueueName} {
		if len(name) > maxQueueName || strings.HasPrefix(name, "amq.") || strings.ContainsAny(name, "\x00\r\n") {
			p.Errorf(attribute, "Invalid queue name", "A queue's name has at most %d bytes on one line, and does not start with amq.", maxQueueName)
		}
	}
	if q.ErrorQueueName == q.Name {
		p.Errorf("error_queue", "Queue is its own error queue", "A parked message would be consumed again at once. Name another queue.")
	}
	if q.Exchange == "" && p.Has("routing_key") {
		p.Errorf("routing_key", "Routing key without an exchange", "Name the exchange too.")
	} else if q.Exchange != "" && !p.Has("routing_key") {
		q.RoutingKey = q.Name
	}
	q.Errors = &Queue{Decl: q.Decl, Name: q.ErrorQueueName, Managed: q.Managed, ErrorsOf: q}
	q.Errors.Path, q.Errors.Settings = q.Path+".error_queue", nil
}

// Attributes implements eval.Attributed.
func (q *Queue) Attributes() *value.Object {
	attributes := value.ObjectOf(value.Field{Name: "name", Value: value.Text(q.Name)})
	if q.Errors != nil {
		attributes = attributes.With("error_queue", q.Errors)
	}
	return attributes
}
