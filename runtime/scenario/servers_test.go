//go:build servers

package scenario

import (
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

func init() {
	platforms["servers"] = func(t testing.TB) (string, string) {
		return testserver.SharedRabbitMQ(t).VHost(t), testserver.SharedPostgres(t).Database(t)
	}
}
