package redact

import "testing"

func TestSourceLine(t *testing.T) {
	for line, want := range map[string]string{
		`url = "postgres://weir:s3@cret@db/billing"`:  `url = "postgres://weir:*******@db/billing"`,
		`url = "https://host/?a=1&api_key=abc&b=2"`:   `url = "https://host/?a=1&api_key=***&b=2"`,
		`basic { password = "a\"b" }`:                 `basic { password = "****" }`,
		`headers = { "X-Api-Key" = "abc" }`:           `headers = { "X-Api-Key" = "***" }`,
		`bearer { token = var.tokn }`:                 `bearer { token = var.tokn }`,
		`url = "amqp://weir:${var.pasword}@mq"`:       `url = "amqp://weir:${var.pasword}@mq"`,
		`url = "postgres://weir:pa$$@db?password=$1"`: `url = "postgres://weir:****@db?password=**"`,
		`password = "$ecret"`:                         `password = "******"`,
		`password = "${var.pasword}"`:                 `password = "${var.pasword}"`,
		`key = "country"`:                             `key = "country"`,
	} {
		if got := SourceLine(line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
