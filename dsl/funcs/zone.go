package funcs

import (
	"strings"
	"time"
	_ "time/tzdata" // zones work on a machine that has no zone files

	"github.com/weirflow/weir/dsl/value"
)

// AmbiguousTime is the error for a local time that a change of the clocks
// repeated or skipped. try does not catch it, since which instant is meant is in doubt.
const AmbiguousTime = "ambiguous_time"

var loadZone = cached(func(name string) (*time.Location, error) {
	if offset, rest, ok := cutOffset(name); ok && rest == "" {
		return time.FixedZone("", offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" { // the machine's own zone would make replicas differ
		return nil, badArgument(`%s is not a time zone; use a name such as "America/Los_Angeles" or "UTC", or an offset such as "-08:00"`, value.Quote(name))
	}
	return zone, nil
})

// cutOffset reads Z, UTC, ±hh, ±hhmm or ±hh:mm from the start of text, as seconds east of UTC.
func cutOffset(text string) (seconds int, rest string, ok bool) {
	for _, utc := range [...]string{"Z", "UTC"} {
		if rest, ok = strings.CutPrefix(text, utc); ok {
			return 0, rest, true
		}
	}
	if text == "" || text[0] != '+' && text[0] != '-' {
		return 0, text, false
	}
	hours, rest, ok := cutDigits(text[1:], 2, 2)
	minutes, after, hasMinutes := cutDigits(strings.TrimPrefix(rest, ":"), 2, 2)
	if hasMinutes {
		rest = after
	}
	if seconds = hours*3600 + minutes*60; text[0] == '-' {
		seconds = -seconds
	}
	return seconds, rest, ok && hours < 24 && minutes < 60
}

// localTime is what a clock reading means in a zone. Where the clocks repeated or
// skipped it, the offsets before and after the change give two instants.
type localTime struct {
	earlier, later time.Time
	skipped        bool
}

// localize finds the instants at which a zone's clocks show what clock shows in UTC.
func localize(clock time.Time, zone *time.Location) localTime {
	at := func(near time.Time) (instant time.Time, shown bool) {
		_, offset := near.In(zone).Zone()
		instant = clock.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := instant.Zone()
		return instant, actual == offset
	}
	before, shownBefore := at(clock.Add(-24 * time.Hour))
	after, shownAfter := at(clock.Add(24 * time.Hour))
	switch {
	case shownBefore && shownAfter:
		return localTime{earlier: before, later: after}
	case shownBefore:
		return localTime{earlier: before, later: before}
	case shownAfter:
		return localTime{earlier: after, later: after}
	}
	return localTime{earlier: after, later: before, skipped: true}
}

// onItsDate is the instant for a reading whose date is what matters: the first of
// two, and past a skipped hour, unless that is on the next day.
func onItsDate(clock time.Time, zone *time.Location) time.Time {
	local := localize(clock, zone)
	if local.skipped && local.later.Day() == clock.Day() {
		return local.later
	}
	return local.earlier
}

// clockOf is what the clocks show at t, as a time in UTC.
func clockOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func dateOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
