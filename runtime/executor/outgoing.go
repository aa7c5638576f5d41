package executor

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/google/uuid"

	"github.com/weirflow/weir/runtime/broker"
)

// Outgoing makes a message of a body, with the input's properties and headers.
func (f *Frame) Outgoing(body *Body) (broker.Message, error) {
	data, err := body.Bytes()
	out := *f.message
	out.ID, out.Body = f.DerivedID(), data
	if f.edges.OnOutgoing != nil {
		f.edges.OnOutgoing(out.ID, body.Format)
	}
	if body == f.received {
		return out, err
	}
	// What the sender said of its bytes holds only for those bytes.
	if body.Format.Kind() != f.received.Format.Kind() || out.ContentType == "" || strings.Contains(out.ContentType, ";") {
		out.ContentType = body.Format.ContentType()
	}
	out.ContentEncoding = ""
	return out, err
}

// DerivedID is an id for what the running step sends. It is the same whenever
// this input comes by this step, in this turn of any loop, and else differs.
func (f *Frame) DerivedID() string {
	seed := make([]byte, 0, 256)
	for _, part := range [...]string{f.message.ID, f.entry.Path} {
		seed = append(binary.AppendUvarint(seed, uint64(len(part))), part...)
	}
	for _, position := range f.trail {
		seed = binary.AppendVarint(seed, int64(position))
	}
	return HashID(append(seed, f.distinction...))
}

// Distinguish makes the ids derived from now on depend on subject too.
func (f *Frame) Distinguish(subject string) { f.distinction = subject }

// HashID makes a UUID, of the custom version 8, that depends only on seed.
func HashID(seed []byte) string {
	sum := sha256.Sum256(seed)
	id := uuid.UUID(sum[:16])
	id[6], id[8] = id[6]&0x0f|0x80, id[8]&0x3f|0x80
	return id.String()
}
