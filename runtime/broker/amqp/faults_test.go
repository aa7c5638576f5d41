//go:build servers

package amqp

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	. "github.com/weirflow/weir/runtime/broker/brokertest"
	"github.com/weirflow/weir/runtime/testserver"
)

func promptly(t testing.TB, close func() error) {
	t.Helper()
	start := time.Now()
	if err := close(); err != nil || time.Since(start) > 3*closeLimit {
		t.Fatalf("closing took %s: %v", time.Since(start), err)
	}
}

func TestHeartbeatsCatchAHalfOpenLink(t *testing.T) {
	t.Parallel()
	link := newProxy(t, testserver.SharedRabbitMQ(t))
	f := NewFixture(t, open(t, link.url+"?heartbeat=5"))
	s := f.Consume("in", broker.ConsumeOptions{})
	link.mute.Store(true)
	f.Ends(s)
	says(t, s.Err(), "no heartbeat for 10s")
}

func TestAConfirmThatNeverComesEndsTheSession(t *testing.T) {
	t.Parallel()
	link := newProxy(t, testserver.SharedRabbitMQ(t))
	b := open(t, link.url)
	f := NewFixture(t, b)
	f.Fill("in", 2, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	d := f.Receive(s, 2)
	f.Commit(s, Forward("out", d[0]))
	b.confirmTimeout = 3 * time.Second // only now, since a slow disk can delay a real confirm as long
	link.deaf.Store(true)
	says(t, f.Result(s.Commit(Forward("out", d[1]))).Err, "no confirmation in 3s")
	promptly(t, b.Close)
}

func TestABacklogOfLargeMessagesWaitsOutsideMemory(t *testing.T) {
	f := NewFixture(t, fresh(t))
	f.Must(f.Broker.Publish(t.Context(), slices.Concat(Numbered("in", 0, 100, 2<<10), Numbered("in", 100, 112, 5<<20))...))
	before := LiveHeap()
	s := f.Consume("in", broker.ConsumeOptions{MaxBytes: 1 << 20})
	f.Relay(s, "out", 100)
	held := f.Receive(s, 1)
	in := s.(*session).in.socket.intake
	f.Eventually("a spill", func() bool {
		in.mu.Lock()
		defer in.mu.Unlock()
		return len(in.files) > 0
	})
	f.Quiet(s)
	if used := LiveHeap() - before; used > 12<<20 {
		t.Errorf("holding one message of 5 MB takes %d bytes", used)
	}
	f.Commit(s, Forward("out", held...))
	f.Relay(s, "out", 6)
	promptly(t, s.Close)
	f.Holds("in", IDs(107, 112))
	f.Holds("out", IDs(0, 107))
}

func TestWrongPasswordAndVHostAreNamed(t *testing.T) {
	server := testserver.SharedRabbitMQ(t)
	b := open(t, "amqp://guest:s3cret@"+server.Addr)
	err := b.Declare(t.Context(), Queues)
	if says(t, err, "username or password"); strings.Contains(err.Error(), "s3cret") || b.Health() == nil {
		t.Errorf("got %v, and health %v", err, b.Health())
	}
	says(t, open(t, server.URL+"absent").Declare(t.Context(), Queues), "vhost")
}

// These share a node of their own, since they set it up specially or break it.
func TestOnAPrivateNode(t *testing.T) {
	t.Parallel()
	server := testserver.RabbitMQ(t, testserver.WithTLS(),
		testserver.WithConfig("max_message_size = 1000000", "consumer_timeout = 500"))
	server.Ctl(t, "eval", "application:set_env(rabbit, channel_tick_interval, 200).")

	t.Run("a slow step outlasts the consumer timeout", func(t *testing.T) {
		f, other := siteAt(t, server.VHost(t))
		f.Fill("in", 1, 1)
		s := f.Consume("in", broker.ConsumeOptions{})
		d := f.Receive(s, 1)
		_, err := other.QueueDeclare("plain", true, false, false, false, nil)
		f.Must(err)
		f.Fill("plain", 1, 1)
		_, err = other.Consume("plain", "", false, false, false, false, nil)
		f.Must(err)
		f.Eventually("a plain consumer times out", other.IsClosed)
		if version, _ := s.(*session).in.amqp.Properties["version"].(string); strings.HasPrefix(version, "3.10.") {
			f.Ends(s)
			says(t, s.Err(), "timed out")
			f.Holds("in", IDs(0, 1))
			return
		}
		f.Quiet(s)
		f.Commit(s, Forward("out", d...))
	})

	t.Run("TLS with a client certificate, after a dead address", func(t *testing.T) {
		f := NewFixture(t, open(t, "amqp://"+testserver.Addr(testserver.FreePort()), server.TLSURL))
		f.Fill("in", 100, 100<<10)
		f.Must(f.Broker.Health())
		f.Depth("in", 100)
		without, _, _ := strings.Cut(server.TLSURL, "?")
		says(t, open(t, without).Declare(t.Context(), Queues), "certificate")
		if open(t, without+"?cacertfile="+url.QueryEscape(server.Certificates.CAFile)).Declare(t.Context(), Queues) == nil {
			t.Error("connected without a client certificate")
		}
	})

	t.Run("a message over the broker's limit is the one refused", func(t *testing.T) {
		f := NewFixture(t, open(t, server.VHost(t)))
		s := f.Consume("in", broker.ConsumeOptions{})
		small, large := broker.Work{Outputs: Numbered("out", 0, 5, 1)}, broker.Work{Outputs: Numbered("out", 5, 6, 2<<20)}
		r := f.Result(s.Commit([]broker.Work{small, large, small}))
		if says(t, f.Refusal(r.Err), "larger than"); r.Settled != 1 {
			t.Fatalf("settled %d", r.Settled)
		}
		s.Resume()
		f.Commit(s, []broker.Work{{Outputs: Numbered("out", 5, 6, 1)}})
		f.Holds("out", IDs(0, 6))
	})

	t.Run("a memory alarm holds commits, shows in Health, and lets Close return", func(t *testing.T) {
		url := server.VHost(t)
		b := open(t, url)
		b.confirmTimeout = 3 * time.Second
		f, leaving := NewFixture(t, b), NewFixture(t, open(t, url))
		s := f.Consume("in", broker.ConsumeOptions{})
		server.MemoryAlarm(t, true)
		result := s.Commit([]broker.Work{{Outputs: Numbered("out", 0, 3, 1)}})
		abandoned := leaving.Consume("in", broker.ConsumeOptions{}).Commit([]broker.Work{{Outputs: Numbered("errors", 0, 99, 500_000)}})
		f.Eventually("blocked", func() bool { return b.Health() != nil })
		says(t, b.Health(), "blocked publishing: low on memory")
		ctx, cancel := context.WithTimeout(t.Context(), b.confirmTimeout+time.Second)
		defer cancel()
		if err := b.Publish(ctx, Numbered("errors", 0, 1, 1)...); !errors.Is(err, context.DeadlineExceeded) || len(result) > 0 {
			t.Fatalf("got %v, and %d results", err, len(result))
		}
		f.Depth("out", 0)
		promptly(t, leaving.Broker.Close)
		if r := f.Result(abandoned); r.Settled != 0 || r.Err == nil {
			t.Errorf("got %+v", r)
		}
		server.MemoryAlarm(t, false)
		f.Must(f.Result(result).Err)
		f.Eventually("healthy", func() bool { return b.Health() == nil })
		f.Holds("out", IDs(0, 3))
	})

	t.Run("a killed broker loses nothing, and calls succeed again", func(t *testing.T) {
		f := NewFixture(t, open(t, server.VHost(t)))
		f.Fill("in", 10, 1)
		s := f.Consume("in", broker.ConsumeOptions{})
		d := f.Receive(s, 10)
		server.SaveQueues(t)
		server.Kill()
		f.Ends(s)
		if r := f.Result(s.Commit(Forward("out", d...))); r.Settled != 0 || r.Err == nil || s.Err() == nil {
			t.Fatalf("got %+v and %v", r, s.Err())
		}
		f.Eventually("unhealthy", func() bool { return f.Broker.Declare(t.Context(), Queues) != nil && f.Broker.Health() != nil })
		server.Start(t)
		f.Eventually("declared", func() bool { return f.Broker.Declare(t.Context(), Queues) == nil })
		f.Must(f.Broker.Health())
		f.Same(IDsOf(f.Receive(f.Consume("in", broker.ConsumeOptions{}), 10)), IDs(0, 10))
	})
}

func TestAClusterOutlivesItsLeader(t *testing.T) {
	nodes := testserver.RabbitMQCluster(t)
	f := NewFixture(t, open(t, nodes[0].URL, nodes[1].URL, nodes[2].URL))
	f.Fill("in", 100, 1)
	s := f.Consume("in", broker.ConsumeOptions{})
	f.Receive(s, 100)
	nodes[0].Kill()
	f.Ends(s)
	f.Eventually("a new leader", func() bool {
		var err error
		s, err = f.Broker.Consume(t.Context(), "in", broker.ConsumeOptions{})
		return err == nil
	})
	f.Relay(s, "out", 100)
	f.Holds("out", IDs(0, 100))
}
