// Package grace gives work that is under way the time to finish.
package grace

import (
	"context"
	"time"
)

// After is a context that ends a period after ctx does.
func After(ctx context.Context, period time.Duration) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(period, cancel) })
	return lasting, func() {
		stop()
		cancel()
	}
}
