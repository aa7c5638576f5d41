//go:build servers

package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weirflow/weir/runtime/preview"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestPlanAgainstGit(t *testing.T) { runScripts(t, "testdata/git") }

func TestPlanOnRabbitMQAndPostgreSQL(t *testing.T) {
	runScripts(t, "testdata/live", "WEIR_BROKER="+testserver.RabbitMQ(t).VHost(t), "WEIR_STORE="+testserver.Postgres(t).Database(t))
}

const surveyedSite = `
variable "token" { sensitive = true }
connection "http" "api" {
  url = "https://api.example"
  bearer { token = var.token }
}
connection "sql" "db" { url = "postgres://weir:MARKER@db.example/billing" }
queue "kept" {}
`

func TestPlanOnlyReads(t *testing.T) {
	rabbit, database, site := testserver.RabbitMQ(t), testserver.Postgres(t).Database(t), t.TempDir()
	vhost := rabbit.VHost(t)
	weir := func(args ...string) *exec.Cmd {
		return exec.Command("weir", append(args, "-C", site, "--broker", vhost, "--store", database, "--var", "token=MARKER")...)
	}
	db, err := sql.Open("pgx", database)
	must(t, err)
	defer db.Close()
	// A row's xmin changes whenever it is written, even with the same values.
	everything := func() string {
		var rows string
		must(t, db.QueryRow(`SELECT coalesce(string_agg(tablename || query_to_xml('SELECT xmin, * FROM ' || tablename, true, false, '')::text, '' ORDER BY tablename), '')
			FROM pg_tables WHERE schemaname = current_schema()`).Scan(&rows))
		for _, kind := range []string{"queues", "exchanges", "bindings"} {
			rows += string(rabbit.API(t, http.MethodGet, kind+"/"+path.Base(vhost)+"?columns=name,arguments,source,destination", ""))
		}
		return rows
	}
	plan := func(want string) {
		t.Helper()
		before := everything()
		var warnings strings.Builder
		cmd := weir("plan", "--json")
		cmd.Stderr = &warnings
		output, err := cmd.Output()
		var report preview.Report
		if all := string(output) + warnings.String(); err != nil || json.Unmarshal(output, &report) != nil || strings.Contains(all, "MARKER") || strings.Contains(all, "guest") {
			t.Fatalf("%v: %s", err, all)
		}
		got := fmt.Sprint(report.Live.NewQueues)
		for _, hazard := range report.Live.Hazards {
			got += " " + hazard.Code + ":" + hazard.Subject
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if after := everything(); after != before {
			t.Errorf("plan changed the environment from\n%s\nto\n%s", before, after)
		}
	}
	must(t, os.WriteFile(filepath.Join(site, "main.hcl"), []byte(surveyedSite), 0o600))
	plan("[kept keptError]")

	running := testserver.Start(t, weir("run", "--listen", "127.0.0.1:0"))
	var deployed *store.Deployment
	must(t, store.Poll(t.Context(), func() (bool, error) {
		select {
		case <-running.Exited():
			return true, fmt.Errorf("weir run ended: %s", running.Log())
		default:
		}
		s, err := store.OpenReadOnly(t.Context(), database, "")
		if err != nil {
			return false, nil
		}
		defer s.Close()
		if s.SetSetting(t.Context(), "any", []byte("thing")) == nil {
			t.Error("a store opened for reading took a write")
		}
		deployed, err = s.LastDeployment(t.Context())
		return deployed != nil, err
	}))
	running.Stop(syscall.SIGTERM)
	if recorded := fmt.Sprintf("%+v", *deployed.Site); strings.Contains(recorded, "MARKER") || !strings.Contains(recorded, "db.example") {
		t.Errorf("the store has %s", recorded)
	}
	plan("[]")

	rabbit.API(t, http.MethodPut, "queues/"+path.Base(vhost)+"/classic", `{"durable":true}`)
	must(t, os.WriteFile(filepath.Join(site, "more.hcl"), []byte(`
queue "classic" {}
queue "theirs" { managed = false }
queue "bound" {
  binding { exchange = "absent" }
}`), 0o600))
	plan("[classicError boundError] queue_differs:classic queue_missing:theirs queue_missing:theirsError exchange_missing:bound")
}
