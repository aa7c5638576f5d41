package notify

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/store/storetest"
)

const server = `
connection "smtp" "mail" { host = "127.0.0.1" }
`

func TestMistakesInTheBlock(t *testing.T) {
	for _, c := range []struct{ attribute, want string }{
		{`to = ["a@x.example, b@x.example"]`, `main.hcl:2,6-34: Invalid value; For to: "a@x.example, b@x.example" is not one mail address`},
		{`classes = ["buisness"]`, `main.hcl:2,11-23: Invalid value; For classes:`},
		{`count = 0`, `main.hcl:2,9-10: Invalid value; For count: it must be at least 1`},
		{`spacing = "0s"`, `For spacing: it must be at least 1s`},
		{`purge_after = "P10Y"`, `"P10Y" is neither "never" nor a length of time`},
		{`console_url = "https://me:secret@weir.example"`, `main.hcl:2,15-47: Invalid URL`},
		{`connection = connection.mail`, `No recipient`},
		{`admin_connection = connection.mail`, `No sender; Set from, here or on the connection mail.`},
		{`subject = "${digest.cuont} errors"`, `Template may fail; On a sample digest: digest.cuont`},
		{`subject = body.id`, `main.hcl:2,11-15`},
	} {
		t.Run(c.attribute, func(t *testing.T) {
			_, diags := load(t, t.TempDir(), ops(c.attribute)+server)
			var all string
			for _, d := range diags {
				all += d.Error() + "\n"
			}
			has(t, all, c.want)
		})
	}
}

func TestAWrongChangeChangesNothing(t *testing.T) {
	s := newSite(t, storetest.Database{DataDir: t.TempDir()},
		ops(`connection = connection.mail`, `from = "w@x.example"`, `to = ["a@x.example"]`)+server+`notification "more" { flows = [flow.bills] }`)
	orders := Scope{Flow: "Orders"}
	for _, c := range []struct {
		scope            Scope
		name, text, want string
	}{
		{orders, "cuont", "1", `there is no setting "cuont". Did you mean "count"?`},
		{orders, "interval", "5", `for interval: "5" is not a length of time`},
		{orders, "content", "SINGLE", `one of generic, single, multiple`},
		{orders, "cc", "a@x.example\nBcc: b@x.example", `is not one mail address`},
		{orders, "to", "", `nobody to tell of errors in Orders`},
		{Scope{Flow: "Ordres"}, "count", "1", `Did you mean "Orders"?`},
		{Scope{}, "count", "1", `say which notification to change: ops, more`},
		{Scope{Notification: "more", Flow: "Orders"}, "count", "1", `no such notification covers that flow`},
	} {
		has(t, fmt.Sprint(s.Set(t.Context(), c.scope, map[string]string{"halt": "true", c.name: c.text}, nil, "ada")), c.want)
	}
	stored, err := s.store.WatchOverrides(t.Context())
	must(t, err)
	same(t, len(stored), 0)
}

func TestEverySettingCanBeSet(t *testing.T) {
	var names []string
	for _, f := range block.Fields(reflect.TypeFor[Settings]()) {
		names = append(names, f.Name)
	}
	same(t, SettingNames(), names)
}

// FuzzSetting checks that what list shows is what set takes.
func FuzzSetting(f *testing.F) {
	for i := range settings {
		for _, text := range []string{"", "10", "90m", "2h", "7d", "true", "business,technical", `"Doe, Jo" <jo@x.example>,b@x.example`} {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, i uint8, text string) {
		s := settings[int(i)%len(settings)]
		var first, second Settings
		if first.change(s.name, text) != nil {
			return
		}
		must(t, second.change(s.name, s.show(&first)))
		same(t, second, first)
	})
}
