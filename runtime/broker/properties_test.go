package broker

import (
	"reflect"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"
	"pgregory.net/rapid"
)

func anyField(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Bool().AsAny(), rapid.Int8().AsAny(), rapid.Uint8().AsAny(), rapid.Int16().AsAny(), rapid.Uint16().AsAny(),
		rapid.Int32().AsAny(), rapid.Uint32().AsAny(), rapid.Int64().AsAny(), rapid.Float32().AsAny(), rapid.Float64().AsAny(),
		rapid.String().AsAny(), rapid.SliceOfN(rapid.Byte(), 1, 9).AsAny(), rapid.Make[amqp091.Decimal]().AsAny(),
	}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(anyField(depth-1), 1, 3).AsAny(), anyTable(depth-1).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func anyTable(depth int) *rapid.Generator[amqp091.Table] {
	return rapid.Map(rapid.MapOfN(rapid.StringMatching(`[a-z]{0,5}`), anyField(depth), 1, 4),
		func(m map[string]any) amqp091.Table { return m })
}

func TestPropertiesRoundTrip(t *testing.T) {
	tables := anyTable(2)
	rapid.Check(t, func(t *rapid.T) {
		want := Message{ID: rapid.String().Draw(t, "id"), Priority: rapid.Uint8().Draw(t, "priority"), Headers: tables.Draw(t, "headers")}
		stored := AppendProperties(nil, &want)
		var got Message
		if err := ReadProperties(stored, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v, %v", got, err)
		}
		if ReadProperties(stored[:rapid.IntRange(0, len(stored)-1).Draw(t, "cut")], &got) == nil {
			t.Fatal("a cut went unnoticed")
		}
	})
}

func FuzzReadProperties(f *testing.F) {
	f.Add(AppendProperties(nil, &Message{ID: "a", Headers: amqp091.Table{"b": []any{1, "c", amqp091.Table{"d": nil}}}}))
	f.Fuzz(func(t *testing.T, stored []byte) {
		var m Message
		if ReadProperties(stored, &m) == nil {
			if err := ReadProperties(AppendProperties(nil, &m), &m); err != nil {
				t.Fatal(err)
			}
		}
	})
}
