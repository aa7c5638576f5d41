package xml

import "github.com/weirflow/weir/dsl/value"

const xmlnsURI = "http://www.w3.org/2000/xmlns/"

// xmlSpace is bound in every document.
var xmlSpace = &value.Namespace{Prefix: "xml", URI: "http://www.w3.org/XML/1998/namespace"}

// scope holds the namespace bindings in force at one place in a document.
type scope struct {
	unprefixed *value.Namespace // nil for no namespace
	prefixed   map[string]*value.Namespace
	hidden     []binding // what each declaration replaced
}

type binding struct {
	prefix string
	space  *value.Namespace
}

// lookup returns what a prefix is bound to, or nil.
func (s *scope) lookup(prefix string) *value.Namespace {
	switch prefix {
	case "":
		return s.unprefixed
	case xmlSpace.Prefix:
		return xmlSpace
	}
	return s.prefixed[prefix]
}

func (s *scope) uri(prefix string) string {
	if space := s.lookup(prefix); space != nil {
		return space.URI
	}
	return ""
}

func (s *scope) bind(space *value.Namespace) {
	s.hidden = append(s.hidden, binding{space.Prefix, s.lookup(space.Prefix)})
	if space.URI == "" {
		s.put(space.Prefix, nil)
	} else {
		s.put(space.Prefix, space)
	}
}

func (s *scope) put(prefix string, space *value.Namespace) {
	switch {
	case prefix == "":
		s.unprefixed = space
	case space == nil:
		delete(s.prefixed, prefix)
	case s.prefixed == nil:
		s.prefixed = map[string]*value.Namespace{prefix: space}
	default:
		s.prefixed[prefix] = space
	}
}

// mark names the present state, for restore.
func (s *scope) mark() int { return len(s.hidden) }

func (s *scope) restore(mark int) {
	for len(s.hidden) > mark {
		last := s.hidden[len(s.hidden)-1]
		s.hidden = s.hidden[:len(s.hidden)-1]
		s.put(last.prefix, last.space)
	}
}

// forbidden says why a declaration is not allowed, or returns "".
func forbidden(space *value.Namespace) string {
	switch {
	case space.Prefix == "xmlns" || space.URI == xmlnsURI:
		return "the prefix xmlns and its namespace cannot be declared"
	case (space.Prefix == xmlSpace.Prefix) != (space.URI == xmlSpace.URI):
		return "the prefix xml and " + xmlSpace.URI + " belong only to each other"
	case space.Prefix != "" && space.URI == "":
		return "the prefix " + space.Prefix + " cannot be bound to an empty namespace"
	}
	return ""
}
