package funcs

import (
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/weirflow/weir/dsl/value"
)

const secondsPerDay = 24 * 60 * 60

var timeFuncs = []*Func{
	{
		Name: "now", Returns: Time, Impure: true,
		Help:     "The present time, in UTC.",
		Examples: []Example{{`typeof(now())`, `"time"`}},
		Call:     func(w World, _ []value.Value) (value.Value, error) { return value.Time{Time: w.Now().UTC()}, nil },
	},
	{
		Name: "formatdate", Params: []Param{parsed("layout", parseLayout), subject("time", Time)}, Returns: Text,
		Help: "The time, in its own zone, written by a layout: `YYYY` or `YY` year; `MMMM`, `MMM`, `MM` or `M` month; `DD` or `D` day; `EEEE` or `EEE` weekday; " +
			"`hh` or `h` hour from 0 to 23; `HH` or `H` hour from 1 to 12, with `AA` or `aa`; `mm` or `m` minute; `ss` or `s` second; `SSS`, one letter a digit, its fraction; " +
			"`ZZZZZ` -08:00, `ZZZZ` -0800, `ZZZ` UTC or -0800, `Z` Z or -08:00. Other letters but `T` go in single quotes.",
		Examples: []Example{
			{`formatdate("YYYY-MM-DD-hh.mm.ss", "2027-01-31T14:30:00-08:00")`, `"2027-01-31-14.30.00"`},
			{`formatdate("EEE D MMM 'at' H:mm aa", "2027-01-31T14:30:00Z")`, `"Sun 31 Jan at 2:30 pm"`},
		},
		Call: pure(func(a arguments) (value.Value, error) {
			l, err := parseLayout(a.text(0))
			if err != nil {
				return nil, err
			}
			return value.Text(l.format(a.time(1).Time)), nil
		}),
	},
	{
		Name: "parsetime", Returns: Time,
		Params: []Param{parsed("layout", readingLayout), subject("text", Text), optional(parsed("zone", loadZone)), optional(parsed("when_unclear", takesLater))},
		Help: "Text read by a layout of `formatdate`. `YY` is a year from 1969 to 2068. A time of day with no offset needs a zone; a date alone is the start of its day there, by default in UTC. " +
			"A local time that a change of the clocks repeated or skipped is the error `ambiguous_time`, unless when_unclear picks the `\"earlier\"` or the `\"later\"` instant.",
		Examples: []Example{
			{`tostring(parsetime("YYYY-MM-DD-hh.mm.ss", "2027-01-31-14.30.00", "America/Los_Angeles"))`, `"2027-01-31T14:30:00-08:00"`},
			{`tostring(parsetime("DD/MM/YYYY", "01/02/2027"))`, `"2027-02-01T00:00:00Z"`},
			{`tostring(parsetime("YYYY-MM-DD hh:mm", "2026-11-01 01:30", "America/New_York", "later"))`, `"2026-11-01T01:30:00-05:00"`},
		},
		Call: pure(parseTime),
		Check: func(known []value.Value) error {
			return checkParsed(known[0], readingLayout, func(l *layout) error { return l.checkZone(len(known) > 2) })
		},
	},
	{
		Name: "inzone", Params: []Param{subject("time", Time), parsed("zone", loadZone)}, Returns: Time,
		Help:     "The same instant in a zone: a name such as `Europe/Paris`, or a fixed offset such as `-08:00` for standard time all year.",
		Examples: []Example{{`tostring(inzone("2027-07-01T12:00:00Z", "America/Los_Angeles"))`, `"2027-07-01T05:00:00-07:00"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			zone, err := loadZone(a.text(1))
			if err != nil {
				return nil, err
			}
			return writableTime(a.time(0).In(zone))
		}),
	},
	{
		Name: "startofday", Params: []Param{subject("time", Time)}, Returns: Time,
		Help:     "The first instant of the time's day, in its own zone.",
		Examples: []Example{{`tostring(startofday("2027-01-31T14:30:00-08:00"))`, `"2027-01-31T00:00:00-08:00"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			return writableTime(onItsDate(dateOf(a.time(0).Time), a.time(0).Location()))
		}),
	},
	{
		Name: "timeadd", Params: []Param{subject("time", Time), parsed("duration", parseDuration)}, Returns: Time,
		Help:     "The time after a duration such as `1h30m` or `-15s` has elapsed. For calendar days, see `adddays`.",
		Examples: []Example{{`tostring(timeadd("2027-01-31T23:50:00Z", "15m"))`, `"2027-02-01T00:05:00Z"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			duration, err := parseDuration(a.text(1))
			if err != nil {
				return nil, err
			}
			return writableTime(a.time(0).Add(duration))
		}),
	},
	calendarStep("adddays", "days", func(clock time.Time, days int) time.Time { return clock.AddDate(0, 0, days) },
		"The same clock time, some days later in the time's own zone. Where the clocks repeat it that day, it is the first; where they skip it, it moves with them.",
		Example{`tostring(adddays(inzone("2026-03-07T17:00:00Z", "America/New_York"), 1))`, `"2026-03-08T12:00:00-04:00"`}),
	calendarStep("addmonths", "months", addMonths,
		"As `adddays`, for months. A day that the month lacks becomes its last.",
		Example{`tostring(addmonths("2027-01-31T00:00:00Z", 1))`, `"2027-02-28T00:00:00Z"`}),
	{
		Name: "timediff", Params: []Param{needed("end", Time), needed("start", Time)}, Returns: Number,
		Help:     "The first time minus the second, in seconds.",
		Examples: []Example{{`timediff("2027-01-31T14:30:00.5Z", "2027-01-31T15:00:00+01:00")`, `1800.5`}},
		Call: pure(func(a arguments) (value.Value, error) {
			end, start := a.time(0), a.time(1)
			part, err := value.Int(end.Nanosecond() - start.Nanosecond()).Div(value.Int(time.Second))
			if err != nil {
				return nil, err
			}
			return value.Int(end.Unix() - start.Unix()).Add(part)
		}),
	},
	{
		Name: "daydiff", Params: []Param{needed("end", Time), needed("start", Time)}, Returns: Number,
		Help:     "The first time's date minus the second's, in calendar days. Each is taken in its own zone.",
		Examples: []Example{{`daydiff("2027-03-01T00:10:00Z", "2027-01-31T23:50:00Z")`, `29`}},
		Call: pure(func(a arguments) (value.Value, error) {
			return value.Int((dateOf(a.time(0).Time).Unix() - dateOf(a.time(1).Time).Unix()) / secondsPerDay), nil
		}),
	},
	{
		Name: "timecmp", Params: []Param{needed("first", Time), needed("second", Time)}, Returns: Number,
		Help:     "-1, 0 or 1, as the first time is before, at or after the second.",
		Examples: []Example{{`timecmp("2027-01-31T14:00:00Z", "2027-01-31T15:00:00+01:00")`, `0`}},
		Call:     pure(func(a arguments) (value.Value, error) { return value.Int(a.time(0).Compare(a.time(1).Time)), nil }),
	},
	fromUnix("fromunix", "seconds", time.Second, Example{`tostring(fromunix(1801405800.25))`, `"2027-01-31T14:30:00.25Z"`}),
	fromUnix("fromunixms", "milliseconds", time.Millisecond, Example{`tostring(fromunixms(-1))`, `"1969-12-31T23:59:59.999Z"`}),
	toUnix("tounix", "seconds", time.Time.Unix, Example{`tounix("2027-01-31T14:30:00Z")`, `1801405800`}),
	toUnix("tounixms", "milliseconds", time.Time.UnixMilli, Example{`tounixms("2027-01-31T14:30:00.25Z")`, `1801405800250`}),
}

var takesLater = choice(map[string]bool{"earlier": false, "later": true})

// checkZone refuses to read a time of day whose zone would be a guess.
func (l *layout) checkZone(hasZone bool) error {
	if (l.has[hour] || l.has[hour12]) && !hasZone && !l.has[offset] {
		return badArgument(`the layout %s has no offset, so parsetime needs a zone, such as "UTC" or "America/Los_Angeles"`, value.Quote(l.source))
	}
	return nil
}

func parseTime(a arguments) (value.Value, error) {
	l, err := readingLayout(a.text(0))
	if err != nil {
		return nil, err
	}
	zone, err := loadZone(a.textOr(2, "UTC"))
	if err != nil {
		return nil, err
	}
	later, err := takesLater(a.textOr(3, "earlier"))
	if err != nil {
		return nil, err
	}
	hasZone, hasRule, hasHour := len(a) > 2, len(a) > 3, l.has[hour] || l.has[hour12]
	if err := l.checkZone(hasZone); err != nil {
		return nil, err
	}
	clock, seconds, err := l.read(a.text(1))
	switch {
	case err != nil:
		return nil, err
	case l.has[offset]:
		if !hasZone {
			zone = time.FixedZone("", seconds)
		}
		return writableTime(clock.Add(-time.Duration(seconds) * time.Second).In(zone))
	case !hasHour:
		return writableTime(onItsDate(clock, zone))
	}
	switch local := localize(clock, zone); {
	case later:
		return writableTime(local.later)
	case hasRule || local.earlier.Equal(local.later):
		return writableTime(local.earlier)
	default:
		change := "occurs twice in %s, as the clocks go back"
		if local.skipped {
			change = "does not occur in %s, as the clocks go forward"
		}
		return nil, value.Errorf(AmbiguousTime, "%s "+change+`; give parsetime "earlier" for %s, or "later" for %s`,
			value.Quote(a.text(1)), zone, local.earlier.Format(time.RFC3339), local.later.Format(time.RFC3339))
	}
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, badArgument(`%s is not a duration such as "1h30m" or "-15s"; for days, use adddays`, value.Quote(text))
	}
	return duration, nil
}

// writableTime refuses a time that RFC 3339 cannot write.
func writableTime(t time.Time) (value.Value, error) {
	if t.Year() < 0 || t.Year() > 9999 {
		return nil, outOfTime()
	}
	if _, seconds := t.Zone(); seconds%60 != 0 { // a local mean time, from before zones: its seconds would be dropped
		t = t.In(time.FixedZone("", seconds-seconds%60))
	}
	return value.Time{Time: t}, nil
}

func outOfTime() error { return value.Errorf(value.NotTime, "the time is outside the years 0 to 9999") }

func calendarStep(name, unit string, step func(clock time.Time, n int) time.Time, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("time", Time), needed(unit, Number)}, Returns: Time, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) {
			switch n, err := value.AsInt(a[1]); {
			case err != nil:
				return nil, err
			case n < math.MinInt32 || n > math.MaxInt32:
				return nil, outOfTime()
			case n == 0: // the second of a repeated hour stays the second
				return a[0], nil
			default:
				return writableTime(onItsDate(step(clockOf(a.time(0).Time), n), a.time(0).Location()))
			}
		}),
	}
}

func addMonths(clock time.Time, months int) time.Time {
	moved := clock.AddDate(0, months, 0)
	if moved.Day() != clock.Day() { // it ran over into the next month
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func fromUnix(name, unitName string, unit time.Duration, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject(unitName, Number)}, Returns: Time, Examples: examples,
		Help: "The time, in UTC, that many " + unitName + " after the start of 1970.",
		Call: pure(func(a arguments) (value.Value, error) {
			scaled, err := a.number(0).Mul(value.Int(unit))
			if err == nil {
				scaled, err = toScale(scaled, 0, apd.RoundFloor)
			}
			var nanoseconds apd.Decimal
			if err != nil || scaled.Decimal(&nanoseconds) != nil || nanoseconds.NumDigits() > 21 {
				return nil, outOfTime()
			}
			var whole, part apd.BigInt
			whole.QuoRem(&nanoseconds.Coeff, apd.NewBigInt(int64(time.Second)), &part)
			sign := int64(nanoseconds.Sign())
			return writableTime(time.Unix(sign*whole.Int64(), sign*part.Int64()).UTC())
		}),
	}
}

func toUnix(name, unitName string, count func(time.Time) int64, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("time", Time)}, Returns: Number, Examples: examples,
		Help: "The whole " + unitName + " since the start of 1970 in UTC.",
		Call: pure(func(a arguments) (value.Value, error) { return value.Int(count(a.time(0).Time)), nil }),
	}
}
