//go:build servers

package main

import (
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestOperatingOnRabbitMQAndPostgreSQL(t *testing.T) {
	runScripts(t, "testdata/operate", "WEIR_BROKER="+testserver.RabbitMQ(t).URL, "WEIR_STORE="+testserver.Postgres(t).Database(t))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
