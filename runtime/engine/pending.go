package engine

import (
	"context"
	"strings"
	"sync"

	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// pendingState lets a message see what earlier ones wrote, while their outputs
// still wait for the broker's confirms and so the store does not have it.
type pendingState struct {
	stored executor.StateReader

	mutex  sync.Mutex
	writes map[stateKey]*store.StateWrite
}

type stateKey struct{ state, key string }

func (p *pendingState) add(writes []store.StateWrite) {
	if len(writes) == 0 {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.writes == nil {
		p.writes = map[stateKey]*store.StateWrite{}
	}
	for i, w := range writes {
		p.writes[stateKey{w.State, w.Key}] = &writes[i]
	}
}

// settle forgets writes that the store now has, unless later ones replaced them.
func (p *pendingState) settle(writes []store.StateWrite) {
	if len(writes) == 0 {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, w := range writes {
		if key := (stateKey{w.State, w.Key}); p.writes[key] == &writes[i] {
			delete(p.writes, key)
		}
	}
}

// GetState implements executor.StateReader.
func (p *pendingState) GetState(ctx context.Context, state, key string) ([]byte, error) {
	p.mutex.Lock()
	w := p.writes[stateKey{state, key}]
	p.mutex.Unlock()
	if w != nil {
		return w.Value, nil
	}
	return p.stored.GetState(ctx, state, key)
}

// ScanState implements executor.StateReader.
func (p *pendingState) ScanState(ctx context.Context, state, prefix string, visit func(store.StateWrite) (bool, error)) error {
	newer := map[string]store.StateWrite{}
	p.mutex.Lock()
	for key, w := range p.writes {
		if key.state == state && strings.HasPrefix(key.key, prefix) {
			newer[key.key] = *w
		}
	}
	p.mutex.Unlock()
	return executor.ScanOver(newer, func(each func(store.StateWrite) (bool, error)) error {
		return p.stored.ScanState(ctx, state, prefix, each)
	}, visit)
}
