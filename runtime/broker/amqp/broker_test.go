//go:build servers

package amqp

import (
	"testing"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/brokertest"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func open(t testing.TB, urls ...string) *Broker {
	t.Helper()
	b, err := Open(Options{URLs: urls})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func fresh(t testing.TB) broker.Broker { return open(t, testserver.SharedRabbitMQ(t).VHost(t)) }

func TestConformance(t *testing.T) { brokertest.Run(t, fresh) }

func BenchmarkRelay(b *testing.B) { brokertest.MeasureRelay(b, fresh) }
