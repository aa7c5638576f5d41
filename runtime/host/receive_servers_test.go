//go:build servers

package host_test

import (
	"testing"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestReplicasTakeRequestsThatRememberOneAtATime(t *testing.T) {
	config := host.Config{StoreURL: testserver.Postgres(t).Database(t)}
	countTogether(startGateway(t, config, countingFlow), startGateway(t, config, countingFlow))
}
