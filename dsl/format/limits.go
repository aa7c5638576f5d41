package format

// Past these limits, reading and writing stop with the error too_large.
const (
	// MaxSize is the most bytes in one message, or in one record of a file.
	MaxSize = 64 << 20
	// MaxDepth is how deeply elements, objects and lists may nest.
	MaxDepth = 512
	// MaxNodes is the most elements and attributes, or flist fields, in one
	// message. It bounds the memory that a flood of tiny ones can take.
	MaxNodes = 4_000_000
)
