//go:build servers && linux

// Package deploy_test runs the example site as the deployment guide and the runbook say to.
package deploy_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const token = "a-token-for-the-head-end"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command that must succeed.
func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, text)
	}
	return string(text)
}

// replica is one place where the example site runs.
type replica struct {
	*testing.T
	addr    string
	weir    func(args ...string) *exec.Cmd
	process *testserver.Process
}

func (r *replica) start(args ...string) {
	r.Helper()
	r.process = testserver.Start(r.T, r.weir(args...))
	r.await("ready\n", "health", "--ready")
}

// await runs weir until it succeeds and prints the words.
func (r *replica) await(words string, args ...string) {
	r.Helper()
	must(r.T, r.process.Await(func() error {
		if text, err := r.weir(args...).CombinedOutput(); err != nil || !strings.Contains(string(text), words) {
			return fmt.Errorf("weir %v did not print %q, but %s", args, words, text)
		}
		return nil
	}))
}

func (r *replica) run(args ...string) string {
	r.Helper()
	return output(r.T, r.weir(args...))
}

func (r *replica) post(meter, unit string) {
	r.Helper()
	read := fmt.Sprintf(`{"meter": %q, "unit": %q, "quantity": 12.5, "at": "2027-03-01T06:00:00Z"}`, meter, unit)
	request, _ := http.NewRequest(http.MethodPost, "http://"+r.addr+"/reads", strings.NewReader(read))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(r.T, err)
	response.Body.Close()
	if response.StatusCode/100 != 2 {
		r.Fatalf("the read was answered with %s\n%s", response.Status, r.process.Log())
	}
}

// awaitUsage waits for a meter's usage, whose day is the one before its read's in UTC.
func (r *replica) awaitUsage(meter, unit string) {
	r.Helper()
	r.await(fmt.Sprintf(`{"meter":%q,"unit":%q,"quantity":12.5,"day":"2027-02-28"}`, meter, unit), "queue", "peek", "BillingUsage")
}
