package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cockroachdb/apd/v3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/weirflow/weir/dsl/value"
)

const (
	// fileRoot is the URL under which the library sees the files of an fs.FS.
	fileRoot = "file:///"
	// maxMessage cuts the library's messages, which quote values whole.
	maxMessage = 300
)

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func loadJSON(fsys fs.FS, name string) (*Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonFiles{fsys})
	compiled, err := compiler.Compile((&url.URL{Scheme: "file", Path: "/" + name}).String())
	if err != nil {
		return nil, describeLoadError(name, err)
	}
	return &Schema{
		kind:     "json",
		validate: func(doc value.Value) []Violation { return validateJSON(compiled, doc) },
		shape:    sync.OnceValue(func() *Shape { return jsonShapes{}.of([]*jsonschema.Schema{compiled}) }),
	}, nil
}

func describeLoadError(name string, err error) error {
	if unread, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		if unread.URL == fileRoot+name {
			return unread.Err
		}
		return fmt.Errorf("%s: %w", name, unread.Err)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		file := strings.TrimSuffix(strings.TrimPrefix(invalid.URL, fileRoot), "#")
		return fmt.Errorf("%s: not a valid JSON Schema: %s", file, violationsOf(invalid.Err)[0])
	}
	return fmt.Errorf("%s: %s", name, strings.ReplaceAll(err.Error(), fileRoot, ""))
}

// jsonFiles is the library's only way to a file.
type jsonFiles struct{ fs.FS }

// Load implements jsonschema.URLLoader.
func (files jsonFiles) Load(location string) (any, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, errors.New("a reference is not a URL")
	}
	if u.Scheme != "file" || u.Host != "" {
		return nil, fmt.Errorf("%s is not a local file; schemas are never fetched, so save it and refer to it by a relative path, with no absolute $id around it", u.Redacted())
	}
	name := strings.TrimPrefix(u.Path, "/")
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		name += ":" + strconv.Itoa(1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return doc, nil
}

func validateJSON(s *jsonschema.Schema, doc value.Value) []Violation {
	instance, unfit := instanceOf(doc)
	if unfit != nil {
		return []Violation{{cmp.Or(unfit.Path, "/"), unfit.Message}}
	}
	return violationsOf(s.Validate(instance))
}

// instanceOf converts a value to what the library reads.
func instanceOf(v value.Value) (any, *Violation) {
	if value.IsNull(v) {
		return nil, nil
	}
	switch v := v.(type) {
	case value.Bool:
		return bool(v), nil
	case value.Number:
		if err := v.Decimal(new(apd.Decimal)); err != nil { // the library would expand any exponent
			return nil, &Violation{Message: value.AsError(err).Message}
		}
		return json.Number(v), nil
	case *value.Object:
		fields := make(map[string]any, v.Len())
		for name, field := range v.All() {
			var unfit *Violation
			if fields[name], unfit = instanceOf(field); unfit != nil {
				return nil, unfit.under(name)
			}
		}
		return fields, nil
	case value.List, value.Nodes:
		list, _ := value.AsList(v)
		items := make([]any, len(list))
		for i, item := range list {
			var unfit *Violation
			if items[i], unfit = instanceOf(item); unfit != nil {
				return nil, unfit.under(strconv.Itoa(i))
			}
		}
		return items, nil
	}
	text, err := value.AsText(v)
	if err != nil {
		return nil, &Violation{Message: v.TypeName() + " has no form in JSON"}
	}
	return text, nil
}

func (v Violation) under(token string) *Violation {
	return &Violation{"/" + pointerEscaper.Replace(token) + v.Path, v.Message}
}

// violationsOf flattens the library's tree of errors, in a stable order.
func violationsOf(err error) (violations []Violation) {
	if err == nil {
		return nil
	}
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []Violation{{"/", err.Error()}}
	}
	printer := message.NewPrinter(language.English)
	for _, e := range firstFaults(root) {
		violations = append(violations, Violation{pointer(e), describeFault(e, printer)})
	}
	return violations
}

func firstFaults(root *jsonschema.ValidationError) []*jsonschema.ValidationError {
	faults := appendFaults(nil, root)
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, compareTokens)
	})
	return faults[:min(len(faults), MaxViolations)]
}

// compareTokens puts positions in numeric order, before names.
func compareTokens(a, b string) int {
	position := func(token string) uint64 {
		if n, err := strconv.ParseUint(token, 10, 32); err == nil {
			return n
		}
		return 1 << 32
	}
	return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a, b))
}

// appendFaults looks through the errors that only gather others.
func appendFaults(faults []*jsonschema.ValidationError, e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			faults = appendFaults(faults, cause)
		}
		if len(e.Causes) > 0 {
			return faults
		}
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
	}
	return append(faults, e)
}

func pointer(e *jsonschema.ValidationError) string {
	tokens := make([]string, len(e.InstanceLocation))
	for i, token := range e.InstanceLocation {
		tokens[i] = pointerEscaper.Replace(token)
	}
	return "/" + strings.Join(tokens, "/")
}

// describeFault words an error, with the first reason why each alternative failed.
func describeFault(e *jsonschema.ValidationError, printer *message.Printer) string {
	text := describeKind(e.ErrorKind, printer)
	separator := ": "
	for _, cause := range e.Causes {
		if len(text) > maxMessage {
			break
		}
		first := firstFaults(cause)[0]
		text += separator
		if len(first.InstanceLocation) > len(e.InstanceLocation) {
			text += "at " + pointer(first) + ", "
		}
		text, separator = text+describeFault(first, printer), "; "
	}
	return value.Head(text, maxMessage)
}

// describeKind words the numeric keywords itself: the library rounds their numbers.
func describeKind(k jsonschema.ErrorKind, printer *message.Printer) string {
	switch k := k.(type) {
	case *kind.Minimum:
		return mustBe(k.Got, "at least", k.Want)
	case *kind.Maximum:
		return mustBe(k.Got, "at most", k.Want)
	case *kind.ExclusiveMinimum:
		return mustBe(k.Got, "more than", k.Want)
	case *kind.ExclusiveMaximum:
		return mustBe(k.Got, "less than", k.Want)
	case *kind.MultipleOf:
		return mustBe(k.Got, "a multiple of", k.Want)
	}
	return k.LocalizedString(printer)
}

func mustBe(got *big.Rat, relation string, want *big.Rat) string {
	exact := func(r *big.Rat) string {
		digits, _ := r.FloatPrec()
		return r.FloatString(digits)
	}
	return exact(got) + " must be " + relation + " " + exact(want)
}
