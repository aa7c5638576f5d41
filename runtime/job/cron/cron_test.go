package cron

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNext(t *testing.T) {
	const newYork, layout = "America/New_York", "2006-01-02T15:04"
	for _, c := range []struct{ spec, zone, times string }{ // in UTC: a start, then each firing
		{"30 1 * * *", newYork, "2026-11-01T00:00 2026-11-01T05:30 2026-11-02T06:30"},
		{"30 1 * * *", newYork, "2026-11-01T06:10 2026-11-02T06:30"},
		{"30 2 * * *", newYork, "2026-03-08T00:00 2026-03-08T07:00 2026-03-09T06:30"},
		{"0,30 2,3 * * *", newYork, "2026-03-08T00:00 2026-03-08T07:00 2026-03-08T07:30 2026-03-09T06:00"},
		{"*/15 * * * *", newYork, "2026-11-01T05:30 2026-11-01T05:45 2026-11-01T06:00 2026-11-01T06:15"},
		{"*/15 * * * *", newYork, "2026-03-08T06:30 2026-03-08T06:45 2026-03-08T07:00 2026-03-08T07:15"},
		{"@daily", "America/Santiago", "2026-09-05T12:00 2026-09-06T04:00 2026-09-07T03:00"},
		{"0 12 * * *", newYork, "2040-12-30T00:00 2040-12-30T17:00 2040-12-31T17:00 2041-01-01T17:00"},
		{"0 0 L * *", "", "2028-02-01T00:00 2028-02-29T00:00 2028-03-31T00:00"},
		{"0 0 29 2 *", newYork, "2028-03-01T00:00 2032-02-29T05:00"},
		{"0 0 2 * MON", "UTC", "2027-01-01T00:00 2027-01-02T00:00 2027-01-04T00:00"},
		{"0 */5 * * * *", "Asia/Kathmandu", "2027-01-01T00:01 2027-01-01T00:05"},
	} {
		s, err := Parse(c.spec, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		times := strings.Fields(c.times)
		at, _ := time.Parse(layout, times[0])
		for _, want := range times[1:] {
			if at = s.Next(at); at.UTC().Format(layout) != want {
				t.Errorf("%s in %s: got %s, want %s", c.spec, c.zone, at.UTC(), want)
			}
		}
	}
}

// Next agrees with someone who watches the clock, minute by minute, around a change.
func TestNextAgreesWithAClockWatcher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Havana", "Africa/Cairo"}).Draw(t, "zone")
		hour, minute := rapid.SampledFrom([]int{-1, 0, 1, 2, 3, 23}).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute")
		s, err := Parse(strings.Replace(fmt.Sprintf("%d %d * * *", minute, hour), "-1", "*", 1), zone)
		if err != nil {
			t.Fatal(err)
		}
		change := spanEnd(time.Date(2026, time.Month(rapid.IntRange(1, 240).Draw(t, "month")), 1, 0, 0, 0, 0, s.zone))
		after := change.Add(time.Duration(rapid.IntRange(-7200, 7200).Draw(t, "seconds")) * time.Second)

		reading := func(at time.Time) time.Time {
			_, offset := at.In(s.zone).Zone()
			return at.UTC().Add(time.Duration(offset) * time.Second)
		}
		at := change.Add(-3 * time.Hour).Truncate(time.Minute) // some zone files end a span at 03:14:07 in 2038
		for seen, fires := reading(at), false; !fires || !at.After(after); {
			at = at.Add(time.Minute)
			fires = hour < 0 && reading(at).Minute() == minute
			for seen.Before(reading(at)) {
				seen = seen.Add(time.Minute)
				fires = fires || seen.Hour() == hour && seen.Minute() == minute
			}
		}
		if got := s.Next(after); !got.Equal(at) {
			t.Fatalf("after %s: got %s, want %s", after, got, at)
		}
	})
}

func TestMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{"* * * *", "", "not a cron expression"},
		{"61 * * * *", "", "not a cron expression"},
		{"0 0 30 2 *", "", "never comes"},
		{"@every 5m", "", "names no times"},
		{"TZ=UTC 0 0 * * *", "", "set apart"},
		{"@daily", "Mars/Olympus", "not a time zone"},
		{"@daily", "Local", "not a time zone"},
	} {
		if _, err := Parse(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q in %q: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, spec := range []string{"*/15 * * * *", "0 30 2 L * ?", "@weekly", "0 0 * * FRI#3"} {
		f.Add(spec)
	}
	after := time.Date(2026, 11, 1, 5, 59, 59, 1, time.UTC)
	f.Fuzz(func(t *testing.T, spec string) {
		if s, err := Parse(spec, "America/New_York"); err == nil && !s.Next(after).After(after) {
			t.Fatalf("%q fires next at %s", spec, s.Next(after))
		}
	})
}
