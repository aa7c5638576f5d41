package amqp

import (
	"strings"
	"testing"
)

func TestBadURLsAreExplainedWithoutTheirPassword(t *testing.T) {
	for url, words := range map[string]string{
		"amqp://weir:s3cret/x@host":                           "percent-encoded",
		"amqp://weir:12/s3cret@host":                          "percent-encoded",
		"amqp://weir:12?s3cret@host":                          "percent-encoded",
		"amqp://weir:12#s3cret@host":                          "percent-encoded",
		"amqp://weir:s3cret%zz@host":                          "percent-encoded",
		"weir:s3cret@host":                                    "write it as amqp://",
		"http://weir:s3cret@host":                             "must start with amqp://",
		"amqp://weir:s3cret@host?heartbeat=soon":              "whole numbers",
		"amqp://weir:s3cret@host?cacert=a":                    "unknown parameter",
		"amqp://weir:s3cret@host?auth_mechanism=x":            "plain or external",
		"amqp://weir:s3cret@host?cacertfile=a":                "must start with amqps://",
		"amqps://weir:s3cret@host?cacertfile=absent.pem":      "cacertfile: open absent.pem",
		"amqps://weir:s3cret@host?cacertfile=address_test.go": "holds no PEM certificate",
		"amqps://weir:s3cret@host?certfile=a":                 "together",
	} {
		_, err := Open(Options{URLs: []string{"amqp://first", url}})
		if err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), "URL 2") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", url, err, words)
		}
	}
}
