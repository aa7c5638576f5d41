package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format/json"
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
	Queue string `json:"queue,omitempty"`
	ID    string `json:"id"`
	contentJSON
}

// contentJSON is all of a message but its id.
type contentJSON struct {
	CorrelationID   string    `json:"correlation_id,omitempty"`
	ReplyTo         string    `json:"reply_to,omitempty"`
	ContentType     string    `json:"content_type,omitempty"`
	ContentEncoding string    `json:"content_encoding,omitempty"`
	Type            string    `json:"type,omitempty"`
	AppID           string    `json:"app_id,omitempty"`
	Priority        uint8     `json:"priority,omitempty"`
	Timestamp       time.Time `json:"timestamp,omitzero"`
	Headers         valueJSON `json:"headers"`
	bodyJSON
}

func jsonOfMessage(queue string, m *broker.Message) messageJSON {
	return messageJSON{queue, m.ID, jsonOfContent(m)}
}

func jsonOfContent(m *broker.Message) contentJSON {
	return contentJSON{
		m.CorrelationID, m.ReplyTo, m.ContentType, m.ContentEncoding, m.Type, m.AppID, m.Priority, m.Timestamp.UTC(),
		valueJSON{executor.HeadersValue(m.Headers)}, jsonOfBody(m.Body),
	}
}

// valueJSON keeps the order of fields and the digits of numbers.
type valueJSON struct{ value.Value }

func (v valueJSON) MarshalJSON() ([]byte, error) { return json.Format{}.Append(nil, v.Value) }

// printExactly writes bytes as they are, but to a terminal without what could command it.
func (a *app) printExactly(data []byte) error {
	if isTerminal(a.stdout) {
		data = []byte(diag.Printable(string(data)))
	}
	_, err := a.stdout.Write(data)
	return err
}

// printBody is printExactly, ending in a line end.
func (a *app) printBody(data []byte) error {
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(slices.Clip(data), '\n')
	}
	return a.printExactly(data)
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
