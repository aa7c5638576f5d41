package step

import (
	"cmp"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
)

var _ = add(&block.Kind{
	Keyword: "state",
	Help:    "Values that flows remember by key, in the store. A flow's writes take effect together, once what it published is delivered.",
	Example: `state "last_seen" { keep = "90d" }`,
	New:     func() any { return new(State) },
})

// State is a keyed store of values.
type State struct {
	block.Decl
	Name        string        `weir:"name" help:"What it is stored under. By default, its address; give the old address here to keep its values when it moves."`
	Description string        `weir:"description" help:"What it remembers."`
	Keep        time.Duration `weir:"keep" help:"How long a value is kept after it is written. By default, for ever."`
}

// Check implements block.Checker.
func (s *State) Check(block.Problems) { s.Name = cmp.Or(s.Name, s.Path) }

// Expiry is when a value written now lapses, or zero.
func (s *State) Expiry(now time.Time) time.Time {
	if s.Keep == 0 {
		return time.Time{}
	}
	return now.Add(s.Keep)
}

// keyEnd closes each part of a key, so that the first parts are a prefix of the whole.
const keyEnd = "\x00"

// AsKey reads a key: one value, or a list of them. Each part counts as its text.
func AsKey(v value.Value) (string, error) {
	parts, isList := v.(value.List)
	if !isList {
		parts = value.List{v}
	}
	var key strings.Builder
	for i, part := range parts {
		text, err := value.AsText(part)
		switch {
		case isList && value.IsNull(part):
			return "", value.Errorf(value.MissingValue, "part %d of the key has no value", i+1)
		case err != nil:
			return "", err
		case text == "":
			return "", value.Errorf(value.MissingValue, "a key cannot be empty")
		case strings.Contains(text, keyEnd):
			return "", value.Errorf(value.BadArgument, "a key cannot hold the character U+0000")
		}
		key.WriteString(text + keyEnd)
	}
	return key.String(), nil
}

// KeyParts undoes AsKey.
func KeyParts(key string) []string { return strings.Split(strings.TrimSuffix(key, keyEnd), keyEnd) }

// stateFormat is how values are stored. A time comes back as its RFC 3339 text.
var stateFormat = json.Format{}
