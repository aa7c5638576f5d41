package step

import (
	"iter"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
)

// Keys is what a state holds, as a loop's items.
type Keys struct {
	State  *State     `weir:"state,required" help:"The state."`
	Prefix *eval.Expr `weir:"prefix" help:"The first parts of the keys: a value, or a list of values. By default, every key."`
}

type keySource struct {
	frame         *executor.Frame
	state, prefix string
}

var entryKeys = value.NewKeys("key", "value")

func (k *Keys) open(f *executor.Frame) (_ job.Source, err error) {
	source := keySource{frame: f, state: k.State.Name}
	if k.Prefix != nil {
		if source.prefix, err = eval.As(k.Prefix, f.Scope(), AsKey); err != nil {
			return nil, err
		}
	}
	return source, f.Await()
}

func (keySource) Deal(int) (value.List, int, error) { return value.List{nil}, 0, nil }

func (s keySource) Read(_, after value.Value) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		last, _ := after.(value.Text)
		err := s.frame.ScanState(s.state, s.prefix, func(w store.StateWrite) (bool, error) {
			if last != "" && slices.Compare(store.IndexKey(w.Key), store.IndexKey(string(last))) <= 0 {
				return true, nil
			}
			held, err := stateFormat.Parse(w.Value)
			var parts value.List
			for _, part := range KeyParts(w.Key) {
				parts = append(parts, value.Text(part))
			}
			return yield(job.Item{Value: &value.Object{Keys: entryKeys, Values: []value.Value{parts, held}}, Err: err}, nil), nil
		})
		if err != nil {
			yield(job.Item{}, err)
		}
	}
}

func keyOf(item job.Item) string {
	key, _ := AsKey(item.Value.(*value.Object).Values[0])
	return key
}

func (keySource) Position(item job.Item) value.Value { return value.Text(keyOf(item)) }

func (keySource) Place(item job.Item) string {
	return "key " + strings.Join(KeyParts(keyOf(item)), ", ")
}
