package block

import (
	"reflect"
	"slices"
	"strings"
)

// Catalog is every kind of block that a site may use.
type Catalog []*Kind

// Variants returns the kinds of a role that share a keyword.
func (c Catalog) Variants(role Role, keyword string) []*Kind {
	var kinds []*Kind
	for _, kind := range c {
		if kind.Role == role && kind.Keyword == keyword {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Has reports whether a keyword is of a role.
func (c Catalog) Has(role Role, keyword string) bool { return len(c.Variants(role, keyword)) > 0 }

// Keywords lists the keywords of a role.
func (c Catalog) Keywords(role Role) []string {
	var keywords []string
	for _, kind := range c {
		if kind.Role == role && !slices.Contains(keywords, kind.Keyword) {
			keywords = append(keywords, kind.Keyword)
		}
	}
	return keywords
}

// Describe names the kinds to which a reference of a Go type can point.
func (c Catalog) Describe(ref reflect.Type) string {
	var titles []string
	for _, kind := range c {
		if reflect.TypeOf(kind.New()).AssignableTo(ref) {
			titles = append(titles, kind.Title())
		}
	}
	return strings.Join(titles, " or ")
}
