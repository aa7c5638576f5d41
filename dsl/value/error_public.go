package value

import "log/slog"

// PublicCode is Code for those who may see no message data.
func (e *Error) PublicCode() string {
	if e.CodeIsData {
		return "computed"
	}
	return e.Code
}

// Public is the error for logs and traces. Most texts quote a message or a
// reply, so only one that is known not to is kept.
func (e *Error) Public() string {
	text := e.PublicCode()
	if e.At != "" {
		text = e.At + ": " + text
	}
	if e.QuotesNothing {
		text += ": " + e.Message
	}
	return text
}

// Attr is the Public error, for a line of the log.
func (e *Error) Attr() slog.Attr {
	fields := []slog.Attr{slog.String("class", string(e.Class)), slog.String("code", e.PublicCode())}
	if e.At != "" {
		fields = append(fields, slog.String("at", e.At))
	}
	if e.QuotesNothing {
		fields = append(fields, slog.String("text", e.Message))
	}
	return slog.GroupAttrs("error", fields...)
}
