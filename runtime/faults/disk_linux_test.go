//go:build servers

package faults

import (
	"testing"

	"golang.org/x/sys/unix"
)

// stopWrites is a full disk that needs no privilege: weir may write only to the
// start of a file, which leaves it room for its log.
func stopWrites(unready string) fault {
	return fault{name: "a disk that takes no more", unready: unready, clean: true, strike: func(r *rig) func() {
		var old unix.Rlimit
		must(r.t, unix.Prlimit(r.weir.PID(), unix.RLIMIT_FSIZE, nil, &old))
		must(r.t, unix.Prlimit(r.weir.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 16 << 10, Max: old.Max}, nil))
		r.send(keys)
		return func() { must(r.t, unix.Prlimit(r.weir.PID(), unix.RLIMIT_FSIZE, &old, nil)) }
	}}
}

func TestADiskThatTakesNoMore(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ site, unready string }{
		"under the broker": {relaying, "broker"},
		// Whichever writes first holds up the flow, and the other may never find out.
		"under the broker and the store": {remembering, "broker|store"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := running(t, setup{site: c.site})
			r.suffer(stopWrites(c.unready), stopWrites(c.unready))
			r.expectOrder()
			r.expectNoErrors()
		})
	}
}
