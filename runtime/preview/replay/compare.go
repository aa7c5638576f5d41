package replay

import (
	"bytes"
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format/compare"
	"github.com/weirflow/weir/dsl/redact"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
)

// Kind is a way in which a message's trip can differ.
type Kind string

// The kinds, the gravest first.
const (
	OtherFate    Kind = "fate"          // Old and New are fates, with the code of any error
	OtherReason  Kind = "reason"        // it fails with the same code, and another text
	OtherQueue   Kind = "queue"         // Old and New list the queues that get it
	OtherOutputs Kind = "outputs"       // Old and New count the calls or writes to the Target
	FieldChanged Kind = "field_changed" // Path is a place in what the Target gets
	FieldAdded   Kind = "field_added"
	FieldRemoved Kind = "field_removed"
)

var kinds = []Kind{OtherFate, OtherReason, OtherQueue, OtherOutputs, FieldChanged, FieldRemoved, FieldAdded}

var fieldKinds = map[compare.Kind]Kind{compare.Changed: FieldChanged, compare.Added: FieldAdded, compare.Removed: FieldRemoved}

// place is where, and how, trips differ.
type place struct {
	kind         Kind
	target, path string
}

type values struct{ old, next string }

// difference is one way in which the two trips of a message differ.
type difference struct {
	place
	values
	reason string
}

func (t *trip) ending() string { return strings.TrimSpace(string(t.fate) + " " + t.code) }

// differences leaves out all that follows from another fate.
func differences(old, next *trip) (found []difference) {
	if old.fate != next.fate || old.code != next.code {
		return []difference{{place{kind: OtherFate}, values{old.ending(), next.ending()}, cmp.Or(next.reason, old.reason)}}
	}
	if old.code != "" && old.reason != next.reason {
		found = append(found, difference{place: place{kind: OtherReason, target: old.code}, values: values{old.reason, next.reason}})
	}
	if slices.EqualFunc(old.outputs, next.outputs, sameOutput) {
		return found
	}
	if before, after := queuesOf(old.outputs), queuesOf(next.outputs); !slices.Equal(before, after) {
		found = append(found, difference{place: place{kind: OtherQueue}, values: values{listRuns(before), listRuns(after)}})
	}
	var targets []string
	groups := map[string]*[2][]output{}
	for i, t := range []*trip{old, next} {
		for _, o := range t.outputs {
			target := o.target()
			if groups[target] == nil {
				targets, groups[target] = append(targets, target), new([2][]output)
			}
			groups[target][i] = append(groups[target][i], o)
		}
	}
	var gone, come []output // the messages that the same queue does not get from both
	for _, target := range targets {
		before, after := groups[target][0], groups[target][1]
		toAQueue := strings.HasPrefix(target, toQueue)
		if len(before) != len(after) && !toAQueue {
			found = append(found, difference{place: place{kind: OtherOutputs, target: target}, values: values{strconv.Itoa(len(before)), strconv.Itoa(len(after))}})
		}
		// A queue's order counts. But one message more must not put all later ones out of step.
		if len(before) != len(after) || !toAQueue {
			before, after = withoutCommon(before, after)
		}
		paired := min(len(before), len(after))
		for i := range paired {
			found = appendFields(found, target, &before[i], &after[i])
		}
		if toAQueue {
			gone, come = append(gone, before[paired:]...), append(come, after[paired:]...)
		}
	}
	if len(gone) == 1 && len(come) == 1 { // one message has changed its queue, and may have changed too
		found = appendFields(found, come[0].target(), &gone[0], &come[0])
	}
	return found
}

func queuesOf(outputs []output) (names []string) {
	for _, o := range outputs {
		if o.sort == toQueue {
			names = append(names, o.name)
		}
	}
	slices.Sort(names)
	return names
}

// listRuns spells sorted names: "Audit, Orders ×3".
func listRuns(names []string) string {
	var runs []string
	for len(names) > 0 {
		run, length := names[0], 1
		for length < len(names) && names[length] == run {
			length++
		}
		if length > 1 {
			run += " ×" + strconv.Itoa(length)
		}
		runs, names = append(runs, run), names[length:]
	}
	return strings.Join(runs, ", ")
}

