//go:build servers && linux

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

func onThisMachine(t *testing.T, env ...string) *replica {
	site, _ := filepath.Abs("site")
	addr := testserver.Addr(testserver.FreePort())
	return &replica{T: t, addr: addr, weir: func(args ...string) *exec.Cmd {
		cmd := exec.Command(testserver.Weir(t), append(args, "-C", site)...)
		cmd.Env = append([]string{"WEIR_LISTEN=" + addr, "WEIR_VAR_head_end_token=" + token}, env...)
		return cmd
	}}
}

// fill leaves a DVM edit, a delivered message, a parked one, and one held behind it.
func (r *replica) fill() {
	r.run("dvm", "set", "unit", "ccf", "billing=CCF")
	r.start("run")
	r.post("M-1", "kWh")
	r.post("M-2", "gal")
	r.post("M-2", "ccf")
	r.await("M-2", "errors", "list", "--status", "held")
}

// repair shows that all of fill is there.
func (r *replica) repair() {
	r.await("done", "trace", "M-1")
	r.run("dvm", "set", "unit", "gal", "billing=GALLON")
	r.run("errors", "retry", "--code", "dvm_miss")
	r.awaitUsage("M-2", "CCF")
	usage := r.run("queue", "peek", "BillingUsage")
	if strings.Count(usage, `"M-1"`) != 1 || strings.Count(usage, `"M-2"`) != 2 || strings.Index(usage, "GALLON") > strings.Index(usage, "CCF") {
		r.Errorf("want each read once, in order:\n%s", usage)
	}
}

func TestRestoringTheDataFolder(t *testing.T) {
	t.Parallel()
	data, restored, archive := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "weir.tar.gz")
	r := onThisMachine(t, "WEIR_DATA="+data)
	r.fill()
	r.process.Stop(syscall.SIGTERM)
	output(t, exec.Command("tar", "-czf", archive, "-C", data, "."))
	must(t, os.RemoveAll(data))

	output(t, exec.Command("tar", "-xzf", archive, "-C", restored))
	r = onThisMachine(t, "WEIR_DATA="+restored)
	r.start("run")
	r.repair()
}

func TestRestoringPostgreSQLToBeforeSomeErrors(t *testing.T) {
	t.Parallel()
	postgres := func(program string, args ...string) {
		path, err := testserver.Program(program, "postgresql")
		must(t, err)
		output(t, exec.Command(path, args...))
	}
	broker, dump := "WEIR_BROKER="+testserver.SharedRabbitMQ(t).VHost(t), filepath.Join(t.TempDir(), "weir.dump")
	database, restored := testserver.SharedPostgres(t).Database(t), testserver.SharedPostgres(t).Database(t)
	r := onThisMachine(t, broker, "WEIR_STORE="+database)
	r.fill()
	r.await("done", "trace", "M-1")
	postgres("pg_dump", "--format=custom", "--file", dump, database)
	r.post("M-3", "gal")
	r.await("M-3", "errors", "list")
	r.process.Stop(syscall.SIGTERM)

	postgres("pg_restore", "--no-owner", "--single-transaction", "--dbname", restored, dump)
	r = onThisMachine(t, broker, "WEIR_STORE="+restored)
	r.start("run")
	r.await("M-3", "errors", "list") // found again in its error queue
	r.repair()
	r.awaitUsage("M-3", "GALLON")
}
