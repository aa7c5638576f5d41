package job_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

const copyRows = `
flow "copy" {
  error_policy = error_policy.brisk
  param "threads" { default = 1 }
  param "max_errors" { default = 0 }
  param "bad" { default = "" }
  output "o" {
    format = "csv"
    name   = "${run.number}.csv"
    totals = { id = record.id }
    footer = [["total", file.records, file.totals.id]]
  }
  for_each {
    rows {
      connection = connection.db
      query      = "select id from n"
      key        = "id"
    }
    threads      = param.threads
    max_errors   = param.max_errors
    commit_every = 2
    write { output = output.o }
    publish { queue = queue.out }
    set_state {
      state = state.s
      key   = item.id
      value = true
    }
    sql {
      connection = connection.db
      statement  = "delete from n where id = :id"
      params     = item
    }
    sql {
      connection = connection.db
      statement  = "insert into copied values (:id)"
      params     = item
    }
    fail { when = contains(split(" ", param.bad), "${item.id}") }
  }
  transfer {
    output     = output.o
    connection = connection.files
  }
}`

func TestABadRecordIsUndoneAndReportedByItsKey(t *testing.T) {
	each(t, copyRows, func(t *testing.T, s *site) {
		s.numbers("7")
		s.exec("create table copied (id integer check (id <> 5))")
		run := s.run(store.RunComplete, "copy", "threads=3", "max_errors=2", "bad=2")
		equal(t, []int{run.Done, run.Failed, run.Threads}, []int{5, 2, 3})
		equal(t, s.files()["1.csv"], "id\n1\n3\n4\n6\n7\ntotal,5,21\n")
		equal(t, s.query("select id from copied order by id"), "1 3 4 6 7")
		equal(t, s.query("select id from n order by id"), "2 5")
		equal(t, s.state("1")+s.state("2")+s.state("5"), "true")
		equal(t, len(s.published()), 5)
		equal(t, s.query("select count(*) from weir_checkpoints"), "0")

		kept := must(s.Store.OldestErrors(t.Context(), store.ErrorFilter{Flow: "copy"}, 0))
		slices.SortFunc(kept, func(a, b store.Error) int { return strings.Compare(a.BusinessID, b.BusinessID) })
		equal(t, fmt.Sprint(kept[0].BusinessID, kept[0].Code, kept[0].Queue, kept[1].BusinessID, kept[1].Code), "id=2failedid=5sql_constraint")
	})
}

func TestAStatementSentLateIsBlamedOnItsOwnRow(t *testing.T) {
	each(t, strings.Replace(copyRows, "commit_every = 2", "commit_every = 100", 1), func(t *testing.T, s *site) {
		s.numbers("7")
		s.exec("create table copied (id integer check (id <> 3))")
		contains(t, s.run(store.RunFailed, "copy").Error, "main.hcl:36: sql_constraint: id=3: ")
		equal(t, s.query("select count(*) from n"), "7")
	})
}

// However often a run fails, resuming it gives what an unbroken one would.
func TestResumingGivesAnUnbrokenRunsResult(t *testing.T) {
	each(t, copyRows, func(t *testing.T, s *site) {
		s.numbers("12")
		s.exec("create table copied (id integer)")
		contains(t, s.run(store.RunFailed, "copy", "threads=2", "bad=4").Error, "id=4: ")
		equal(t, s.state("1"), "")
		equal(t, len(s.files()), 0)

		_, err := s.jobs.Start(t.Context(), s.request("copy"))
		contains(t, err.Error(), "run 1 of copy has changed a database and has not delivered its files")

		s.resume(store.RunFailed, "copy", "bad=6")
		run := s.resume(store.RunComplete, "copy", "bad=none")
		equal(t, []int{run.Number, run.Attempt, run.Done}, []int{1, 3, 12})
		equal(t, s.files()["1.csv"], "id\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\ntotal,12,78\n")
		equal(t, s.query("select count(*), sum(id) from copied"), "12,78")
		equal(t, s.state("1")+s.state("12"), "truetrue")
		equal(t, len(s.published()), 12)
		equal(t, must(s.Store.CountErrors(t.Context(), store.ErrorFilter{Statuses: store.Unsettled})), 0)
	})
}

