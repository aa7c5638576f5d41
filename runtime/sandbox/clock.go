package sandbox

import (
	"strconv"
	"sync"
	"time"

	"github.com/weirflow/weir/runtime/executor"
)

// Epoch is where a clock stands unless it is told otherwise.
var Epoch = time.Date(2025, time.January, 15, 12, 0, 0, 0, time.UTC)

// Clock is a world that is the same every time: it moves only when told to, or
// by as much as a flow would have waited, and its ids are a fixed series.
type Clock struct {
	mu  sync.Mutex
	now time.Time
	ids int
}

// Now implements funcs.World.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now.UTC()
}

// NewID implements funcs.World.
func (c *Clock) NewID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids++
	return executor.HashID([]byte("sandbox " + strconv.Itoa(c.ids)))
}

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
}

// Reset sets the clock, and starts its ids again.
func (c *Clock) Reset(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now, c.ids = now, 0
}
