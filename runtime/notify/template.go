package notify

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/store"
)

// Template replaces parts of weir's own mail. A part that is null, or fails, stays weir's.
type Template struct {
	Subject    *eval.Expr `weir:"subject" sees:"digest" help:"The mail's subject, in place of weir's. It sees digest."`
	Text       *eval.Expr `weir:"text" sees:"digest" help:"The mail's text, in place of weir's. It sees digest."`
	Attachment *eval.Expr `weir:"attachment" sees:"digest" help:"The list of errors, in place of weir's: a list of objects, which become the rows of a CSV file, or text. It sees digest."`
}

// check tries the template on a digest that has every field, to find misspelt ones.
func (t *Template) check(p block.Problems) {
	e := store.Error{ID: "1", Time: time.Now(), Status: store.Parked, Queue: "q", ErrorQueue: "qError", BusinessID: "1", Class: value.Business, Code: "code", Text: "text", At: "main.hcl:1"}
	sample := &digest{
		Watch: &Watch{FlowName: "flow", block: &Notification{ConsoleURL: "http://localhost"}},
		count: 1, errors: []store.Error{e}, causes: []store.ErrorGroup{{Count: 1, Newest: e}},
		saved: "errors.csv",
	}
	for _, part := range []*eval.Expr{t.Subject, t.Text, t.Attachment} {
		if part == nil || slices.ContainsFunc(part.Refs(), func(ref value.Ref) bool { _, is := ref.(eval.DVM); return is }) {
			continue // a table knows nothing of the sample's codes
		}
		_, err := part.Eval(sample.scope())
		if failure, ok := errors.AsType[*value.Error](err); ok && failure.Code == value.MissingValue {
			p.Add(diag.Warningf(part.Range(), "Template may fail", "On a sample digest: %s Mend the name, or use try for what may be absent.", sentence(failure)))
		}
	}
}

func (d *digest) scope() *eval.Scope { return &eval.Scope{Env: eval.Names{"digest": d.value()}} }

// fill gives a part's text, which is standard unless the template replaces it.
func (d *digest) fill(part *eval.Expr, name, standard string) (string, error) {
	if part == nil {
		return standard, nil
	}
	switch text, err := part.OptionalText(d.scope()); {
	case err != nil:
		return standard, fmt.Errorf("the template's %s failed, so weir's own is used: %w", name, err)
	case text != "":
		return store.Clip(text, maxText), nil
	}
	return standard, nil
}

// attachment always gives a file, which is weir's own if the template's fails.
func (d *digest) attachment() (file connection.Attachment, err error) {
	name := safeName(d.FlowName) + "-" + stamp(d.now)
	if part := d.block.Attachment; part != nil {
		file, err = eval.As(part, d.scope(), func(v value.Value) (connection.Attachment, error) { return fileOf(name, v) })
		if err != nil {
			err = fmt.Errorf("the template's attachment failed, so weir's own is used: %w", err)
		} else if file.Name != "" {
			return file, nil
		}
	}
	rows := [][]string{{"error", "time", "flow", "business_id", "status", "class", "code", "message", "at", "error_queue"}}
	for i := range d.errors {
		e := &d.errors[i]
		rows = append(rows, []string{
			e.ID, e.Time.UTC().Format(time.RFC3339), d.FlowName, e.BusinessID, string(e.Status), string(e.Class), e.Code, causeText(e), e.At, e.ErrorQueue,
		})
	}
	return csvFile(name, rows), err
}

// fileOf gives a file with no name for null.
func fileOf(name string, v value.Value) (connection.Attachment, error) {
	if v == nil {
		return connection.Attachment{}, nil
	}
	items, isList := v.(value.List)
	if !isList {
		text, err := value.AsText(v)
		return connection.Attachment{Name: name + ".txt", ContentType: "text/plain; charset=utf-8", Content: []byte(store.Clip(text, maxAttachment))}, err
	}
	rows := [][]string{nil}
	for _, item := range items {
		fields, err := value.AsObject(item)
		if err != nil {
			return connection.Attachment{}, err
		}
		if rows[0] == nil {
			rows[0] = fields.Names()
		}
		if !slices.Equal(fields.Names(), rows[0]) {
			return connection.Attachment{}, value.Errorf(value.BadArgument, "each row needs the same fields, in the same order")
		}
		row := make([]string, fields.Len())
		for i, cell := range fields.Values {
			if value.IsNull(cell) {
				continue
			}
			if row[i], err = value.AsText(cell); err != nil {
				return connection.Attachment{}, err
			}
		}
		rows = append(rows, row)
	}
	return csvFile(name, rows), nil
}

// csvFile leaves out the rows that do not fit, and says so in its last.
func csvFile(name string, rows [][]string) connection.Attachment {
	size := 0
	for i, row := range rows {
		if size += len(csv.ForPeople([][]string{row})); size > maxAttachment {
			rows = append(rows[:i:i], []string{diag.Plural(len(rows)-i, "more row") + " did not fit"})
			break
		}
	}
	return connection.Attachment{Name: name + ".csv", ContentType: "text/csv; charset=utf-8", Content: csv.ForPeople(rows)}
}

// value is the digest as a template sees it.
func (d *digest) value() value.Value {
	listed := make(value.List, len(d.errors))
	for i := range d.errors {
		listed[i] = errorValue(&d.errors[i]).Object()
	}
	causes := make(value.List, len(d.causes))
	for i, c := range d.causes {
		b := errorValue(&c.Newest)
		b.Set("count", value.Int(c.Count))
		causes[i] = b.Object()
	}
	var b value.Builder
	b.Set("flow", value.Text(d.FlowName))
	b.Set("count", value.Int(d.count))
	b.Set("held", value.Int(d.held))
	b.Set("first", value.Time{Time: d.errors[0].Time})
	b.Set("last", value.Time{Time: d.last})
	b.Set("causes", causes)
	b.Set("errors", listed)
	b.Set("link", value.TextOrNull(d.link()))
	b.Set("command", value.Text(d.command()))
	b.Set("location", value.TextOrNull(d.location()))
	b.Set("subject", value.Text(d.subject()))
	b.Set("text", value.Text(d.text()))
	return b.Object()
}

// errorValue has "" for what an error lacks, so that a template need not test for null.
func errorValue(e *store.Error) *value.Builder {
	var b, details value.Builder
	for _, name := range slices.Sorted(maps.Keys(e.Details)) {
		details.Set(name, value.Text(e.Details[name]))
	}
	b.Set("id", value.Text(e.ID))
	b.Set("time", value.Time{Time: e.Time})
	b.Set("status", value.Text(e.Status))
	b.Set("business_id", value.Text(e.BusinessID))
	b.Set("class", value.Text(e.Class))
	b.Set("code", value.Text(e.Code))
	b.Set("message", value.Text(e.Text))
	b.Set("at", value.Text(e.At))
	b.Set("queue", value.Text(e.Queue))
	b.Set("error_queue", value.Text(e.ErrorQueue))
	b.Set("details", details.Object())
	return &b
}
