package amqp

import (
	"math"
	"sync"
)

// budget counts the messages that have been read and not yet released.
type budget struct {
	freed chan struct{}

	mu                 sync.Mutex
	count, bytes       int
	maxCount, maxBytes int
}

func newBudget(maxCount, maxBytes int) *budget {
	return &budget{maxCount: maxCount, maxBytes: maxBytes, freed: make(chan struct{}, 1)}
}

// reserve refuses a message that does not fit, unless it would be the only one.
func (b *budget) reserve(size int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.count > 0 && (b.count >= b.maxCount || b.bytes+size > b.maxBytes) {
		return false
	}
	b.count++
	b.bytes += size
	return true
}

func (b *budget) release(count, bytes int) {
	b.mu.Lock()
	b.count -= count
	b.bytes -= bytes
	b.mu.Unlock()
	select {
	case b.freed <- struct{}{}:
	default:
	}
}

// lift ends the limits, for when deliveries are being discarded.
func (b *budget) lift() {
	b.mu.Lock()
	b.maxCount, b.maxBytes = math.MaxInt, math.MaxInt
	b.mu.Unlock()
	b.release(0, 0)
}
