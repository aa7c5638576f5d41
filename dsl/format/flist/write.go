package flist

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

type writer struct {
	out   []byte
	start int // where the message begins in out
}

func (w *writer) document(v value.Value) error {
	f, err := describe(v)
	switch {
	case err != nil:
		return err
	case f.members == nil:
		return output.Unwritablef("it is %s, where an object of fields is needed", value.TypeName(v))
	case f.scalar != nil:
		return output.Unwritablef("it has %q, which only a field can have", value.TextKey)
	}
	members, err := membersOf(f.members)
	if err != nil {
		return err
	}
	w.out = append(appendCounts(append(w.out, "# number of field entries "...), len(members)), '\n')
	return w.fields(members, 0)
}

func (w *writer) fields(fields []field, level int) error {
	for i := range fields {
		if err := w.field(&fields[i], level); err != nil {
			return fields[i].locate(err)
		}
	}
	return nil
}

func (w *writer) field(f *field, level int) error {
	t, known := types[f.typ]
	switch {
	case !isName(f.name):
		return output.Unwritablef("a field's name has only letters, digits and _")
	case f.typ == "":
		return output.Unwritablef(`a flist has no type for %s; give a number or text`, value.TypeName(f.scalar))
	case !known:
		return output.Unwritablef("%s is not a type; the types are %s", value.Quote(f.typ), typeNames())
	case !isID(f.id):
		return output.Unwritablef("the element id %s is neither a whole number nor *", value.Quote(f.id))
	case holdsFields(f.typ) && f.scalar != nil:
		return output.Unwritablef("type %s holds fields, not %s", f.typ, f.scalar.TypeName())
	}
	members, err := membersOf(f.members)
	if err != nil {
		return err
	}
	w.head(f, level)
	switch {
	case holdsFields(f.typ) && f.members != nil:
		w.out = appendCounts(w.out, len(members))
	case len(members) > 0:
		err = output.Unwritablef("type %s holds no fields", f.typ)
	case f.scalar != nil:
		err = w.scalar(f, t)
	case t.null == "":
		err = output.Unwritablef("type %s has no null; make the whole field null to leave it out", f.typ)
	default:
		w.out = append(w.out, t.null...)
	}
	if err != nil {
		return err
	}
	w.out = append(w.out, '\n')
	if err := output.Check(len(w.out)-w.start, level+1); err != nil {
		return err
	}
	return w.fields(members, level+1)
}

// head writes a line up to its value, in the columns that readers are used to.
func (w *writer) head(f *field, level int) {
	const indentation, nameWidth, typeWidth = 4, 20, 6
	out := pad(strconv.AppendInt(w.out, int64(level), 10), 1+indentation*level)
	out = pad(append(out, f.name...), max(nameWidth-len(f.name), 0)+1+max(typeWidth-len(f.typ), 0))
	w.out = append(append(append(append(out, f.typ...), " ["...), f.id...), "] "...)
}

func pad(out []byte, spaces int) []byte {
	for range spaces {
		out = append(out, ' ')
	}
	return out
}

// appendCounts gives the room that a flist of so many fields usually has.
func appendCounts(out []byte, used int) []byte {
	const block = 20
	return fmt.Appendf(out, "allocated %d, used %d", (used+block-1)/block*block, used)
}

func (w *writer) scalar(f *field, t fieldType) error {
	text, err := output.Text(f.scalar)
	switch {
	case err != nil:
		return err
	case !utf8.ValidString(text):
		return output.Unwritablef("%s is not valid UTF-8", value.Quote(text))
	case f.typ == typeStr:
		start := len(w.out)
		w.out = append(append(append(w.out, '"'), text...), '"')
		if back, _, _ := quoted(input.View(w.out[start:])); back != text {
			return output.Unwritablef("%s would not be read back: one of its lines ends in a quote, or looks like a field", value.Quote(text))
		}
	case f.typ == typeTimestamp:
		return w.timestamp(text, f.written)
	case t.valid(text):
		w.out = append(w.out, text...)
	default:
		return output.Unwritablef("%s is not a value of type %s, such as %s", value.Quote(text), f.typ, t.example)
	}
	return nil
}

// timestamp writes epoch seconds or a time. A fraction of a second is dropped.
func (w *writer) timestamp(text, written string) error {
	if written != "" && epoch(written) == text {
		w.out = append(w.out, written...)
		return nil
	}
	seconds, err := strconv.ParseInt(text, 10, 64)
	instant := time.Unix(seconds, 0).UTC()
	if err != nil {
		if instant, err = value.AsTime(value.Text(text)); err != nil {
			return output.Unwritablef("%s is neither a time nor epoch seconds", value.Quote(text))
		}
		seconds = instant.Unix()
	}
	w.out = instant.AppendFormat(fmt.Appendf(w.out, "(%d) ", seconds), time.ANSIC)
	return nil
}
