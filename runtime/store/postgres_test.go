//go:build servers

package store_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestStoreComesBackWithItsServer(t *testing.T) {
	server := testserver.Postgres(t)
	url := strings.Replace(server.URL, "@", ":hunter2@", 1)
	s := storetest.Database{URL: url}.Open(t)
	record(t, s, failure("a"))

	server.Stop()
	equal(t, s.Ping(ctx) != nil, true)
	_, err := store.Open(ctx, url, "")
	fails(t, err, server.Addr)
	equal(t, strings.Contains(err.Error(), "hunter2"), false)

	server.Start(t)
	record(t, s, failure("b"))
	equal(t, ids(s.Errors(ctx, store.ErrorFilter{}, 0)), "b a")
}