func withoutCommon(old, next []output) (onlyOld, onlyNext []output) {
	waiting := map[string][]int{}
	for i, o := range old {
		key := o.key()
		waiting[key] = append(waiting[key], i)
	}
	common := make([]bool, len(old))
	for _, o := range next {
		if key := o.key(); len(waiting[key]) > 0 {
			common[waiting[key][0]], waiting[key] = true, waiting[key][1:]
		} else {
			onlyNext = append(onlyNext, o)
		}
	}
	for i, o := range old {
		if !common[i] {
			onlyOld = append(onlyOld, o)
		}
	}
	return onlyOld, onlyNext
}

func (o *output) key() string { return value.Show(o.envelope()) + string(o.bytes()) }

func sameOutput(a, b output) bool {
	return a.sort == b.sort && a.name == b.name && bytes.Equal(a.bytes(), b.bytes()) && sameEnvelope(&a, &b)
}

func sameEnvelope(a, b *output) bool {
	if a.message == nil {
		return value.Show(a.envelope()) == value.Show(b.envelope())
	}
	x, y := a.message, b.message
	return x.CorrelationID == y.CorrelationID && x.ReplyTo == y.ReplyTo && x.ContentType == y.ContentType && reflect.DeepEqual(x.Headers, y.Headers)
}

// envelope is what goes with the body. A message's id is left out: it derives from
// the position of the step, and so changes with any step before.
func (o *output) envelope() *value.Object {
	if o.message != nil {
		return propertiesOf(o.message)
	}
	return cmp.Or(o.fields, value.ObjectOf())
}

func propertiesOf(m *broker.Message) *value.Object {
	return value.ObjectOf(
		value.Field{Name: "correlation_id", Value: value.Text(m.CorrelationID)}, value.Field{Name: "reply_to", Value: value.Text(m.ReplyTo)},
		value.Field{Name: "content_type", Value: value.Text(m.ContentType)}, value.Field{Name: "headers", Value: executor.HeadersValue(m.Headers)})
}

// bytes shows as a value what a called flow leaves, and its format cannot write.
func (o *output) bytes() []byte {
	if o.body == nil {
		return nil
	}
	data, err := o.body.Bytes()
	if err != nil {
		computed, _ := o.body.Value()
		return []byte(value.Show(computed))
	}
	return data
}

var position = regexp.MustCompile(`\[\d+\]`)

func appendFields(found []difference, target string, old, next *output) []difference {
	add := func(opening, closing string, fields []compare.Difference) {
		for _, d := range fields {
			if strings.Contains(d.Path, "[") {
				d.Path = position.ReplaceAllString(d.Path, "")
			}
			found = append(found, difference{place: place{fieldKinds[d.Kind], target, opening + d.Path + closing}, values: values{d.Old, d.New}})
		}
	}
	if !sameEnvelope(old, next) {
		add("(", ")", compare.Diff(old.envelope(), next.envelope()))
	}
	if before, after := old.bytes(), next.bytes(); !bytes.Equal(before, after) {
		add("", "", bodyDifferences(old, next, before, after))
	}
	return found
}

func bodyDifferences(old, next *output, before, after []byte) []compare.Difference {
	whole := func() []compare.Difference {
		return []compare.Difference{{Kind: compare.Changed, Old: string(before), New: string(after)}}
	}
	if old.body == nil || next.body == nil || old.body.Format.Kind() != next.body.Format.Kind() {
		return whole()
	}
	was, wasErr := old.body.Format.Parse(before)
	is, isErr := next.body.Format.Parse(after)
	if wasErr != nil || isErr != nil {
		return whole()
	}
	fields := compare.Diff(was, is)
	// Whoever reads delimiters or columns sees another layout as another message.
	if kind := old.body.Format.Kind(); fields == nil && !slices.Contains([]string{"xml", "json", "jsonl", "flist"}, kind) {
		return whole()
	}
	return fields
}

// shown hides the credentials that a message, or a step, has put in a value.
func (p place) shown(v values) values {
	name := strings.Trim(p.path[strings.LastIndexByte(p.path, '/')+1:], "()")
	if redact.IsSecretField(name, strings.HasPrefix(p.path, "(") && strings.Contains(p.path, "/")) {
		return values{redact.Hidden, redact.Hidden}
	}
	return values{redact.Text(v.old), redact.Text(v.next)}
}
