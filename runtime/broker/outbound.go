package broker

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
)

// Limits of AMQP. Every broker keeps to them, so that a site behaves alike on all.
const (
	// MaxNameBytes bounds a queue's name, a property and a header's name.
	MaxNameBytes = 255
	// MaxHeaderBytes bounds a message's properties and headers together, which must fit one frame.
	MaxHeaderBytes = 128<<10 - 8
	// MaxHeaderDepth bounds the nesting of tables and arrays in a header.
	MaxHeaderDepth = 32
)

// Errors that callers tell apart.
var (
	ErrClosed = errors.New("the broker or session was closed")
	ErrBusy   = errors.New("the queue cannot be browsed now")
)

// Check refuses a message that AMQP cannot carry.
func (o *Outgoing) Check() error {
	if err := o.check(); err != nil {
		return &Refusal{Queue: o.Queue, Reason: err.Error()}
	}
	return nil
}

func (o *Outgoing) check() error {
	size := 28 // the frame's own fields, and the properties of fixed size
	for _, p := range [...]struct{ name, text string }{
		{"queue name", o.Queue}, {"id", o.ID}, {"correlation id", o.CorrelationID}, {"reply-to", o.ReplyTo},
		{"content type", o.ContentType}, {"content encoding", o.ContentEncoding}, {"type", o.Type}, {"app id", o.AppID},
	} {
		if len(p.text) > MaxNameBytes {
			return fmt.Errorf("its %s has %d bytes, and the limit is %d", p.name, len(p.text), MaxNameBytes)
		}
		size += 1 + len(p.text)
	}
	headers, err := fieldSize(o.Headers, 0)
	if err != nil {
		return err
	}
	if size += headers; size > MaxHeaderBytes {
		return fmt.Errorf("its headers have %d bytes, and the limit is %d", size, MaxHeaderBytes)
	}
	return nil
}

// fieldSize is the size of a header's value on the wire.
func fieldSize(field any, depth int) (int, error) {
	if depth > MaxHeaderDepth {
		return 0, fmt.Errorf("its headers nest deeper than %d", MaxHeaderDepth)
	}
	size := 5 // a type and a length
	switch v := field.(type) {
	case nil:
		return 1, nil
	case bool, int8, uint8:
		return 2, nil
	case int16, uint16:
		return 3, nil
	case int32, uint32, float32:
		return 5, nil
	case amqp091.Decimal:
		return 6, nil
	case int64, float64, time.Time:
		return 9, nil
	case int:
		if v < math.MinInt32 || v > math.MaxInt32 {
			return 0, fmt.Errorf("a header holds %d as a 32-bit number", v)
		}
	case string:
		size += len(v)
	case []byte:
		size += len(v)
	case []any:
		for _, item := range v {
			n, err := fieldSize(item, depth+1)
			if err != nil {
				return 0, err
			}
			size += n
		}
	case amqp091.Table:
		for name, item := range v {
			if len(name) > MaxNameBytes {
				return 0, fmt.Errorf("a header's name has %d bytes, and the limit is %d", len(name), MaxNameBytes)
			}
			n, err := fieldSize(item, depth+1)
			if err != nil {
				return 0, err
			}
			size += 1 + len(name) + n
		}
	default:
		return 0, fmt.Errorf("a header holds a %T, which AMQP has no type for", v)
	}
	return size, nil
}

// Outbound gives headers without those that a broker would act on. It copies
// them only if there are such.
func Outbound(headers amqp091.Table) amqp091.Table {
	for name := range headers {
		if brokersOwn(name) {
			headers = maps.Clone(headers)
			maps.DeleteFunc(headers, func(name string, _ any) bool { return brokersOwn(name) })
			break
		}
	}
	return headers
}

func brokersOwn(header string) bool {
	switch header {
	case "CC", "BCC", "x-death", "x-delivery-count", "x-acquired-count", "x-stream-offset", "x-delay":
		return true
	}
	return strings.HasPrefix(header, "x-first-death-") || strings.HasPrefix(header, "x-last-death-")
}

// BeingBrowsed is the ErrBusy of a queue that another browse has.
func BeingBrowsed(queue string) error {
	return fmt.Errorf("%w: another command is browsing %s", ErrBusy, queue)
}
