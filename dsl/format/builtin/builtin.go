// Package builtin names the formats that need no declaration.
package builtin

import (
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/format/flist"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/format/xml"
)

var formats = []format.Format{xml.Format{}, json.Format{}, json.Lines{}, &csv.Format{}, flist.Format{}, text.Format{}}

// Named returns the format of a kind, with its default settings.
func Named(kind string) (format.Format, bool) {
	for _, f := range formats {
		if f.Kind() == kind {
			return f, true
		}
	}
	return nil, false
}

// Names lists the kinds that Named knows.
func Names() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.Kind()
	}
	return names
}
