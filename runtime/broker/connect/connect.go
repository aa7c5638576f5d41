// Package connect opens the broker that a URL names.
package connect

import (
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/broker/amqp"
	"github.com/weirflow/weir/runtime/broker/sqlite"
)

// Open gives the embedded broker in dataDir if url is empty, and otherwise
// RabbitMQ at one or more amqp:// or amqps:// URLs with commas between them.
// queues are the site's, which one who only reads need not declare.
func Open(url, dataDir string, queues []broker.Queue, logger *slog.Logger) (broker.Broker, error) {
	if url == "" {
		return opened(sqlite.Open(filepath.Join(dataDir, "queues.db")))
	}
	return opened(amqp.Open(amqp.Options{URLs: split(url), Queues: queues, Logger: logger}))
}

// Survey is Open for one who only looks.
func Survey(url, dataDir string) (broker.Surveyor, error) {
	if url == "" {
		return sqlite.Survey(filepath.Join(dataDir, "queues.db"))
	}
	return amqp.Open(amqp.Options{URLs: split(url)})
}

// opened keeps a nil pointer from becoming a Broker that is not nil.
func opened(b broker.Broker, err error) (broker.Broker, error) {
	if err != nil {
		return nil, err
	}
	return b, nil
}

var nextURL = regexp.MustCompile(`,\s*\w+://`)

// split leaves alone a comma that is part of a password.
func split(list string) []string {
	var urls []string
	start := 0
	for _, match := range nextURL.FindAllStringIndex(list, -1) {
		urls = append(urls, strings.TrimSpace(list[start:match[0]]))
		start = match[0] + 1
	}
	return append(urls, strings.TrimSpace(list[start:]))
}
