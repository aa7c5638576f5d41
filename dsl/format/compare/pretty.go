package compare

import (
	"bytes"
	"encoding/json"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

const indentation = "  "

// Pretty indents XML and JSON, so that Diff finds no difference. It returns
// other formats, and what it cannot parse, as they are.
func Pretty(f format.Format, data []byte) []byte {
	switch f.Kind() {
	case "json":
		var out bytes.Buffer
		if json.Indent(&out, bytes.TrimSpace(data), "", indentation) == nil {
			return append(out.Bytes(), '\n')
		}
	case "xml":
		document, err := xml.Format{}.Parse(data)
		if err != nil {
			break
		}
		indent(document.(*value.Node).First, "\n")
		if out, err := (xml.Format{}).Append(nil, document); err == nil {
			return append(out, '\n')
		}
	}
	return data
}

// indent changes a tree that nobody else has seen. It leaves mixed content alone.
func indent(n *value.Node, margin string) {
	if n.First == nil || !isElementOnly(n) {
		return
	}
	inner := margin + indentation
	n.Text = inner
	for child := n.First; child != nil; child = child.Next {
		indent(child, inner)
		if child.Tail = inner; child.Next == nil {
			child.Tail = margin
		}
	}
}