func TestThreadsCoverEveryRowOnce(t *testing.T) {
	const flow = `
flow "extract" {
  for_each = { count = ["name", "id"], range = "id" }
  param "threads" {}
  output "o" {
    format = "text"
    name   = "${each.key}-${run.number}"
    empty  = true
  }
  for_each {
    rows {
      connection = connection.db
      query      = "select name, id from t"
      key        = each.value
      split      = each.key
    }
    threads = param.threads
    write {
      output = output.o
      body   = item.id
    }
  }
  transfer {
    output     = output.o
    connection = connection.files
  }
}`
	s := newSite(t, flow)
	s.exec("create table t (name text, id integer)")
	rapid.Check(t, func(t *rapid.T) {
		s.exec("delete from t")
		rows := []string{"('z', 99)"}
		for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(-20, 20), 0, 12, rapid.ID).Draw(t, "ids") {
			rows = append(rows, fmt.Sprintf("('%c', %d)", 'a'+id*id%3, id))
		}
		s.exec("insert into t values " + strings.Join(rows, ","))
		split := rapid.SampledFrom([][2]string{{"count", "name, id"}, {"range", "id"}}).Draw(t, "split")
		run := s.run(store.RunComplete, "extract."+split[0], fmt.Sprint("threads=", rapid.IntRange(1, 4).Draw(t, "threads")))
		got := strings.Join(strings.Fields(s.files()[fmt.Sprint(split[0], "-", run.Number)]), " ")
		if want := s.query("select id from t order by " + split[1]); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
	contains(t, s.run(store.RunFailed, "extract.count", "threads=17").Error, "17 threads need 34 sessions")
	for rows, words := range map[string]string{"('a', 1), ('a', 1)": "two rows have name=a id=1", "('a', 1), (null, 2)": "is null in 1 of"} {
		s.exec("delete from t", "insert into t values "+rows)
		contains(t, s.run(store.RunFailed, "extract.count", "threads=1").Error, "bad_key", words)
	}
}

const uploadFiles = `
bundle "upload" {
  source   = "builtin:ouaf-batch"
  template = "F1-PDUPL"
  folder   = connection.files
  glob     = "*.csv"
}
extension "load" {
  point = bundle.upload.extension_point.process_record
  sql {
    connection = connection.db
    statement  = "insert into loaded values (:id)"
    params     = { id = tonumber(item.id) }
  }
}`

func zipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write([]byte(text)))
	must(0, packer.Close())
	return packed.String()
}

func TestAFileCommitsAsAWholeAndIsRenamedByItsOutcome(t *testing.T) {
	each(t, strings.Replace(uploadFiles, "*.csv", "*.gz", 1), func(t *testing.T, s *site) {
		s.exec("create table loaded (id integer primary key)")
		put(s.dir, "files/a.gz", zipped("id,note\n1,\nx,\n2,\n"))
		put(s.dir, "files/b.gz", zipped("id,note\n3,\n1,again\n4,,too many\n5,\n"))
		whole := zipped("id,note\n6,\n")
		put(s.dir, "files/c.gz", whole[:len(whole)-3])
		put(s.dir, "files/d.gz", zipped("id,note\n7,\n"))
		run := s.run(store.RunFailed, "F1-PDUPL", "max_errors=1")
		contains(t, run.Error, "file_rejected: 2 of the files")
		equal(t, s.query("select id from loaded order by id"), "1 2 7")
		equal(t, slices.Sorted(maps.Keys(s.files())), []string{"a.gz.1.done", "b.gz.1.error", "c.gz.1.error", "d.gz.1.done"})
		equal(t, must(s.Store.CountErrors(t.Context(), store.ErrorFilter{Statuses: store.Unsettled})), 5) // with the run's own
		_, err := s.jobs.Resume(t.Context(), s.request("F1-PDUPL", "business_date=2020-01-01"))
		contains(t, fmt.Sprint(err), "has already worked with the param business_date")
		var listed []string
		for _, file := range must(s.Store.RunFiles(t.Context(), run.ID)) {
			listed = append(listed, fmt.Sprint(file.Name, " ", file.Records))
		}
		equal(t, listed, []string{"a.gz.1.done 2", "b.gz.1.error 0", "c.gz.1.error 0", "d.gz.1.done 1"})
		failures := s.failures(run)
		equal(t, len(failures), 4)
		for i, place := range []string{"a.gz line 3: ", "b.gz line 3: ", "b.gz line 4: ", "c.gz: "} {
			contains(t, failures[i], place)
		}
	})
}

