//go:build servers

package storetest

import (
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

func init() {
	kinds["postgres"] = func(t testing.TB) Database { return Database{URL: testserver.SharedPostgres(t).Database(t)} }
}
