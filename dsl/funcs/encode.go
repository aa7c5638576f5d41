package funcs

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

const urlEncoded = "URL-encoded text"

var encodingFuncs = []*Func{
	encoder(json.Format{}, Accept, "The value as JSON, with fields in their order and numbers as written.", Example{`jsonencode({ b = 1.10, a = null })`, `"{\"b\":1.10,\"a\":null}"`}),
	decoder(json.Format{}, "JSON text as a value.", Example{`jsondecode("{\"id\": 9007199254740993}").id`, `9007199254740993`}),
	encoder(xml.Format{}, Propagate, "A document, an element, or an object with one field, as XML.", Example{`xmlencode({ a = { "@id" = 1, b = "x&y" } })`, `"<a id=\"1\"><b>x&amp;y</b></a>"`}),
	decoder(xml.Format{}, "XML text as a document.", Example{`tostring(xmldecode("<a><b>007</b></a>").a.b)`, `"007"`}),
	encoder(&csv.Format{}, Propagate, "A list of objects as CSV with a header line, or a list of lists without one.", Example{`csvencode([{ id = "007", name = "Bond, J" }])`, `"id,name\n007,\"Bond, J\"\n"`}),
	decoder(&csv.Format{}, "CSV text with a header line as a list of objects.", Example{`csvdecode("id;name\n007;Bond")`, `[{ id = "007", name = "Bond" }]`}),
	edit("base64encode", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		"The text's UTF-8 in Base64.", Example{`base64encode("Müller")`, `"TcO8bGxlcg=="`}),
	unescaper("base64decode", "Base64", decodeBase64,
		"The UTF-8 text in some Base64, of the standard or the URL alphabet. White space and missing padding are tolerated.", Example{`base64decode("TcO8\nbGxlcg")`, `"Müller"`}),
	edit("urlencode", url.QueryEscape, "The text escaped for a URL's query.", Example{`urlencode("a b&c/d")`, `"a+b%26c%2Fd"`}),
	unescaper("urldecode", urlEncoded, url.QueryUnescape, "The text in an escaped part of a URL's query.", Example{`urldecode("a+b%26c")`, `"a b&c"`}),
	{
		Name: "formdecode", Params: []Param{subject("text", Text)}, Returns: Object,
		Help:     "A URL's query, or a form, as an object of texts. A name that is repeated has a list of them.",
		Examples: []Example{{`formdecode("q=a+b%26c&id=1&id=2&all")`, `{ q = "a b&c", id = ["1", "2"], all = "" }`}, {`can(formdecode("q=%zz"))`, `false`}},
		Call:     pure(decodeForm),
	},
	edit("pathencode", url.PathEscape, "The text escaped for one segment of a URL's path.", Example{`pathencode("a b/c")`, `"a%20b%2Fc"`}),
	edit("htmlencode", html.EscapeString, "The text escaped for HTML, as in a mail.", Example{`htmlencode("<b>&")`, `"&lt;b&gt;&amp;"`}),
}

func encoder(f format.Format, null NullRule, help string, examples ...Example) *Func {
	return &Func{
		Name: f.Kind() + "encode", Params: []Param{{Name: "value", Null: null}}, Returns: Text, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) {
			data, err := f.Append(nil, a[0])
			return value.Text(data), err
		}),
	}
}

func decoder(f format.Format, help string, examples ...Example) *Func {
	return &Func{
		Name: f.Kind() + "decode", Params: []Param{subject("text", Text)}, Help: help, Examples: examples,
		// The text is decoded already. A byte order mark says so, whatever an XML declaration in it claims.
		Call: pure(func(a arguments) (value.Value, error) {
			return f.Parse([]byte("\uFEFF" + strings.TrimPrefix(a.text(0), "\uFEFF")))
		}),
	}
}

func asJSON(v value.Value) (string, error) {
	data, err := json.Format{}.Append(nil, v)
	return string(data), err
}

func unescaper(name, form string, decode func(string) (string, error), help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("text", Text)}, Returns: Text, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) { return unescape(a.text(0), form, decode) }),
	}
}

// unescape does not show the text in its errors, since that is often a credential.
func unescape(escaped, form string, decode func(string) (string, error)) (value.Text, error) {
	text, err := decode(escaped)
	switch {
	case err != nil:
		return "", value.Errorf(value.Unparsable, "this is not %s: %v", form, err)
	case !utf8.ValidString(text):
		return "", value.Errorf(value.Unparsable, "this %s holds bytes that are not UTF-8", form)
	}
	return value.Text(text), nil
}

func decodeForm(a arguments) (value.Value, error) {
	var fields value.Builder
	for pair := range strings.FieldsFuncSeq(a.text(0), func(r rune) bool { return r == '&' }) {
		left, right, _ := strings.Cut(pair, "=")
		name, badName := unescape(left, urlEncoded, url.QueryUnescape)
		text, badText := unescape(right, urlEncoded, url.QueryUnescape)
		if err := cmp.Or(badName, badText); err != nil {
			return nil, err
		}
		if earlier, repeated := fields.Lookup(string(name)); repeated {
			fields.Set(string(name), append(spread(earlier), text))
		} else {
			fields.Set(string(name), text)
		}
	}
	return fields.Object(), nil
}

var standardBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "", "\r", "", "\n", "")

func decodeBase64(text string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(standardBase64.Replace(text), "="))
	return string(data), err
}
