package step_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

// aggregating loads a flow with further attributes of consume, steps, and an aggregate of text.
func aggregating(consume, steps, key, closes string) (*dsl.Plan, error) {
	source := fmt.Sprintf(`queue "in" {}
queue "out" {}
flow "f" {
  consume {
    queue = queue.in
    %s
  }
  %s
  aggregate {
    key     = %s
    closes  = %s
    timeout = "1m"
    body    = join(" ", items)
    queue   = queue.out
  }
}`, consume, steps, key, closes)
	plan, diags := dsl.Load(block.File{FS: fstest.MapFS{"main.hcl": {Data: []byte(source)}}, Path: ".", Name: "."}, dsl.Options{Catalog: catalog.Kinds})
	if diags.HasErrors() {
		return nil, diags
	}
	return plan, nil
}

func TestAnAggregateMustBeOrderedByItsKey(t *testing.T) {
	const inBranch = "switch {\ndefault {\naggregate {\nkey = 1\ncloses = true\ntimeout = \"1m\"\nbody = 1\nqueue = queue.out\n}\n}\n}"
	for _, c := range []struct{ consume, steps, key, place, words string }{
		{"", `map "k" { body = 1 }`, "body", "", ""},
		{"", `map { body = 1 }`, "source", "", ""},
		{"order_by = body", `map "k" { body = 1 }`, "[ body, step.k ]", "", ""},
		{"ordered = false", "", "body", "main.hcl:10", "Remove ordered = false"},
		{"order_by = message.id", "", "body", "main.hcl:10", "a list that includes message.id"},
		{"", `map "k" { body = 1 }`, "step.k", "main.hcl:10", "it cannot read step"},
		{"", `map { body = 1 }`, "[message.id, body]", "main.hcl:10", "Write source in place of body"},
		{"", inBranch, "body", "main.hcl:11", "Misplaced aggregate"},
	} {
		_, err := aggregating(c.consume, c.steps, c.key, "true")
		if got := fmt.Sprint(err); (err == nil) != (c.words == "") || !strings.Contains(got, c.place) || !strings.Contains(got, c.words) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func deliver(ctx context.Context, box *sandbox.Sandbox, plan *dsl.Plan, id, body string, arrival executor.Arrival) sandbox.Result {
	return box.Run(ctx, executor.Input{Flow: plan.Flows[0], Message: &broker.Message{ID: id, Body: []byte(body)}, Arrival: arrival})
}

func TestGroupsHoldEachEventOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 50).Draw(t, "size")
		plan, err := aggregating("", `map { body = upper(body) }`, "substr(source, 0, 1)", fmt.Sprint("length(items) == ", size))
		if err != nil {
			t.Fatal(err)
		}
		box, open, seen := sandbox.New(plan, sandbox.Epoch), map[int][]string{}, map[int]bool{}
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 300), 100, 200).Draw(t, "events") {
			key, want := n%2, ""
			body := fmt.Sprintf("%c%0*d", 'a'+key, n, n)
			if !seen[n] {
				if seen[n], open[key] = true, append(open[key], strings.ToUpper(body)); len(open[key]) == size {
					want, open[key] = strings.Join(open[key], " "), nil
				}
			}
			result, got := deliver(t.Context(), box, plan, fmt.Sprint(n), body, executor.Arrival{}), ""
			for _, out := range result.Outputs {
				got += string(out.Body)
			}
			if got != want || result.Error != nil {
				t.Fatalf("after %d: got %q and %v, want %q", n, got, result.Error, want)
			}
		}
	})
}

func TestAnAppendWritesLittleHoweverLargeTheGroup(t *testing.T) {
	plan, err := aggregating("", "", `"k"`, `body == "end"`)
	if err != nil {
		t.Fatal(err)
	}
	box := sandbox.New(plan, sandbox.Epoch)
	if writes := deliver(t.Context(), box, plan, "alone", "end", executor.Arrival{}).State; len(writes) != 1 || len(writes[0].Value) > 40 {
		t.Errorf("a group of one wrote %+v", writes)
	}
	for i := range 2000 {
		written := 0
		for _, w := range deliver(t.Context(), box, plan, fmt.Sprint(i), strings.Repeat("x", 100), executor.Arrival{}).State {
			written += len(w.Key) + len(w.Value)
		}
		if written == 0 || written > 3500 {
			t.Fatalf("event %d wrote %d bytes", i, written)
		}
	}
}

func TestGroupsOfTwoKeysNeverShareAnID(t *testing.T) {
	plan, err := aggregating("", "", "body", "true")
	if err != nil {
		t.Fatal(err)
	}
	idOf := func(key string) string {
		return deliver(t.Context(), sandbox.New(plan, sandbox.Epoch), plan, "1", key, executor.Arrival{}).Outputs[0].ID
	}
	if a, again, b := idOf("a"), idOf("a"), idOf("b"); a != again || a == b {
		t.Errorf("a has the ids %s and %s, and b has %s", a, again, b)
	}
}

func TestARedeliveryWithNoIDIsParkedOnlyInDoubt(t *testing.T) {
	plan, err := aggregating("", "", `"k"`, `body == "end"`)
	if err != nil {
		t.Fatal(err)
	}
	box, again := sandbox.New(plan, sandbox.Epoch), executor.Arrival{Unnamed: true, Redelivered: true}
	if result := deliver(t.Context(), box, plan, "1", "x", again); result.Status != executor.Done {
		t.Errorf("the first: %+v", result)
	}
	if result := deliver(t.Context(), box, plan, "2", "x", again); result.Error == nil || result.Error.Code != "possible_duplicate" {
		t.Errorf("the second: %+v", result)
	}
}
