package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/diag"
	weirjson "github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

// bodyJSON is a body in JSON: as text if it is UTF-8, and else in base 64.
type bodyJSON struct {
	Text   *string `json:"body,omitempty"`
	Base64 []byte  `json:"body_base64,omitempty"`
}

func jsonOfBody(data []byte) bodyJSON {
	if utf8.Valid(data) {
		return bodyJSON{Text: new(string(data))}
	}
	return bodyJSON{Base64: data}
}

// messageJSON is a message, wherever JSON shows one.
type messageJSON struct {
	Queue         string    `json:"queue,omitempty"`
	ID            string    `json:"id"`
	CorrelationID string    `json:"correlation_id,omitempty"`
	ReplyTo       string    `json:"reply_to,omitempty"`
	ContentType   string    `json:"content_type,omitempty"`
	Headers       valueJSON `json:"headers"`
	bodyJSON
}

func jsonOfMessage(queue string, m *broker.Message) messageJSON {
	return messageJSON{queue, m.ID, m.CorrelationID, m.ReplyTo, m.ContentType, valueJSON{executor.HeadersValue(m.Headers)}, jsonOfBody(m.Body)}
}

// valueJSON keeps the order of fields and the digits of numbers.
type valueJSON struct{ value.Value }

var _ json.Marshaler = valueJSON{}

func (v valueJSON) MarshalJSON() ([]byte, error) { return weirjson.Format{}.Append(nil, v.Value) }

// printBody writes a body and a line end: to a terminal, without what could command it.
func (a *app) printBody(data []byte) error {
	if isTerminal(a.stdout) {
		data = []byte(diag.Printable(string(data)))
	}
	if _, err := a.stdout.Write(data); err != nil || bytes.HasSuffix(data, []byte("\n")) {
		return err
	}
	_, err := fmt.Fprintln(a.stdout)
	return err
}

// readOperand reads a file, or standard input for "-".
func (a *app) readOperand(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(a.stdin)
	}
	return os.ReadFile(name) //nolint:gosec // the operator names the file
}

// pairs reads the NAME=VALUE texts given with a flag.
func pairs(flag string, texts []string) (*value.Object, error) {
	var fields value.Builder
	for _, text := range texts {
		name, v, paired := strings.Cut(text, "=")
		if !paired || name == "" {
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %q", flag, text)
		}
		fields.Set(name, value.Text(v))
	}
	return fields.Object(), nil
}
