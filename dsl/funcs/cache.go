package funcs

import (
	"strings"
	"sync"
	"sync/atomic"
)

// Bounds on each cache, since its keys may come from messages.
const (
	maxCached    = 512
	maxCachedKey = 4 << 10
)

// cached remembers what parse makes of a pattern, a layout or a zone's name. It
// starts afresh when full: what is in steady use returns at once.
func cached[T any](parse func(string) (T, error)) func(string) (T, error) {
	var known sync.Map
	var count atomic.Int32
	return func(source string) (T, error) {
		if v, ok := known.Load(source); ok {
			return v.(T), nil
		}
		kept := strings.Clone(source) // source may be a view of a whole message
		v, err := parse(kept)
		if err != nil || len(kept) > maxCachedKey {
			return v, err
		}
		if count.Add(1) > maxCached {
			known.Clear()
			count.Store(1)
		}
		known.Store(kept, v)
		return v, nil
	}
}
