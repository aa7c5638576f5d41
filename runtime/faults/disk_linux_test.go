//go:build servers

package faults

import (
	"testing"

	"golang.org/x/sys/unix"
)

// stopWrites is a full disk that needs no privilege: weir may write only to the
// start of a file, which leaves it room for its log.
var stopWrites = fault{name: "a disk that takes no more", unready: "broker", clean: true, strike: func(r *rig) func() {
	var old unix.Rlimit
	must(r.t, unix.Prlimit(r.weir.PID(), unix.RLIMIT_FSIZE, nil, &old))
	must(r.t, unix.Prlimit(r.weir.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 16 << 10, Max: old.Max}, nil))
	r.send(keys)
	return func() { must(r.t, unix.Prlimit(r.weir.PID(), unix.RLIMIT_FSIZE, &old, nil)) }
}}

func TestADiskThatTakesNoMore(t *testing.T) {
	t.Parallel()
	r := running(t, setup{site: remembering})
	r.suffer(stopWrites, stopWrites)
	r.expectOrder()
	r.expectNoErrors()
}