func TestAFileThatIsStillArrivingIsLeftForTheNextRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // so that the job's wait cannot end before the next write
		s := newSite(t, uploadFiles)
		s.exec("create table loaded (id integer)")
		put(s.dir, "files/a.csv", "id\n1\n")
		put(s.dir, "files/b.csv", "id\n2")
		arriving := must(os.OpenFile(filepath.Join(s.dir, "files/b.csv"), os.O_APPEND|os.O_WRONLY, 0))
		var writing sync.WaitGroup
		defer writing.Wait()
		defer arriving.Close()
		writing.Go(func() {
			for err := error(nil); err == nil; time.Sleep(time.Millisecond) { // until it is closed
				_, err = arriving.WriteString("\n3")
			}
		})
		s.run(store.RunComplete, "F1-PDUPL")
		equal(t, slices.Sorted(maps.Keys(s.files())), []string{"a.csv.1.done", "b.csv"})
	})
}

func TestBadRecordsInALongFileLeaveAllTheOthers(t *testing.T) {
	each(t, uploadFiles, func(t *testing.T, s *site) {
		s.exec("create table loaded (id integer primary key)")
		lines := []string{"id"}
		for id := 1; id <= 1000; id++ {
			lines = append(lines, fmt.Sprint(id))
		}
		lines[250], lines[251], lines[1000] = "x", "1", "999" // the ends of waves
		put(s.dir, "files/a.csv", strings.Join(lines, "\n"))
		failures := s.failures(s.run(store.RunComplete, "F1-PDUPL", "max_errors=3"))
		equal(t, s.query("select count(*), sum(id) from loaded"), fmt.Sprint("997,", 500500-250-251-1000))
		equal(t, len(failures), 3)
		contains(t, strings.Join(failures, " "), "a.csv line 251: ", "a.csv line 252: ", "a.csv line 1001: ")
	})
}

func TestEachFileOpensOnceAndKeepsItsColumns(t *testing.T) {
	s := newSite(t, `
format "csv" "marked" { encoding = "utf-8-bom" }
flow "f" {
  for_each = { rolled = 2, shared = null }
  output "o" {
    format      = format.marked
    name        = each.value == null ? "all" : "${file.number}"
    max_records = each.value
  }
  for_each {
    in      = [{ a = 1, b = 2 }, { a = 3, b = 4 }, { b = 6, a = 5 }]
    threads = each.value == null ? 2 : 1
    write { output = output.o }
  }
  transfer {
    output     = output.o
    connection = connection.files
  }
}`)
	s.run(store.RunComplete, "f.rolled")
	s.run(store.RunComplete, "f.shared")
	const opening = "\uFEFFa,b\n"
	equal(t, s.files(), map[string]string{"1": opening + "1,2\n3,4\n", "2": opening + "5,6\n", "all": opening + "1,2\n3,4\n5,6\n"})
}

func TestAFileThatChangedIsNotResumed(t *testing.T) {
	s := newSite(t, `
flow "read" {
  param "bad" {}
  for_each {
    records {
      connection = connection.files
      file       = "in.jsonl"
      format     = "jsonl"
    }
    threads      = 1
    commit_every = 1
    fail { when = item == param.bad }
    publish { queue = queue.out }
  }
}`)
	put(s.dir, "files/in.jsonl", "1\n2\n3\n")
	contains(t, s.run(store.RunFailed, "read", "bad=3").Error, "in.jsonl line 3: ")
	put(s.dir, "files/in.jsonl", "2\n3\n")
	contains(t, s.resume(store.RunFailed, "read", "bad=0").Error, "the file in.jsonl has changed")
	put(s.dir, "files/in.jsonl", "1\n2\n4\n")
	s.resume(store.RunComplete, "read")
	equal(t, s.published(), []string{"1", "2", "4"})
}

