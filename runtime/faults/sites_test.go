//go:build servers

package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// site has one flow, from in to out. consume has further attributes, and steps come before the publish.
func site(attempts int, consume, steps string) string {
	return fmt.Sprintf(`
queue "in" {}
queue "out" {}

error_policy "p" {
  retry {
    attempts = %d
    backoff  = "100ms"
  }
}

flow "relay" {
  error_policy = error_policy.p
  consume {
    queue  = queue.in
    format = "json"
    id     = body.n
    %s
  }
  %s
  map { body = { number = body.n } }
  publish { queue = queue.out }
}
`, attempts, consume, steps)
}

const (
	// manyAttempts outlast any fault.
	manyAttempts = 30
	byKey        = `order_by = body.key`
	call         = `http "call" { connection = connection.service }`
)

var (
	relaying = site(manyAttempts, "", "")
	// remembering needs the store for every message.
	remembering = site(manyAttempts, byKey, `set_state {
    state = state.last
    key   = body.key
    value = body.n
  }`) + `state "last" {}`
)

// service is what a flow's http step calls.
type service struct {
	url string

	mutex  sync.Mutex
	answer func(n int) (status int)
	calls  map[int]int // by the message's number
}

func newService(t *testing.T) *service {
	s := &service{calls: map[int]int{}}
	s.mend()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var message struct{ N int }
		if json.NewDecoder(request.Body).Decode(&message) != nil {
			return // its sender was killed
		}
		s.mutex.Lock()
		s.calls[message.N]++
		answer := s.answer
		s.mutex.Unlock()
		w.WriteHeader(answer(message.N))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// connection declares the service, with further attributes.
func (s *service) connection(attributes string) string {
	return fmt.Sprintf("connection \"http\" \"service\" {\n url = %q\n %s\n}\n", s.url, attributes)
}

func (s *service) answerWith(answer func(n int) (status int)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.answer = answer
}

func (s *service) mend() { s.answerWith(func(int) int { return http.StatusNoContent }) }

// reject makes the service fail the messages whose numbers are chosen.
func (s *service) reject(chosen func(n int) bool) {
	s.answerWith(func(n int) int {
		if chosen(n) {
			return http.StatusInternalServerError
		}
		return http.StatusNoContent
	})
}

// hang keeps calls waiting until release is called, or the test ends.
func (s *service) hang(t *testing.T) (release func()) {
	released := make(chan struct{})
	s.answerWith(func(int) int {
		select {
		case <-released:
		case <-t.Context().Done():
		}
		return http.StatusNoContent
	})
	return func() { close(released) }
}

func (s *service) callsFor(n int) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.calls[n]
}
