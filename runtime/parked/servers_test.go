//go:build servers

package parked_test

import (
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/amqp"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
	"github.com/weirflow/weir/runtime/testserver"
)

// lastVHost is the URL of the newest site's broker.
var lastVHost string

func TestMain(m *testing.M) {
	productionBroker = func(t testing.TB) broker.Broker {
		lastVHost = testserver.SharedRabbitMQ(t).VHost(t)
		return must(amqp.Open(amqp.Options{URLs: []string{lastVHost}}))
	}
	testserver.Main(m)
}

func TestADeadLetteredRetryKeepsItsHold(t *testing.T) {
	s := newSite(t, storetest.Database{URL: testserver.SharedPostgres(t).Database(t)})
	s.park(failure("a", "k", store.Parked))
	must(s.RetryQueue(ctx, "In", "ann"))

	connection := must(amqp091.Dial(lastVHost))
	defer connection.Close()
	channel := must(connection.Channel())
	s.check((<-must(channel.Consume("In", "", false, false, false, false, nil))).Reject(false))
	s.check(channel.Close())
	s.check(store.Poll(t.Context(), func() (bool, error) {
		n, err := s.Adopt(ctx, "InError")
		return n == 1, err
	}))

	e := must(s.store.Errors(ctx, store.ErrorFilter{}, 1))[0]
	s.equal([]string{e.Code, e.Text, e.RetryOf}, []string{parked.DeadLettered, "the broker took this message out of In: rejected", "a"})
	s.equal(must(s.store.Holds(ctx, "sync")), []store.Hold{{Key: "k", ErrorID: e.ID, Status: store.Parked}})
	s.equal(must(s.RetryQueue(ctx, "In", "ann")).Done, 1)
	s.holds("In", "a")
	s.shows("a:retried a:retrying")
}
