// Package view says how messages and errors look in JSON, for commands and archives alike.
package view

import (
	"bytes"
	"encoding/json"
	"time"
	"unicode/utf8"

	weirjson "github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

// Body is a body in JSON: as text if it is UTF-8, and else in base 64.
type Body struct {
	Text   *string `json:"body,omitempty"`
	Base64 []byte  `json:"body_base64,omitempty"`
}

// OfBody shows a body.
func OfBody(data []byte) Body {
	if utf8.Valid(data) {
		return Body{Text: new(string(data))}
	}
	return Body{Base64: data}
}

// Message is a message, wherever JSON shows one.
type Message struct {
	Queue string `json:"queue,omitempty"`
	ID    string `json:"id"`
	Content
}

// Content is all of a message but its id.
type Content struct {
	CorrelationID   string    `json:"correlation_id,omitempty"`
	ReplyTo         string    `json:"reply_to,omitempty"`
	ContentType     string    `json:"content_type,omitempty"`
	ContentEncoding string    `json:"content_encoding,omitempty"`
	Type            string    `json:"type,omitempty"`
	AppID           string    `json:"app_id,omitempty"`
	Priority        uint8     `json:"priority,omitempty"`
	Timestamp       time.Time `json:"timestamp,omitzero"`
	Headers         Value     `json:"headers"`
	Body
}

// OfMessage shows a message. queue may be "".
func OfMessage(queue string, m *broker.Message) Message {
	return Message{queue, m.ID, ofContent(m)}
}

func ofContent(m *broker.Message) Content {
	return Content{
		m.CorrelationID, m.ReplyTo, m.ContentType, m.ContentEncoding, m.Type, m.AppID, m.Priority, m.Timestamp.UTC(),
		Value{executor.HeadersValue(m.Headers)}, OfBody(m.Body),
	}
}

// Value keeps the order of fields and the digits of numbers.
type Value struct{ value.Value }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return weirjson.Format{}.Append(nil, v.Value) }

// Line is v as one line of JSON.
func Line(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return line.Bytes(), err
}
