package view

import (
	"errors"
	"os"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/store"
)

// Error is a recorded error, without its message.
type Error struct {
	ID         string            `json:"id"`
	Status     store.Status      `json:"status"`
	Time       time.Time         `json:"time"`
	Flow       string            `json:"flow"`
	FlowName   string            `json:"flow_name"`
	Queue      string            `json:"queue"`
	ErrorQueue string            `json:"error_queue"`
	BusinessID string            `json:"business_id"`
	Class      value.Class       `json:"class"`
	Code       string            `json:"code"`
	Message    string            `json:"message"`
	At         string            `json:"at"`
	Details    map[string]string `json:"details,omitempty"`
	OrderKey   string            `json:"order_key,omitempty"`
	RetryOf    string            `json:"retry_of,omitempty"`
	ChangedBy  string            `json:"changed_by,omitempty"`
	Size       int               `json:"size"`
}

// OfError shows an error from a list.
func OfError(e *store.Error) Error {
	return Error{
		e.ID, e.Status, e.Time.UTC(), e.Flow, e.FlowName, e.Queue, e.ErrorQueue, e.BusinessID,
		e.Class, e.Code, e.Text, e.At, e.Details, e.OrderKey, e.RetryOf, e.ChangedBy, e.Size,
	}
}

// FullError is an error with its message.
type FullError struct {
	Error
	MessageID string `json:"message_id"`
	Content
	Edited *Body `json:"edited,omitempty"`
}

// OfErrorInFull shows an error whose message is loaded.
func OfErrorInFull(e *store.Error) FullError {
	full := FullError{Error: OfError(e), MessageID: e.Message.ID, Content: ofContent(&e.Message)}
	if e.Edited != nil {
		full.Edited = new(OfBody(e.Edited))
	}
	return full
}

// AppendErrors returns once the errors are on the disk.
func AppendErrors(name string, batch []store.Error) error {
	var lines []byte
	for i := range batch {
		line, err := Line(OfErrorInFull(&batch[i]))
		if err != nil {
			return err
		}
		lines = append(lines, line...)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}