const perMessage = `
flow "store" {
  error_policy = error_policy.brisk
  consume {
    queue  = queue.out
    format = "json"
  }
  output "o" {
    format = "jsonl"
    name   = "${message.id}.jsonl.gz"
  }
  for_each {
    in         = body.ids
    threads    = 4
    max_errors = body.allow
    write { output = output.o }
    call {
      flow   = flow.insert
      params = { id = item }
    }
  }
  for_each "seen" {
    rows {
      connection = connection.db
      query      = "select id from t"
      key        = "id"
    }
    collect = item.id
    filter { keep = item.id > 1 }
  }
  fail { when = body.refuse == true }
  transfer {
    output     = output.o
    connection = connection.files
  }
  map { body = step.seen.results }
}
flow "insert" {
  param "id" {}
  sql {
    connection = connection.db
    statement  = "insert into t values (:id)"
    params     = param
  }
}`

func TestAMessagesStatementsCommitTogether(t *testing.T) {
	each(t, perMessage, func(t *testing.T, s *site) {
		s.exec("create table t (id integer primary key)")
		for _, body := range []string{`{"ids":[1,2,1]}`, `{"ids":[1,2],"refuse":true}`} {
			equal(t, s.message("store", body).Status, executor.Failed)
			equal(t, s.query("select id from t"), "")
		}
		outcome := s.message("store", `{"ids":[1,2,1,3],"allow":1}`)
		equal(t, string(must(outcome.Body.Bytes())), "[2,3]")
		contains(t, outcome.Handled[0].Message, "item 3: ")
		equal(t, s.query("select id from t order by id"), "1 2 3")
		unpacked := must(gzip.NewReader(strings.NewReader(s.files()["m.jsonl.gz"])))
		equal(t, string(must(io.ReadAll(unpacked))), "1\n2\n3\n")
	})
}

func TestTurnsThatRunAtOnceAreKeptInOrder(t *testing.T) {
	s := newSite(t, `
flow "fan" {
  for_each {
    in         = range(200)
    threads    = 4
    max_errors = 1
    fail { when = item == 7 }
    publish {
      queue = queue.out
      body  = "${item}${loop.last ? "." : ""}"
    }
  }
}`)
	outcome := s.message("fan", "")
	ids := map[string]bool{}
	for i, out := range outcome.Outputs[:198] {
		equal(t, string(out.Body), fmt.Sprint(i+min(i/7, 1)))
		ids[out.ID] = true
	}
	equal(t, string(outcome.Outputs[198].Body), "199.")
	equal(t, len(ids), 198)
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	const sql = "sql {\n connection = connection.db\n %s\n}"
	for steps, words := range map[string]string{
		fmt.Sprintf(sql, `query = "select ${body.id}"`):                        "main.hcl:4,10-29: Value not known at load",
		fmt.Sprintf(sql, "query = \"select :acount\"\nparams = {account = 1}"): `the bind :acount, and params has no acount. Did you mean "account"?`,
		fmt.Sprintf(sql, ""):                                                           "needs either query",
		"for_each {\n log { message = 1 }\n}":                                          "exactly one of in, rows",
		"for_each {\n in = []\n threads = 65\n log { message = 1 }\n}":                 "must be at most 64",
		"schedule {\n cron = \"* * *\"\n}\nlog { message = 1 }":                        "main.hcl:3,9-16: Invalid schedule",
		"schedule { cron = \"@daily\" }\nparam \"p\" {}\nlog { message = 1 }":          "p needs a default",
		"output \"o\" {\n format = \"json\"\n name = 1\n}\nlog { message = 1 }":        "holds one document",
		"output \"o\" {\n format = \"csv\"\n name = 1\n}\nwrite { output = output.o }": "no transfer step delivers them",
	} {
		_, err := load(t.TempDir(), "flow \"f\" {\n"+steps+"\n}\n")
		contains(t, fmt.Sprint(err), words)
	}
}
