package console

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

var _ = addPages(
	page{path: "errors/{error}", section: "Errors", template: "error", show: (*Console).oneError, changes: changes{
		"retry": settling(thisError, retry), "discard": settling(thisError, discard), "edit": (*Console).editAndRetry,
		"repair": repairing(store.Parked), "repair-handled": repairing(store.Parked, store.Handled),
	}},
	page{path: "errors/{error}/body", show: (*Console).errorBody},
)

// maxAlike is how far a page counts the messages that wait for one row.
const maxAlike = 200

type errorView struct {
	*store.Error
	Source  []sourceLine
	Headers *value.Object
	// Tries are all the failures of its message, if there is more than one.
	Tries   []store.Error
	Blocker string
	// Draft is what an edit starts from, if the body is Editable.
	Draft                          string
	Editable, CanRetry, CanDiscard bool
	Repair                         *repairView
}

type repairView struct {
	*admin.Miss
	Fields []cellField
	// Waiting and Handled are counted in words, and are "" for none.
	Waiting, Handled string
}

// ExamplesOf shows what other rows have in a column.
func (v *repairView) ExamplesOf(column string) string {
	const most, longest = 3, 24
	var examples []string
	for _, row := range v.DVM.Live().Table().Rows() {
		text, _ := value.AsText(row.(*value.Object).Get(column))
		if text = store.Clip(text, longest); text != "" && !slices.Contains(examples, text) {
			if examples = append(examples, text); len(examples) == most {
				break
			}
		}
	}
	return strings.Join(examples, ", ")
}

func thisError(r *request) (parked.Selection, error) { return parked.ByID(r.PathValue("error")), nil }

func (c *Console) getError(r *request) (*store.Error, error) {
	e, err := c.Store.GetError(r.Context(), r.PathValue("error"))
	if errors.Is(err, store.ErrNotFound) {
		err = notFound{errors.New("there is no such error. It may have been purged")}
	}
	return e, err
}

func (c *Console) oneError(r *request) (any, error) {
	e, err := c.getError(r)
	if err != nil {
		return nil, err
	}
	v := &errorView{
		Error: e, Source: sourceAt(c.Plan, e.At), Headers: executor.HeadersValue(e.Message.Headers), Editable: isEditable(e.Message.Body),
		CanRetry: e.Queue != "" && (e.Status.Waits() || e.Status == store.Handled), CanDiscard: slices.Contains(store.Unsettled, e.Status),
	}
	if v.Editable {
		v.Draft = string(e.Message.Body)
	}
	if v.Tries, err = c.Store.ErrorHistory(r.Context(), e.ID); err != nil {
		return nil, err
	}
	if v.Blocker, err = c.Store.Blocker(r.Context(), e.ID); err != nil {
		return nil, err
	}
	if miss := admin.MissOf(c.Plan, e); miss != nil && (e.Status.Waits() || e.Status == store.Handled) {
		v.Repair, err = c.repairOf(r, miss)
	}
	return v, err
}

// NextTry is the error that its retry became, or nil.
func (v *errorView) NextTry() *store.Error {
	if i := slices.IndexFunc(v.Tries, func(e store.Error) bool { return e.RetryOf == v.ID }); i >= 0 {
		return &v.Tries[i]
	}
	return nil
}

func (c *Console) repairOf(r *request, miss *admin.Miss) (*repairView, error) {
	table, err := admin.OpenTable(r.Context(), c.Engine, miss.DVM.Path)
	if err != nil {
		return nil, err
	}
	v := &repairView{Miss: miss, Fields: fieldsOf(table, miss.Cells)}
	for i := range v.Fields {
		_, matched := miss.Cells[v.Fields[i].Column]
		v.Fields[i].Fixed = matched && !v.Fields[i].IsQualifier
	}
	for status, words := range map[store.Status]*string{store.Parked: &v.Waiting, store.Handled: &v.Handled} {
		n := 0
		if err := miss.EachAlike(r.Context(), c.Engine, []store.Status{status}, func(string, *admin.Miss) bool { n++; return n <= maxAlike }); err != nil {
			return nil, err
		}
		if n > maxAlike {
			*words = "more than " + diag.Plural(maxAlike, "message")
		} else if n > 0 {
			*words = diag.Plural(n, "message")
		}
	}
	return v, nil
}

// repairing adds the row that an error missed, and retries the errors of these statuses that it mends.
func repairing(statuses ...store.Status) func(*Console, *request) (string, error) {
	return func(c *Console, r *request) (string, error) {
		e, err := c.getError(r)
		if err != nil {
			return "", err
		}
		miss := admin.MissOf(c.Plan, e)
		if miss == nil {
			return "", errors.New("this error is not about a row that a DVM lacks")
		}
		table, err := admin.OpenTable(r.Context(), c.Engine, miss.DVM.Path)
		if err != nil {
			return "", err
		}
		did := table.Name + " already had the row. "
		if !miss.Mended() {
			cells, err := missingRow(r, table, miss)
			if err == nil {
				err = table.Add(r.Context(), cells, r.user.Name)
			}
			if err != nil {
				return "", err
			}
			did = "Added the row to " + table.Name + ". "
		}
		words, err := retried(miss.Retry(r.Context(), c.Engine, statuses, r.user.Name))
		return did + words, err
	}
}

// missingRow reads the form's row, which the look-up that missed must find.
func missingRow(r *request, table *admin.Table, miss *admin.Miss) (map[string]string, error) {
	cells, qualifiers := postedCells(r, table), table.Live().File().Shape().Qualifiers
	answers := maps.Clone(cells)
	for _, column := range table.Columns {
		wanted, matched := miss.Cells[column]
		switch isQualifier := slices.Contains(qualifiers, column); {
		case isQualifier && cells[column] != "" && cells[column] != wanted:
			return nil, errors.New("with that " + column + ", the row would not match this message. Leave it as it was, or empty")
		case isQualifier:
			delete(answers, column)
		case matched:
			cells[column] = wanted
			delete(answers, column)
		}
	}
	if len(answers) > 0 && isBlank(answers) {
		return nil, errors.New("fill in what the code stands for")
	}
	return cells, nil
}

func (c *Console) editAndRetry(r *request) (string, error) {
	e, err := c.getError(r)
	if err != nil {
		return "", err
	}
	var body []byte
	if file, _, missing := r.FormFile("file"); missing == nil {
		defer file.Close()
		body, err = io.ReadAll(file)
	} else {
		body, err = editedBody(e.Message.Body, r.PostForm.Get("body"))
	}
	switch {
	case err != nil:
		return "", err
	case len(body) == 0:
		return "", errors.New("the edited message is empty. To give the message up, discard it")
	case bytes.Equal(body, e.Message.Body):
		body = nil
	}
	return retried(c.Desk.Retry(r.Context(), parked.ByID(e.ID), body, r.user.Name))
}

func (c *Console) errorBody(r *request) (any, error) {
	e, err := c.getError(r)
	if err != nil {
		return nil, err
	}
	return &download{"message-" + e.ID + ".txt", e.Message.Body}, nil
}
