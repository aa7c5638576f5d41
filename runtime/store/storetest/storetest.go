// Package storetest runs a test on each kind of store: on SQLite always, and on
// PostgreSQL too under the build tag "servers".
package storetest

import (
	"maps"
	"slices"
	"testing"

	"github.com/weirflow/weir/runtime/store"
)

// Database is an empty database, as the arguments of store.Open.
type Database struct{ URL, DataDir string }

var kinds = map[string]func(testing.TB) Database{
	"sqlite": func(t testing.TB) Database { return Database{DataDir: t.TempDir()} },
}

// Open opens the database until the test ends. Each call is like another replica.
func (d Database) Open(t testing.TB) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), d.URL, d.DataDir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// T is a *testing.T or a *testing.B.
type T[Self any] interface {
	testing.TB
	Run(name string, f func(Self)) bool
}

// Each runs test as a subtest on a new store of each kind.
func Each[TB T[TB]](t TB, test func(TB, *store.Store)) {
	EachDatabase(t, func(t TB, d Database) { test(t, d.Open(t)) })
}

// EachDatabase is Each for a test that opens the store itself, or more than once.
func EachDatabase[TB T[TB]](t TB, test func(TB, Database)) {
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		t.Run(kind, func(t TB) { test(t, kinds[kind](t)) })
	}
}
