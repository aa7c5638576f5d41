package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/store"
)

// State is what flows remember, in memory. It is written only between runs.
type State struct {
	clock  *Clock
	states map[string]map[string]store.StateWrite
}

// Write sets keys, and deletes those whose Value is nil.
func (s *State) Write(writes ...store.StateWrite) {
	for _, w := range writes {
		if w.Value == nil {
			delete(s.states[w.State], w.Key)
			continue
		}
		if s.states == nil {
			s.states = map[string]map[string]store.StateWrite{}
		}
		if s.states[w.State] == nil {
			s.states[w.State] = map[string]store.StateWrite{}
		}
		s.states[w.State][w.Key] = w
	}
}

// Clear forgets everything.
func (s *State) Clear() { clear(s.states) }

func (s *State) holds(w store.StateWrite) bool {
	return w.Expires.IsZero() || w.Expires.After(s.clock.Now())
}

// GetState implements executor.StateReader.
func (s *State) GetState(_ context.Context, state, key string) ([]byte, error) {
	if w := s.states[state][key]; s.holds(w) {
		return w.Value, nil
	}
	return nil, nil
}

// ScanState implements executor.StateReader.
func (s *State) ScanState(_ context.Context, state, prefix string, visit func(store.StateWrite) (bool, error)) error {
	var found []store.StateWrite
	for key, w := range s.states[state] {
		if strings.HasPrefix(key, prefix) && s.holds(w) {
			found = append(found, w)
		}
	}
	slices.SortFunc(found, func(a, b store.StateWrite) int { return strings.Compare(a.Key, b.Key) })
	for _, w := range found {
		if more, err := visit(w); !more || err != nil {
			return err
		}
	}
	return nil
}
