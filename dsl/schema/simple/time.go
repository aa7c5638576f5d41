package simple

import (
	"strconv"
	"strings"
	"time"
)

// timeLayouts spell each calendar type, a letter a field. A zone may follow any.
var timeLayouts = map[string]string{
	"dateTime":   "Y-M-DTh:m:s",
	"date":       "Y-M-D",
	"time":       "h:m:s",
	"gYearMonth": "Y-M",
	"gYear":      "Y",
	"gMonthDay":  "--M-D",
	"gMonth":     "--M",
	"gDay":       "---D",
}

const (
	maxYearDigits = 9
	maxOffset     = 14 * time.Hour
	leapYear      = 2000 // stands in where a type has no year, so that --02-29 exists
)

func readTime(layout string) func(string) (datum, error) {
	return func(text string) (datum, error) {
		s := timeScanner{rest: text}
		year, month, day, hour, minute, second, nanos := leapYear, 1, 1, 0, 0, 0, 0
		for _, field := range layout {
			switch field {
			case 'Y':
				year = s.year()
			case 'M':
				month = s.pair(1, 12)
			case 'D':
				day = s.pair(1, time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day())
			case 'h':
				hour = s.pair(0, 24)
			case 'm':
				minute = s.pair(0, 59)
			case 's':
				second, nanos = s.pair(0, 59), s.nanos()
			default:
				s.require(s.skip(byte(field)))
			}
		}
		s.require(hour < 24 || minute+second+nanos == 0)
		instant := time.Date(year, time.Month(month), day, hour, minute, second, nanos, time.UTC).Add(-s.offset())
		return datum{text: text, key: instant.Format(time.RFC3339Nano), instant: instant}, formIf(!s.failed && s.rest == "")
	}
}

func compareTimes(a, b datum) (int, bool) { return a.instant.Compare(b.instant), true }

type timeScanner struct {
	rest   string
	failed bool
}

func (s *timeScanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *timeScanner) skip(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *timeScanner) digits() string {
	after := strings.TrimLeft(s.rest, "0123456789")
	digits := s.rest[:len(s.rest)-len(after)]
	s.rest = after
	return digits
}

func (s *timeScanner) pair(least, most int) int {
	digits := s.digits()
	n, _ := strconv.Atoi(digits)
	s.require(len(digits) == 2 && least <= n && n <= most)
	return n
}

func (s *timeScanner) year() int {
	negative := s.skip('-')
	digits := s.digits()
	year, _ := strconv.Atoi(digits)
	s.require(year != 0 && len(digits) >= 4 && len(digits) <= maxYearDigits && (len(digits) == 4 || digits[0] != '0'))
	if negative {
		return -year
	}
	return year
}

func (s *timeScanner) nanos() int {
	if !s.skip('.') {
		return 0
	}
	digits := s.digits()
	s.require(digits != "")
	nanos, _ := strconv.Atoi((digits + "000000000")[:9])
	return nanos
}

// offset reads the zone. A time with none is ordered as if it were UTC.
func (s *timeScanner) offset() time.Duration {
	if s.rest == "" || s.skip('Z') {
		return 0
	}
	west := s.skip('-')
	s.require(west || s.skip('+'))
	offset := time.Duration(s.pair(0, 14)) * time.Hour
	s.require(s.skip(':'))
	offset += time.Duration(s.pair(0, 59)) * time.Minute
	s.require(offset <= maxOffset)
	if west {
		return -offset
	}
	return offset
}
