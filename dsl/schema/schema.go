// Package schema loads an XSD or a JSON Schema, checks messages against it, and
// describes what it allows as a Shape, for checks made before any message arrives.
package schema

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// MaxViolations is the most that Validate reports of one message.
const MaxViolations = 100

// Schema is a loaded schema. It is safe for concurrent use.
type Schema struct {
	kind     string
	validate func(value.Value) []Violation
	shape    func() *Shape
}

// Violation is one way in which a message departs from its schema.
type Violation struct {
	// Path is /order/line[2]/@sku in XML, and the JSON Pointer /line/1/sku in
	// JSON. The whole message is "/".
	Path    string
	Message string
}

func (v Violation) String() string { return v.Path + ": " + v.Message }

// Load reads an XSD (.xsd) or a JSON Schema (.json), with the files that it
// refers to. It reads nothing outside fsys.
func Load(fsys fs.FS, name string) (*Schema, error) {
	name = path.Clean(name)
	switch strings.ToLower(path.Ext(name)) {
	case ".xsd":
		return loadXSD(fsys, name)
	case ".json":
		return loadJSON(fsys, name)
	}
	return nil, fmt.Errorf("%s: a schema's name must end in .xsd or .json", name)
}

// Kind is the format that the schema describes: "xml" or "json".
func (s *Schema) Kind() string { return s.kind }

// Validate returns what is wrong with a message, or nothing. A value that a
// mapping built is judged as it would be written.
func (s *Schema) Validate(doc value.Value) []Violation { return s.validate(doc) }

// Shape describes the whole message. For XML, its children are the possible roots.
func (s *Schema) Shape() *Shape { return s.shape() }
