package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/store/storetest"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func failure(id string, changes ...func(*store.Error)) store.Error {
	e := store.Error{
		ID: id, Flow: "site.sync", FlowName: "Sync", Queue: "In", ErrorQueue: "InError", BusinessID: "sp-" + id,
		Time: noon, Class: value.Business, Code: "dvm_miss", Text: "no row for XX", At: "main.hcl:7", Status: store.Parked,
		Message: broker.Message{ID: "m-" + id, Body: []byte("<sp>" + id + "</sp>")},
	}
	for _, change := range changes {
		change(&e)
	}
	return e
}

func keyed(key string, status store.Status) func(*store.Error) {
	return func(e *store.Error) { e.OrderKey, e.Status = key, status }
}

func retryOf(id string) func(*store.Error) { return func(e *store.Error) { e.RetryOf = id } }

func record(t fataler, s *store.Store, list ...store.Error) {
	t.Helper()
	check(t, s.Apply(ctx, store.Effects{Errors: list}))
}

func ids(list []store.Error, err error) string {
	return strings.Join(each(must(list, err), func(e store.Error) string { return e.ID }), " ")
}

func richMessage() broker.Message {
	return broker.Message{
		ID: "m\x00", CorrelationID: "c", ReplyTo: "r", ContentType: "text/xml", ContentEncoding: "gzip", Type: "t", AppID: "a",
		Priority: 9, Timestamp: noon, Body: []byte("\x00\xff<a/>"),
		Headers: amqp091.Table{
			"nil": nil, "bool": true, "i8": int8(-8), "u8": uint8(200), "i16": int16(-16), "u16": uint16(60000),
			"i32": int32(-32), "u32": uint32(1 << 31), "i64": int64(-1 << 63), "f32": float32(-1.5), "f64": -2.25,
			"text": "\xff\x00", "bytes": []byte{0}, "time": noon, "decimal": amqp091.Decimal{Scale: 2, Value: -314},
			"list": []any{"a", []any{}, amqp091.Table{"deep": int32(1)}},
		},
	}
}

func TestErrorKeepsItsMessageWhateverItsText(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		junk := string(noise(40_000))
		record(t, s, failure("a", func(e *store.Error) {
			e.Message, e.OrderKey = richMessage(), junk
			e.BusinessID, e.Code, e.At, e.Text = junk, junk, junk, "bad \x00\xff"+junk
			e.Details = map[string]string{"value": "X\x00"}
		}), failure("empty", func(e *store.Error) { e.Message = broker.Message{} }))

		e := must(s.GetError(ctx, "a"))
		equal(t, e.Message, richMessage())
		equal(t, strings.HasPrefix(e.Text, "bad \uFFFD\uFFFD") && len(e.Text) <= store.MaxErrorText, true)
		equal(t, e.Details, map[string]string{"value": "X\uFFFD"})
		equal(t, must(s.Holds(ctx, "site.sync")), []store.Hold{{Key: junk, ErrorID: "a", Status: store.Parked}})
		equal(t, ids(s.Errors(ctx, store.ErrorFilter{BusinessID: junk, Code: junk, Text: "\x00\xff<a"}, 0)), "a")
		equal(t, must(s.GetError(ctx, "empty")).Message, broker.Message{Body: []byte{}})

		_, err := s.GetError(ctx, "b")
		equal(t, errors.Is(err, store.ErrNotFound), true)
	})
}

func TestSearch(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		record(t, s, failure("a"),
			failure("b", func(e *store.Error) { e.Flow, e.FlowName, e.Queue, e.ErrorQueue = "site.bill", "Bill", "B", "BError" }),
			failure("c", func(e *store.Error) { e.Code, e.Text, e.At = "timeout", "MDM took 100% too long", "main.hcl:9" }),
			failure("d", func(e *store.Error) { e.Status, e.Time = store.Handled, noon.Add(time.Hour) }))
		for _, c := range []struct {
			filter store.ErrorFilter
			want   string
		}{
			{store.ErrorFilter{}, "d c b a"},
			{store.ErrorFilter{IDs: []string{"a", "c", "z"}}, "c a"},
			{store.ErrorFilter{Flow: "site.bill"}, "b"},
			{store.ErrorFilter{Flow: "Bill"}, "b"},
			{store.ErrorFilter{Queue: "B"}, "b"},
			{store.ErrorFilter{Queue: "BError"}, "b"},
			{store.ErrorFilter{ErrorQueue: "B"}, ""},
			{store.ErrorFilter{BusinessID: "sp-c"}, "c"},
			{store.ErrorFilter{Code: "timeout"}, "c"},
			{store.ErrorFilter{At: "main.hcl:7", Statuses: store.Waiting}, "b a"},
			{store.ErrorFilter{Statuses: []store.Status{"it's no status"}}, ""},
			{store.ErrorFilter{Since: noon.Add(time.Hour)}, "d"},
			{store.ErrorFilter{Until: noon.Add(time.Hour)}, "c b a"},
			{store.ErrorFilter{After: 1, Before: 4}, "c b"},
			{store.ErrorFilter{Text: "mdm TOOK"}, "c"},
			{store.ErrorFilter{Text: "%"}, "c"},
			{store.ErrorFilter{Text: "<sp>b<"}, "b"},
			{store.ErrorFilter{Text: "<SP>B<"}, "b"},
			{store.ErrorFilter{Text: "<sp>e<"}, ""},
		} {
			if got := ids(s.Errors(ctx, c.filter, 0)); got != c.want {
				t.Errorf("%+v: got %q, want %q", c.filter, got, c.want)
			}
			equal(t, must(s.CountErrors(ctx, c.filter)), len(strings.Fields(c.want)))
		}
		equal(t, ids(s.Errors(ctx, store.ErrorFilter{Before: 4}, 2)), "c b")
		equal(t, ids(s.OldestErrors(ctx, store.ErrorFilter{After: 1}, 2)), "b c")

		groups := must(s.ErrorGroups(ctx, store.ErrorFilter{}, 0))
		equal(t, each(groups, func(g store.ErrorGroup) string { return fmt.Sprint(g.Count, g.Newest.ID, g.Last.Sub(g.First)) }),
			[]string{"2d1h0m0s", "1c0s", "1b0s"})
	})
}

func TestTextSearchMissesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		const size = 40
		all := noise(300 * size)
		bodies := slices.Collect(slices.Chunk(all, size))
		for batch := range slices.Chunk(bodies, 50) {
			record(t, s, each(batch, func(body []byte) store.Error {
				return store.Error{ID: store.NewID(), Message: broker.Message{Body: body}}
			})...)
		}
		rapid.Check(t, func(t *rapid.T) {
			i, from := rapid.IntRange(0, len(bodies)-1).Draw(t, "body"), rapid.IntRange(0, size-4).Draw(t, "from")
			text := string(bodies[i][from:rapid.IntRange(from+4, size).Draw(t, "to")])
			equal(t, each(must(s.Errors(ctx, store.ErrorFilter{Text: text}, 0)), func(e store.Error) int64 { return e.Seq }), []int64{int64(i + 1)})
		})
	})
}

func TestHoldsKeepTheirFirstOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		holds := func() string { return fmt.Sprint(must(s.Holds(ctx, "site.sync"))) }
		record(t, s, failure("a", keyed("k", store.Parked)), failure("free"), failure("answered", keyed("k", store.Handled)),
			failure("b", keyed("k", store.Held)), failure("c", keyed("k", store.Held)))
		equal(t, holds(), "[{k a parked} {k b held} {k c held}]")
		equal(t, must(s.Blocker(ctx, "c")), "a")

		equal(t, must(s.SetStatus(ctx, []string{"a"}, store.Retrying, "ann")), 1)
		equal(t, holds(), "[{k a retrying} {k b held} {k c held}]")

		// The retry fails so that its key cannot be read, and must go on holding it.
		again := store.Effects{Errors: []store.Error{failure("a2", retryOf("a")), failure("a3", retryOf("a2"))}}
		check(t, s.Apply(ctx, again))
		equal(t, holds(), "[{k a3 parked} {k b held} {k c held}]")
		equal(t, ids(s.ErrorHistory(ctx, "a2")), "a a2 a3")
		first := must(s.GetError(ctx, "a"))
		equal(t, fmt.Sprintf("%s %s %s", first.Status, first.ChangedBy, first.Message.Body), "retried ann <sp>a</sp>")

		check(t, s.Apply(ctx, store.Effects{Resolved: []string{"a3", "unknown"}}))
		equal(t, must(s.SetStatus(ctx, []string{"a3"}, store.Retrying, "late")), 0)
		last := must(s.GetError(ctx, "a3"))
		equal(t, fmt.Sprintf("%s %s", last.Status, last.ChangedBy), "resolved late")
		check(t, s.Apply(ctx, again, again))
		equal(t, holds(), "[{k b held} {k c held}]")
		equal(t, must(s.Blocker(ctx, "b")), "")
		equal(t, must(s.LastErrorSeq(ctx)), 7)
	})
}

func TestApplyIsAllOrNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		must(s.Exec(ctx, `DROP TABLE weir_state`))
		fails(t, s.Apply(ctx, store.Effects{Errors: []store.Error{failure("a")}, State: []store.StateWrite{{Key: "k"}}}), "weir_state")
		equal(t, ids(s.Errors(ctx, store.ErrorFilter{}, 0)), "")
	})
}

func TestPurgeTakesOnlyWhatIsSettledSweptAndArchived(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		list := []store.Error{failure("parked"), failure("retrying"), failure("discarded")}
		for i := range 600 {
			list = append(list, failure(fmt.Sprint(i), keyed("", store.Handled)))
		}
		record(t, s, list...)
		must(s.SetStatus(ctx, []string{"retrying"}, store.Retrying, ""))
		must(s.SetStatus(ctx, []string{"discarded"}, store.Discarded, ""))

		n, err := s.PurgeErrors(ctx, store.ErrorFilter{}, func([]store.Error) error { return errors.New("disk full") })
		fails(t, err, "disk full")
		equal(t, n, 0)

		var archived []store.Error
		equal(t, must(s.PurgeErrors(ctx, store.ErrorFilter{}, func(batch []store.Error) error {
			archived = append(archived, batch...)
			return nil
		})), 600)
		equal(t, string(archived[599].Message.Body), "<sp>599</sp>")
		equal(t, ids(s.Errors(ctx, store.ErrorFilter{Text: "no row for"}, 0)), "discarded retrying parked")

		check(t, s.Swept(ctx, "InError", must(s.ErrorsVersion(ctx))))
		equal(t, must(s.PurgeErrors(ctx, store.ErrorFilter{}, nil)), 1)
		equal(t, ids(s.Errors(ctx, store.ErrorFilter{}, 0)), "retrying parked")
		var filters int
		must(s.Get(ctx, `SELECT count(*) FROM weir_error_text`, nil, &filters))
		equal(t, filters, 1)
	})
}
