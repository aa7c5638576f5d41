package sitetest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/format/compare"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

// How much a failure shows.
const (
	mostListed = 20  // differences or messages
	mostShown  = 600 // bytes of one value
)

func (r *run) compareFile(at hcl.Range, subject string, body *executor.Body, file block.File) {
	got, err := body.Bytes()
	if err != nil {
		r.failf(at, "Body cannot be written", "For %s: %s", subject, describe(value.AsError(err)))
		return
	}
	// A flow that names no format passes bytes on, and then only the file tells what they are.
	if named := sandbox.FormatOfFile(file.Name); named != nil && body.Format.Kind() == "text" {
		body = executor.RawBody(got, named)
	}
	want, err := file.Read()
	found := differences(want, got, body)
	// A file that two bodies must equal is written for the first, and tests the second.
	mayWrite := r.update && file.Disk != "" && !r.compared[file.Disk]
	r.compared[file.Disk] = true
	switch {
	case err == nil && found == "":
	case mayWrite:
		err := errors.Join(os.MkdirAll(filepath.Dir(file.Disk), 0o777), os.WriteFile(file.Disk, compare.Pretty(body.Format, got), 0o666))
		if err != nil {
			r.failf(at, "Cannot write a file", "%s", diag.Sentence(err.Error()))
			return
		}
		r.result.Updated = append(r.result.Updated, file.Name)
	case errors.Is(err, fs.ErrNotExist):
		r.failf(at, "Missing file", "There is no file %s. weir test --update writes it.", file.Name)
	case err != nil:
		r.failf(at, "Cannot read a file", "%s", diag.Sentence(err.Error()))
	default:
		r.failf(at, "Body differs", "%s differs from %s:\n%s", upper(subject), file.Name, found)
	}
}

func (r *run) compareValue(at hcl.Range, subject string, body *executor.Body, expected value.Value) {
	// Text usually spells a document, but a flow's result may be text itself.
	if text, isText := expected.(value.Text); isText {
		if v, err := body.Value(); err == nil && v == value.Value(text) {
			return
		}
	}
	got, gotErr := body.Bytes()
	want, wantErr := bytesOf(expected, body.Format)
	if err := cmp.Or(gotErr, wantErr); err != nil {
		r.failf(at, "Body cannot be written", "For %s: %s", subject, describe(value.AsError(err)))
	} else if found := differences(want, got, body); found != "" {
		r.failf(at, "Body differs", "%s is not as expected:\n%s", upper(subject), found)
	}
}

// differences says how got differs from want in the body's format, or is "".
func differences(want, got []byte, body *executor.Body) string {
	if bytes.Equal(want, got) {
		return ""
	}
	if body.Format.Kind() == "text" {
		return firstDifferentLine(want, got)
	}
	wanted, err := body.Format.Parse(want)
	if err != nil {
		return "what is expected is not " + body.Format.Kind() + ": " + value.AsError(err).Message
	}
	gotten, err := body.Format.Parse(got)
	if err != nil {
		return "the body is not " + body.Format.Kind() + ": " + value.AsError(err).Message
	}
	var lines []string
	found := compare.Diff(wanted, gotten)
	for _, d := range found[:min(len(found), mostListed)] {
		switch place, before, after := cmp.Or(d.Path, "the body"), visible(d.Old), visible(d.New); d.Kind {
		case compare.Added:
			lines = append(lines, fmt.Sprintf("+ %s: not expected, got %s", place, after))
		case compare.Removed:
			lines = append(lines, fmt.Sprintf("- %s: missing, expected %s", place, before))
		default:
			lines = append(lines, fmt.Sprintf("~ %s: expected %s, got %s", place, before, after))
		}
	}
	if len(found) > mostListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-mostListed))
	}
	return strings.Join(lines, "\n")
}

func firstDifferentLine(want, got []byte) string {
	// The empty line at the end of each is where the shorter one differs.
	wanted, gotten := append(slices.Collect(bytes.Lines(want)), nil), append(slices.Collect(bytes.Lines(got)), nil)
	line := 0
	for bytes.Equal(wanted[line], gotten[line]) {
		line++
	}
	return fmt.Sprintf("~ line %d: expected %s, got %s", line+1, clip(strconv.Quote(string(wanted[line]))), clip(strconv.Quote(string(gotten[line]))))
}

// visible quotes text whose edges could not be seen.
func visible(text string) string {
	if text == "" || strings.TrimSpace(text) != text || strings.ContainsAny(text, "\r\n") {
		text = strconv.Quote(text)
	}
	return clip(text)
}

func clip(text string) string { return value.Head(text, mostShown) }
