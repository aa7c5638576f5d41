package web

import (
	"bytes"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/builtin"
	"github.com/weirflow/weir/dsl/value"
)

// FormatOf is the format that a Content-Type names, or else text.
func FormatOf(contentType string) format.Format {
	media, _, _ := mime.ParseMediaType(contentType)
	kind := "text"
	switch suffix := media[strings.LastIndexAny(media, "/+")+1:]; suffix {
	case "json", "xml", "csv", "jsonl":
		kind = suffix
	case "x-ndjson":
		kind = "jsonl"
	}
	named, _ := builtin.Named(kind)
	return named
}

var namesItsEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=`)

// ToUTF8 applies the charset of a Content-Type to XML, JSON or text that is not
// UTF-8 and does not name its own encoding. All else is returned as it is.
func ToUTF8(data []byte, contentType string, f format.Format) []byte {
	_, parameters, _ := mime.ParseMediaType(contentType)
	charset, err := htmlindex.Get(parameters["charset"])
	if err != nil || !slices.Contains([]string{"xml", "json", "jsonl", "text"}, f.Kind()) {
		return data
	}
	if name, _ := htmlindex.Name(charset); strings.HasPrefix(name, "utf-") || utf8.Valid(data) || namesItsEncoding.Match(data) {
		return data
	}
	decoded, err := charset.NewDecoder().Bytes(data)
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return data // for the format to refuse
	}
	return decoded
}

// eachText visits an object's fields as text: a list once for each item, and null not at all.
func eachText(fields *value.Object, visit func(name, text string) error) error {
	for name, v := range fields.All() {
		items, isList := v.(value.List)
		if !isList {
			items = value.List{v}
		}
		for _, item := range items {
			if value.IsNull(item) {
				continue
			}
			text, err := value.AsText(item)
			if err != nil {
				return value.Errorf(value.AsError(err).Code, "the field %s: %s", value.Quote(name), value.AsError(err).Message)
			}
			if err := visit(name, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// Encode writes an object as a query or a form, in the order of its fields.
func Encode(fields *value.Object) (string, error) {
	var pairs []string
	err := eachText(fields, func(name, text string) error {
		pairs = append(pairs, Escape(name)+"="+Escape(text))
		return nil
	})
	return strings.Join(pairs, "&"), err
}

// Escape writes text so that it means only itself, anywhere in a URL.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// joinQueries joins the encoded queries that are not empty.
func joinQueries(queries ...string) string {
	return strings.Join(slices.DeleteFunc(queries, func(query string) bool { return query == "" }), "&")
}

// ownHeaders say how bytes travel, which is for weir to decide.
var ownHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Host", "Transfer-Encoding", "Upgrade"}

// AsHeader reads an object as headers. Its errors quote no header's value.
func AsHeader(fields *value.Object) (http.Header, error) {
	header := make(http.Header, fields.Len()+4)
	return header, eachText(fields, func(name, text string) error {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return value.Errorf(BadHeader, "%s is not a name that a header can have", value.Quote(name))
		case slices.Contains(ownHeaders, http.CanonicalHeaderKey(name)):
			return value.Errorf(BadHeader, "weir sets the header %s itself", name)
		case !httpguts.ValidHeaderFieldValue(text):
			return value.Errorf(BadHeader, "the header %s would hold a line break or a control character", name)
		}
		header.Add(name, text)
		return nil
	})
}

// HeaderValue is headers as expressions see them: names in lower case, and
// repeats joined by commas.
func HeaderValue(header http.Header) *value.Object {
	var b value.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		b.Set(strings.ToLower(name), value.Text(strings.ToValidUTF8(strings.Join(header[name], ", "), "\uFFFD")))
	}
	return b.Object()
}
