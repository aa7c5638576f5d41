//go:build servers && soak

package faults

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/testserver"
)

var (
	soakMessages = flag.Int("messages", 1_000_000, "how many messages the soak sends, at least")
	soakFaults   = flag.Int("faults", 100, "how many faults strike meanwhile")
)

// TestSoak puts one site through every kind of fault, round after round, each time in another order.
func TestSoak(t *testing.T) {
	alarm := memoryAlarm
	alarm.clean = false // it freezes weir, perhaps for longer than a link's heartbeats allow
	kinds := []fault{
		kill, terminate, killBroker, alarm, cutBroker, stallBroker, deafBroker, muteBroker, forgetBroker,
		stopStore, cutStore, forgetStore, readOnlyStore, fillTarget, deleteQueue("in"), deleteQueue("out"),
	}
	r := running(t, setup{site: remembering, rabbit: testserver.RabbitMQ(t), postgres: testserver.Postgres(t), linked: true})
	r.burst = max(r.burst, (*soakMessages+*soakFaults-1) / *soakFaults)
	for left := *soakFaults; left > 0; left -= len(kinds) {
		rand.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		for _, f := range kinds[:min(left, len(kinds))] {
			if f.name == killBroker.name {
				r.rabbit.SaveQueues(t)
			}
			r.suffer(f)
		}
	}
	r.expectOrder()
	r.expectNoErrors()
}

func TestAClusterLosesItsLeaders(t *testing.T) {
	nodes := testserver.RabbitMQCluster(t)
	killLeader := func(queue string) fault {
		var leader *testserver.RabbitServer
		for line := range strings.Lines(nodes[0].Ctl(t, "list_queues", "--silent", "name", "leader")) {
			if fields := strings.Fields(line); len(fields) == 2 && fields[0] == queue {
				leader = nodes[slices.IndexFunc(nodes, func(node *testserver.RabbitServer) bool { return node.Node == fields[1] })]
			}
		}
		if leader == nil {
			t.Fatalf("the queue %s has no leader", queue)
		}
		return fault{name: "kill -9 of " + leader.Node + ", which leads " + queue, strike: func(r *rig) func() {
			leader.Kill()
			return r.outlast(func() { leader.Start(t) })
		}}
	}
	r := running(t, setup{site: relaying, brokerURL: nodes[0].URL + "," + nodes[1].URL + "," + nodes[2].URL})
	r.burst = 6000
	for _, queue := range []string{"in", "out", "in"} {
		r.suffer(killLeader(queue))
	}
	r.expectOrder()
	r.expectNoErrors()
}

// A message may get in ahead of a refused one, so this asks only that each key ends at its newest.
func TestATargetThatIsFullByFitsAndStarts(t *testing.T) {
	r := running(t, onServers(t, relaying))
	r.catchUp()
	r.stopReceiving()
	r.limit("out", 10)
	receiver := r.channel()
	must(t, receiver.Qos(60, 0, false))
	deliveries, err := receiver.Consume("out", "", false, false, false, false, nil)
	must(t, err)
	go func() {
		for d := range deliveries {
			r.mutex.Lock()
			r.audit.Arrive(numberIn(d.Body), d.MessageId)
			r.mutex.Unlock()
			_ = d.Ack(false) // or the audit finds a repeat
		}
	}()
	r.send(30_000)
	r.catchUp()
	tally := r.tally()
	if t.Log(tally); tally.Lost+tally.Stale+tally.Wrong > 0 {
		t.Error("the audit fails")
	}
	r.expectNoErrors()
}

// channel is that of a program other than weir.
func (r *rig) channel() *amqp091.Channel {
	connection, err := amqp091.Dial(r.brokerURL)
	must(r.t, err)
	r.t.Cleanup(func() { connection.Close() })
	channel, err := connection.Channel()
	must(r.t, err)
	return channel
}

// It needs RabbitMQ 3.12 or later, where a queue can have a timeout of its own.
func TestAStepOutlastsTheConsumerTimeout(t *testing.T) {
	rabbit := testserver.RabbitMQ(t, testserver.WithConfig("consumer_timeout = 500"))
	rabbit.Ctl(t, "eval", "application:set_env(rabbit, channel_tick_interval, 200).")
	service := newService(t)
	release := service.hang(t)
	r := running(t, setup{site: site(1, "", call) + service.connection(`timeout = "5m"`), rabbit: rabbit})
	r.send(100)
	r.eventually("the first message is under way", func() bool { return service.callsFor(0) > 0 })

	// A consumer that begins later, on a plain queue, shows when the timeout has passed.
	plain := r.channel()
	_, err := plain.QueueDeclare("plain", true, false, false, false, nil)
	must(t, err)
	must(t, plain.Publish("", "plain", false, false, amqp091.Publishing{}))
	_, err = plain.Consume("plain", "", false, false, false, false, nil)
	must(t, err)
	r.eventually("the plain consumer times out", plain.IsClosed)

	release()
	r.expectOrder()
	r.expectNoRepeats()
	r.expectNoErrors()
	if calls := service.callsFor(0); calls != 1 {
		t.Errorf("the slow message made %d calls", calls)
	}
}
