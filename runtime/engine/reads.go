package engine

import (
	"context"
	"runtime"
	"sync"
)

// sharedReads reads state for a stint. The keys that are asked for while one query
// is under way go into the next together, so a backlog costs few round trips.
type sharedReads struct {
	patientState
	ctx context.Context // the stint's, since a query serves many runs

	querying sync.Mutex
	mutex    sync.Mutex
	next     map[string]*sharedRead // by state
}

type sharedRead struct {
	keys []string

	done   chan struct{}
	values map[string][]byte
	err    error
}

// GetState implements executor.StateReader.
func (r *sharedReads) GetState(_ context.Context, state, key string) ([]byte, error) {
	r.mutex.Lock()
	read, joined := r.next[state]
	if !joined {
		read = &sharedRead{done: make(chan struct{})}
		r.next[state] = read
	}
	read.keys = append(read.keys, key)
	r.mutex.Unlock()
	if !joined {
		r.query(state, read)
	}
	<-read.done
	return read.values[key], read.err
}

func (r *sharedReads) query(state string, read *sharedRead) {
	r.querying.Lock()
	defer r.querying.Unlock()
	defer close(read.done)
	runtime.Gosched() // handlers that are ready to run are about to ask too
	// None joins once it has begun, or it might miss a write made before it asked.
	r.mutex.Lock()
	delete(r.next, state)
	r.mutex.Unlock()
	read.err = r.persist(r.ctx, func() (err error) {
		read.values, err = r.Store.GetStates(r.ctx, state, read.keys)
		return err
	})
}
