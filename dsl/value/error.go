package value

import (
	"errors"
	"fmt"
	"time"
)

// Class says whose fault an error is, and so whether a retry can help.
type Class string

// The classes of error.
const (
	Business  Class = "business"  // the message's fault: never retried
	Technical Class = "technical" // the world's fault: the step is retried
)

// Codes of the errors that reading and writing data raise.
const (
	Unparsable   = "unparsable"
	Unwritable   = "unwritable"
	TooLarge     = "too_large"
	WrongRoot    = "wrong_root"
	WrongType    = "wrong_type"
	NotSingle    = "not_single"
	MissingValue = "missing_value"
	NotNumber    = "not_number"
	NotBool      = "not_bool"
	NotTime      = "not_time"
	DivideByZero = "divide_by_zero"
	BadArgument  = "bad_argument"
	DuplicateKey = "duplicate_key"
	NoRoute      = "no_route"
	DVMMiss      = "dvm_miss"
	DVMAmbiguous = "dvm_ambiguous"
	Invalid      = "invalid"
	// Internal marks a bug in weir, which is never the message's fault.
	Internal = "internal"
)

// Error is why a message could not be processed. Policies see it as `error`.
type Error struct {
	Class   Class
	Code    string
	Message string
	At      string  // file:line of the HCL that raised it
	Details *Object // what else this code tells; may be nil

	// RetryAfter is the least wait before a technical error is retried.
	RetryAfter time.Duration
	// Attempts counts the tries of the step that failed, once they are used up.
	Attempts int
	// Down names the connection, if the error shows that all of it is out of reach.
	Down string
	// CodeIsData is set if Code was computed from a message or a reply.
	CodeIsData bool
	// QuotesNothing is set if Message holds nothing of a body or a reply.
	QuotesNothing bool
}

// Errorf makes a business error.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Class: Business, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Technicalf makes a technical error.
func Technicalf(code, format string, args ...any) *Error {
	return &Error{Class: Technical, Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err. Anything else was not foreseen, so it is
// reported as a bug.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Technicalf(Internal, "a bug in weir: %v", err)
}

// Final keeps an error's step from being tried again, since part of its work is done or lost.
func Final(err error) *Error {
	failure := *AsError(err)
	failure.Attempts = max(failure.Attempts, 1)
	return &failure
}

func (e *Error) Error() string {
	if e.At == "" {
		return e.Code + ": " + e.Message
	}
	return e.At + ": " + e.Code + ": " + e.Message
}

// With returns a copy with one more detail.
func (e *Error) With(name string, v Value) *Error {
	detailed := *e
	detailed.Details = e.Details.With(name, v)
	return &detailed
}

// Locate returns the error with its place, unless it already has a nearer one.
func (e *Error) Locate(at string) *Error {
	if e.At != "" {
		return e
	}
	located := *e
	located.At = at
	return &located
}

// Catchable reports whether try and can catch the error: it says that a value
// is not there or not of a type, and hides no doubt about which value is right.
func (e *Error) Catchable() bool {
	switch e.Code {
	case WrongRoot, Unparsable, MissingValue, NotNumber, NotBool, NotTime, WrongType:
		return true
	}
	return false
}

// Object is the error as expressions see it.
func (e *Error) Object() *Object {
	var b Builder
	b.Set("class", Text(e.Class))
	b.Set("code", Text(e.Code))
	b.Set("message", Text(e.Message))
	b.Set("at", Text(e.At))
	for name, v := range e.Details.All() {
		if _, taken := b.Lookup(name); !taken {
			b.Set(name, v)
		}
	}
	return b.Object()
}

// AsClass reads the name of a class.
func AsClass(v Value) (Class, error) {
	text, err := AsText(v)
	if class := Class(text); err != nil || class == Business || class == Technical {
		return class, err
	}
	return "", Errorf(BadArgument, "%s is neither business nor technical", Quote(text))
}
