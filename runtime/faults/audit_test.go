package faults

import (
	"fmt"
	"testing"
)

func TestTheAuditTellsEachFaultApart(t *testing.T) {
	for name, c := range map[string]struct {
		keys     int
		arrivals []int
		want     Tally
	}{
		"all is well":             {1, []int{0, 1, 2, 3}, Tally{}},
		"a gap":                   {1, []int{0, 1, 3}, Tally{Lost: 1}},
		"a repeat of the last":    {1, []int{0, 1, 2, 1, 2, 3}, Tally{Duplicated: 2}},
		"a swap":                  {1, []int{0, 2, 1, 3}, Tally{OutOfOrder: 1}},
		"a swap between keys":     {2, []int{1, 0, 3, 2}, Tally{}},
		"an old one comes again":  {2, []int{0, 1, 2, 3, 0}, Tally{Duplicated: 1, Stale: 1}},
		"ones that nobody sent":   {1, []int{0, -1, 1, 2, 3, 4}, Tally{Wrong: 2}},
		"a repeat hides no gap":   {1, []int{0, 1, 1, 3}, Tally{Lost: 1, Duplicated: 1}},
		"nothing arrives at all":  {1, nil, Tally{Lost: 4}},
		"the oldest arrives last": {1, []int{1, 2, 3, 0}, Tally{OutOfOrder: 1, Stale: 1}},
	} {
		a := Audit{Keys: c.keys}
		c.want.Sent = 4
		a.Send(4)
		for _, n := range c.arrivals {
			a.Arrive(n, fmt.Sprint("id", n))
		}
		if got := a.Tally(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestARepeatUnderAnotherIDIsWrong(t *testing.T) {
	a := Audit{Keys: 1}
	a.Send(1)
	a.Arrive(0, "a")
	a.Arrive(0, "b")
	if got := a.Tally(); got != (Tally{Sent: 1, Wrong: 1}) {
		t.Error(got)
	}
}
