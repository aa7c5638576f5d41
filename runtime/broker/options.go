package broker

// Window is the best MaxCount for a session. RabbitMQ keeps returned messages
// in order only among consumers that hold as many, and Browse holds this many.
const Window = 256

// DefaultMaxBytes is the MaxBytes of a session that names none.
const DefaultMaxBytes = 16 << 20

// WithDefaults fills in what was left unset.
func (o ConsumeOptions) WithDefaults() ConsumeOptions {
	if o.MaxCount <= 0 {
		o.MaxCount = Window
	}
	if o.MaxBytes <= 0 {
		o.MaxBytes = DefaultMaxBytes
	}
	if o.Apply == nil {
		o.Apply = func([][]byte) error { return nil }
	}
	return o
}
