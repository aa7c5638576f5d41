// Package cron says when a schedule fires, in a time zone and across its changes
// of clock.
//
// A schedule for every hour follows real time: it fires through a repeated hour
// and has nothing to make up for a skipped one. Any other names times of day: a
// time that comes twice fires the first time, and one that is skipped fires as the
// clock jumps.
package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	gocron "github.com/netresearch/go-cron"
)

const (
	everyHour = 1<<24 - 1
	// searchYears spans the longest gap between two of a date that falls on a given weekday.
	searchYears = 40
	// longestShift bounds how far a clock is ever put back.
	longestShift = 24 * time.Hour
)

var parser = gocron.MustNewParser(gocron.SecondOptional | gocron.Minute | gocron.Hour | gocron.Dom | gocron.Month |
	gocron.Dow | gocron.Descriptor | gocron.Extended | gocron.DowOrDom).WithMaxSearchYears(searchYears)

// Schedule is a cron expression in a zone.
type Schedule struct {
	// wall matches clock readings, held as times in UTC, where no hour is skipped or repeated.
	wall *gocron.SpecSchedule
	zone *time.Location
}

// Parse reads five fields (minute, hour, day, month, weekday), six with seconds
// first, or a name such as @daily. The zone is an IANA name; "" is UTC. As in Unix
// cron, when both day and weekday are restricted, either is enough.
func Parse(spec, zone string) (*Schedule, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return nil, fmt.Errorf("%q is not a time zone such as America/New_York or UTC", zone)
	}
	if strings.Contains(spec, "TZ=") {
		return nil, errors.New("the time zone is set apart from the cron expression")
	}
	parsed, err := parser.Parse(strings.TrimSpace(spec))
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron expression: %w", spec, err)
	}
	wall, ok := parsed.(*gocron.SpecSchedule)
	if !ok {
		return nil, fmt.Errorf(`%q names no times on the clock, which replicas need to agree; write one such as "*/5 * * * *"`, spec)
	}
	wall.Location = time.UTC
	if wall.Next(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes", spec)
	}
	return &Schedule{wall, location}, nil
}

// Next returns the first time after the given one at which the schedule fires,
// in the schedule's zone.
func (s *Schedule) Next(after time.Time) time.Time {
	timesOfDay := s.wall.Hour&everyHour != everyHour
	// Walk the spans in which the zone's offset is constant. Starting early finds
	// the readings that the clock has already shown once.
	var shown time.Time
	for at := after.Add(-longestShift).Truncate(time.Second).In(s.zone); ; {
		_, seconds := at.Zone()
		offset := time.Duration(seconds) * time.Second
		reading := func(t time.Time) time.Time { return t.UTC().Add(offset) }

		from := reading(latest(after, at.Add(-time.Second)))
		if timesOfDay && !shown.IsZero() && (at.After(after) || shown.After(from)) {
			from = shown
		}
		match := s.wall.Next(from)
		if match.IsZero() {
			return match
		}
		next := latest(match.Add(-offset), at)
		end := spanEnd(at)
		if end.IsZero() || next.Before(end) {
			return next.In(s.zone)
		}
		shown = latest(shown, reading(end.Add(-time.Second)))
		at = end
	}
}

// spanEnd is when the offset at t may next change, or zero for never.
func spanEnd(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		// Where a zone is given by a rule, ZoneBounds ends a leap year a day early.
		return end.Add(24 * time.Hour)
	}
	return end
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
