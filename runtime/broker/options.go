package broker

import "time"

// Window is the MaxCount of a session that names none. On RabbitMQ it is also the
// most that a session or a browse can hold of a queue that is not shared.
const Window = 512

// DefaultMaxBytes is the MaxBytes of a session that names none.
const DefaultMaxBytes = 16 << 20

// BrowsePatience is how long a browse waits for its turn at a queue.
const BrowsePatience = 10 * time.Second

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
