package parked_test

import (
	"context"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/sqlite"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

var ctx = context.Background()

var queues = []broker.Queue{
	{Name: "In", ErrorQueue: "InError", Managed: true},
	{Name: "InError", Managed: true},
	{Name: "Left", ErrorQueue: "Common", Managed: true},
	{Name: "Right", ErrorQueue: "Common", Managed: true},
	{Name: "Common", Managed: true},
}

// productionBroker goes with PostgreSQL, in the builds that have servers.
var productionBroker func(testing.TB) broker.Broker

// site stands in for a running site, whose flow the test plays.
type site struct {
	testing.TB
	*parked.Desk
	broker   broker.Broker
	store    *store.Store
	database storetest.Database
}

func onSites[TB storetest.T[TB]](t TB, test func(*site)) {
	storetest.EachDatabase(t, func(t TB, d storetest.Database) { test(newSite(t, d)) })
}

func newSite(t testing.TB, d storetest.Database) *site {
	s := &site{TB: t, store: d.Open(t), database: d}
	if d.URL == "" {
		s.broker = must(sqlite.Open(filepath.Join(d.DataDir, "queues.db")))
	} else {
		s.broker = productionBroker(t)
	}
	t.Cleanup(func() { s.check(s.broker.Close()) })
	s.check(s.broker.Declare(ctx, queues))
	s.Desk = parked.New(s.broker, s.store, queues)
	return s
}

// failure is the error of a message whose body is its id.
func failure(id, key string, status store.Status) store.Error {
	return store.Error{
		ID: id, Flow: "sync", Queue: "In", ErrorQueue: "InError", Time: time.Now(), Class: value.Business, Code: "dvm_miss",
		Text: "no row", At: "main.hcl:7", OrderKey: key, Status: status, Message: broker.Message{ID: "m-" + id, Body: []byte(id)},
	}
}

func failures(ids ...string) (list []store.Error) {
	for _, id := range ids {
		list = append(list, failure(id, "", store.Parked))
	}
	return list
}

func (s *site) park(list ...store.Error) {
	s.Helper()
	var messages []broker.Outgoing
	for i := range list {
		messages = append(messages, parked.Message(&list[i]))
	}
	s.check(s.broker.Publish(ctx, messages...))
	s.check(s.store.Apply(ctx, store.Effects{Errors: list}))
}

// put plays another program, whose messages have no id.
func (s *site) put(queue string, bodies ...string) {
	s.Helper()
	for _, body := range bodies {
		s.check(s.broker.Publish(ctx, broker.Outgoing{Queue: queue, Message: broker.Message{Body: []byte(body)}}))
	}
}

func (s *site) browse(queue string, verdict broker.Verdict) (messages []broker.Message) {
	s.Helper()
	s.check(s.broker.Browse(ctx, queue, func(m *broker.Message) (broker.Verdict, error) {
		messages = append(messages, *m)
		return verdict, nil
	}))
	return messages
}

// holds checks the bodies in a queue.
func (s *site) holds(queue, want string) {
	s.Helper()
	var bodies []string
	for _, m := range s.browse(queue, broker.Keep) {
		bodies = append(bodies, string(m.Body))
	}
	s.equal(strings.Join(bodies, " "), want)
}

// shows checks every error's body and status, oldest first.
func (s *site) shows(want string) {
	s.Helper()
	list := must(s.store.OldestErrors(ctx, store.ErrorFilter{}, 0))
	s.check(s.store.LoadMessages(ctx, list))
	var shown []string
	for _, e := range list {
		shown = append(shown, string(e.Message.Body)+":"+string(e.Status))
	}
	s.equal(strings.Join(shown, " "), want)
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func (s *site) fails(err error, words string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		s.Fatalf("got %v, want an error with %q", err, words)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failed[T any](_ T, err error) error { return err }
