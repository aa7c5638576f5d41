package funcs

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/value"
)

func TestTimes(t *testing.T) {
	check(t,
		`parsetime("YYYY-MM-DD-hh.mm.ss", "2026-11-01-01.30.00", "America/New_York")`,
		`ambiguous_time: "2026-11-01-01.30.00" occurs twice in America/New_York, as the clocks go back; give parsetime "earlier" for 2026-11-01T01:30:00-04:00, or "later" for 2026-11-01T01:30:00-05:00`,
		`parsetime("YYYYMMDDhhmm", "202603080230", "America/New_York")`, `ambiguous_time: "202603080230" does not occur in America/New_York`,
		`parsetime("YYYYMMDDhhmm", "202603080230", "America/New_York", "later")`, `"2026-03-08T03:30:00-04:00"`,
		`parsetime("YYYYMMDDhhmm", "202603080230", "America/New_York", "earlier")`, `"2026-03-08T01:30:00-05:00"`,
		`parsetime("YYYYMMDDhhmm", "202603080230", "-05:00")`, `"2026-03-08T02:30:00-05:00"`,
		`parsetime("YYYY-MM-DD", "2018-11-04", "America/Sao_Paulo")`, `"2018-11-04T01:00:00-02:00"`,
		`parsetime("YYYY-MM-DD hh:mm", "2027-01-31 14:30")`, `bad_argument: the layout "YYYY-MM-DD hh:mm" has no offset, so parsetime needs a zone`,
		`parsetime("DD-MMM-YY HH:mm AA ZZZZ", "05-JAN-68 12:05 am +0530")`, `"2068-01-05T00:05:00+05:30"`,
		`parsetime("M/D/YY", " 1/2/69 ")`, `"1969-01-02T00:00:00Z"`,
		`parsetime("YYYY-MM-DD", "2027-02-29")`, `not_time: "2027-02-29", read as "YYYY-MM-DD", is a date or time that does not exist`,
		`parsetime("MM/DD/YYYY", "31/01/2027")`, `not_time: `,
		`parsetime("YYYYMMDDhhmmss", "20270131235960", "UTC")`, `not_time: `,
		`parsetime("EEE YYYYMMDD", "Mon 20270131")`, `not_time: `,
		`parsetime("YYYY-MM-DD", "2027-01-31T14:30")`, `not_time: "2027-01-31T14:30" does not fit the layout`,
		`parsetime("hh:mm", "14:30", "UTC")`, `bad_argument: the layout "hh:mm" has no year`,
		`formatdate("'o''clock' h ZZZ ss.SSS", "2027-01-31T04:30:00.0129Z")`, `"o'clock 4 UTC 00.012"`,
		`formatdate("YYYY", "2027-01-31")`, `not_time: `,
		`inzone("2027-01-31T14:30:00Z", "Local")`, `bad_argument: "Local" is not a time zone`,
		`inzone("1800-01-01T12:00:00Z", "America/New_York")`, `"1800-01-01T07:04:00-04:56"`,
		`addmonths("2028-03-31T01:00:00+01:00", -1)`, `"2028-02-29T01:00:00+01:00"`,
		`adddays("9999-12-31T00:00:00Z", 1)`, `not_time: `,
		`timeadd("2027-01-31T14:30:00Z", "1d")`, `bad_argument: "1d" is not a duration`,
		`timediff("9999-01-01T00:00:00Z", "1970-01-01T00:00:00.25Z")`, `253370764799.75`,
		`fromunix(1801405800000)`, `not_time: the time is outside the years 0 to 9999`,
	)
}

func TestLayoutsFromOtherLanguagesAreRefusedAtLoad(t *testing.T) {
	for _, layout := range []string{"YYYY-MM-DD-HH.MM.SS", "YYYY-MM-DD HH:mm", "yyyy-MM-dd", "YYYY-mm-DD", "hh:MM:ss", "hh:mm:SS", "hh:mm AA", "YYYY 'at", "2006-01-02", "%Y-%m-%d"} {
		if byName["formatdate"].Params[0].Check(value.Text(layout)) == nil {
			t.Errorf("%s was accepted", layout)
		}
	}
}

func TestALocalTimeIsReadBackOrSaidToBeAmbiguous(t *testing.T) {
	const layout = value.Text("YYYY-MM-DD-hh.mm.ss")
	zones := rapid.SampledFrom([]value.Text{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Havana", "Pacific/Apia", "America/Nuuk"})
	rapid.Check(t, func(t *rapid.T) {
		zone := zones.Draw(t, "zone")
		location, _ := loadZone(string(zone))
		change, _ := time.Unix(rapid.Int64Range(1e9, 2e9).Draw(t, "near"), 0).In(location).ZoneBounds()
		instant := value.Time{Time: change.Add(time.Duration(rapid.IntRange(-130, 130).Draw(t, "minutes")) * time.Minute)}
		text, _ := call("formatdate", layout, instant)
		want := outcome("tostring", instant)
		earlier, later := outcome("parsetime", layout, text, zone, value.Text("earlier")), outcome("parsetime", layout, text, zone, value.Text("later"))
		_, err := call("parsetime", layout, text, zone)
		if want != earlier && want != later || (err == nil) != (earlier == later) {
			t.Fatalf("%s is read as %s or %s, %v", want, earlier, later, err)
		}
		days := value.Int(rapid.IntRange(-400, 400).Draw(t, "days"))
		if moved, _ := call("adddays", instant, days); zone != "Pacific/Apia" && outcome("daydiff", moved, instant) != string(days) { // Apia skipped a whole day
			t.Fatalf("%s days from %s is %v", days, want, moved)
		}
	})
}
