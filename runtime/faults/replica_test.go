//go:build servers

package faults

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

// replica is one `weir run`, through all its restarts.
type replica struct {
	*testserver.Process
	rig  *rig
	addr string
}

func (r *rig) command(brokerURL, storeURL string, args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "WEIR_BROKER="+brokerURL, "WEIR_STORE="+storeURL, "WEIR_DATA="+r.data)
	return cmd
}

// operate runs a command as an operator would, whose network is sound.
func (r *rig) operate(args ...string) string {
	r.t.Helper()
	var problems bytes.Buffer
	cmd := r.command(r.brokerURL, r.storeURL, args...)
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("weir %v: %v\n%s", args, err, &problems)
	}
	return string(output)
}

// launch starts another replica, and does not wait for it.
func (r *rig) launch() *replica {
	p := &replica{rig: r, addr: testserver.Addr(testserver.FreePort())}
	r.replicas = append(r.replicas, p)
	p.start()
	return p
}

func (p *replica) start() {
	r := p.rig
	brokerURL, storeURL := r.brokerURL, r.storeURL
	if r.brokerLink != nil {
		brokerURL = r.brokerLink.url
	}
	if r.storeLink != nil {
		storeURL = r.storeLink.url
	}
	cmd := r.command(brokerURL, storeURL, "run", "--listen", p.addr, "--log-format", "json", "--grace", r.grace.String())
	process, err := r.host.Run(cmd)
	must(r.t, err)
	p.Process = process
}

// terminate stops the replica as a deployment does.
func (p *replica) terminate() {
	p.rig.t.Helper()
	if p.Stop(syscall.SIGTERM); p.ExitCode() != 0 {
		p.rig.t.Fatalf("SIGTERM ended weir with the code %d", p.ExitCode())
	}
}

// get gives a status of 0 if weir does not answer.
func (p *replica) get(path string) (status int, text string) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get("http://" + p.addr + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func (p *replica) awaitReady() {
	p.rig.t.Helper()
	p.rig.eventually("/readyz answers 200", func() bool {
		status, _ := p.get("/readyz")
		return status == http.StatusOK
	})
}

func (p *replica) isUnready(pattern string) bool {
	status, text := p.get("/readyz")
	return status == http.StatusServiceUnavailable && regexp.MustCompile(pattern).MatchString(text)
}

func (p *replica) awaitUnready(pattern string) {
	p.rig.t.Helper()
	p.rig.eventually("/readyz answers 503 with "+pattern, func() bool { return p.isUnready(pattern) })
}

// complaints counts the warnings and errors after an offset in the log, by what they are about.
func (p *replica) complaints(offset int) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(p.Log()[offset:]) {
		var entry struct{ Level, Msg, For string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Level != "INFO" {
			counts[strings.TrimSpace(entry.Msg+" "+entry.For)]++
		}
	}
	return counts
}

func (p *replica) logs(text string) bool { return strings.Contains(p.Log(), text) }
