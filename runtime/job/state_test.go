package job_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/runtime/store"
)

// Each child stages more than fits in memory, and then forgets the odd keys that it can see.
const children = `
error_policy "skip" {
  business {
    log { message = error.message }
  }
}
flow "child" {
  error_policy = error_policy.skip
  param "name" {}
  output "o" {
    format      = "jsonl"
    name        = "${param.name}${file.number}"
    max_records = 2
  }
  for_each {
    in = range(11)
    map "page" { body = item }
    for_each {
      in = range(1000)
      set_state {
        state = state.s
        key   = [param.name, step.page * 1000 + item]
        value = step.page * 1000 + item
      }
    }
  }
  for_each {
    keys {
      state  = state.s
      prefix = param.name
    }
    filter { keep = item.value % 2 == 1 }
    set_state {
      state = state.s
      key   = item.key
      value = null
    }
  }
  for_each "left" {
    keys {
      state  = state.s
      prefix = param.name
    }
    filter { keep = item.value >= 0 }
  }
  get_state "early" {
    state = state.s
    key   = [param.name, 2]
  }
  write {
    output = output.o
    body   = [step.left.done, step.left.dropped, step.early]
  }
  transfer {
    output     = output.o
    connection = connection.files
  }
}
flow "parent" {
  param "stop" { default = true }
  set_state {
    state = state.s
    key   = ["a", 2]
    value = 0
  }
  set_state {
    state = state.s
    key   = "parent"
    value = run.attempt
  }
  for_each {
    in = ["a", "b"]
    call {
      flow   = flow.child
      params = { name = item }
    }
  }
  fail { when = param.stop }
}`

func TestAChildsStateTakesEffectOnlyOnceItHasDelivered(t *testing.T) {
	each(t, children, func(t *testing.T, s *site) {
		must(0, s.Store.Apply(t.Context(), store.Effects{State: []store.StateWrite{
			{State: "s", Key: "a\x001\x00", Value: []byte("1")}, {State: "s", Key: "a\x00old\x00", Value: []byte("-2")},
		}}))
		put(s.dir, "files/b2", "in the way")
		run := s.run(store.RunFailed, "parent")
		equal(t, s.files()["a1"]+s.files()["a2"], "5500\n1\n2\n")
		equal(t, []string{s.state("a", "2"), s.state("a", "1"), s.state("a", "10998"), s.state("b", "2"), s.state("parent")}, []string{"2", "", "10998", "", ""})
		contains(t, s.failures(run)[0], `a different file named "b2"`)

		s.resume(store.RunComplete, "parent", "stop=false")
		equal(t, []string{s.state("a", "2"), s.state("b", "2"), s.state("parent")}, []string{"2", "", "1"})
		var left int
		must(s.Store.Get(t.Context(), "SELECT count(*) FROM weir_staged", nil, &left))
		equal(t, left, 0)
	})
}

// incremental is the manual's recipe, with a way to stop it.
const incremental = `
state "sent" { keep = "7d" }
flow "changes" {
  param "stop_at" { default = 0 }
  output "changes" {
    format = "text"
    name   = "${run.number}"
    empty  = true
  }
  get_state "since" {
    state = state.s
    key   = "account"
  }
  sql "newest" {
    connection = connection.db
    query      = "select max(updated) as updated from account"
  }
  for_each {
    rows {
      connection = connection.db
      query      = "select id, updated from account where updated >= :since"
      params     = { since = timeadd(coalesce(step.since, "2000-01-01T00:00:00Z"), "-5m") }
      key        = ["updated", "id"]
    }
    commit_every = 2
    fail { when = item.id == param.stop_at }
    dedupe {
      state = state.sent
      key   = [item.id, item.updated]
    }
    write {
      output = output.changes
      body   = item.id
    }
  }
  transfer {
    output     = output.changes
    connection = connection.files
  }
  set_state {
    state = state.s
    key   = "account"
    value = step.newest[0].updated
  }
}`

func TestAnIncrementalExtractSkipsNoRow(t *testing.T) {
	each(t, incremental, func(t *testing.T, s *site) {
		s.exec("create table account (id integer, updated timestamptz)")
		add := func(ids, at string) {
			for id := range strings.FieldsSeq(ids) {
				s.exec("insert into account values (" + id + ", '2026-01-01T" + at + "Z')")
			}
		}
		add("1 2 3 4 5", "10:00:05")
		equal(t, s.run(store.RunFailed, "changes", "stop_at=3").Done, 2)
		s.resume(store.RunComplete, "changes", "stop_at=0")
		equal(t, s.files()["1"], "1\n2\n3\n4\n5\n")

		add("6", "10:00:00") // committed late
		s.run(store.RunComplete, "changes")
		equal(t, s.files()["2"], "6\n")

		// A run that is given up leaves nothing marked as sent.
		add("7 8 9", "10:00:09")
		s.run(store.RunFailed, "changes", "stop_at=9")
		s.run(store.RunComplete, "changes")
		equal(t, s.files()["4"], "7\n8\n9\n")
	})
}

func TestAResumedRunHasTheResultsOfItsEarlierSteps(t *testing.T) {
	const flow = `
flow "parse" {
  map {
    format = "xml"
    body   = { order = { "@xmlns" = "urn:x", line = [{ "@id" = "07" }, { "@id" = "08" }] } }
  }
}
flow "f" {
  param "stop" { default = true }
  call { flow = flow.parse }
  map "kept" { body = { id = uuid(), lines = body.order.line[*], to = queue.out, n = 1.10, at = inzone(run.started, "Asia/Tokyo") } }
  for_each {
    in           = step.kept.lines
    commit_every = 1
    publish {
      queue  = step.kept.to
      format = "text"
      body   = "${step.kept.id} ${step.kept.n} ${step.kept.at}"
    }
    fail { when = param.stop && item["@id"] == "08" }
  }
  publish { queue = queue.out }
}`
	s := newSite(t, flow)
	contains(t, s.run(store.RunFailed, "f").Error, "item 2: ")
	edited := open(t, s.dir, "", strings.Replace(flow, "  call {", "  log { message = 1 }\n  call {", 1))
	_, err := edited.jobs.Resume(t.Context(), edited.request("f"))
	contains(t, err.Error(), "the list of the flow's steps has changed")

	s.resume(store.RunComplete, "f", "stop=false")
	got := s.published()
	equal(t, got[1:], []string{got[0], `<order xmlns="urn:x"><line id="07"/><line id="08"/></order>`})
	contains(t, got[0], " 1.10 ", "+09:00")
}
