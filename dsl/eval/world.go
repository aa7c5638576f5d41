package eval

import (
	"time"

	"github.com/google/uuid"
)

// RealWorld is the true clock, with random ids.
type RealWorld struct{}

// Now is in UTC, so that no result depends on the machine's zone.
func (RealWorld) Now() time.Time { return time.Now().UTC() }

// NewID returns a random UUID.
func (RealWorld) NewID() string { return uuid.NewString() }
