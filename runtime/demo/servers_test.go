//go:build servers

package demo_test

import (
	"testing"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/runtime/demo"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestDefaultDemoOnRabbitMQAndPostgres(t *testing.T) {
	bundle, err := demo.Default(weir.Files)
	must(t, err)
	playShipped(t, bundle, host.Config{BrokerURL: testserver.RabbitMQ(t).URL, StoreURL: testserver.Postgres(t).URL})
}
