//go:build servers

package ccbmdm_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

const extendedSite = `
bundle "ccb_mdm" {
  source = "builtin:ccb-mdm"
  dvms   = "dvms/ccb-mdm"
  retry  = { attempts = 2, backoff = "10ms" }
  notify = { technical_errors = true, connection = connection.mail, to = ["operations@utility.example"], count = 1, content = "single" }
}
connection "smtp" "mail" {
  host = "127.0.0.1"
  port = %d
  tls  = "none"
  from = "weir@utility.example"
}
connection "http" "service" {
  url  = %q
  soap = "1.1"
}
extension "enrich" {
  point = bundle.ccb_mdm.sp_sync.extension_point.request_post
  http { connection = connection.service }
}
`

// An extension service is down, a message parks, a mail arrives, the service returns, and a retry delivers.
func TestRecoveryFromAnOutage(t *testing.T) {
	var up atomic.Bool
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		envelope, err := io.ReadAll(r.Body)
		if err != nil || !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/xml")
		_, _ = io.WriteString(w, strings.ReplaceAll(string(envelope), "US/PACIFIC", "ENRICHED"))
	}))
	defer service.Close()
	mailpit, dir := testserver.Mailpit(t), filepath.Join(t.TempDir(), "site")
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), testserver.Weir(t), args...)
		cmd.Env = []string{"WEIR_LISTEN=127.0.0.1:0"}
		return cmd
	}
	weir := func(args ...string) string {
		t.Helper()
		output, err := command(append(args, "-C", dir)...).CombinedOutput()
		if err != nil {
			t.Fatalf("weir %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	weir("init", "ccb-mdm", dir)
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), fmt.Appendf(nil, extendedSite, mailpit.Port, service.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	weir("queue", "send", "OUCCBSPSyncRequest", "demo/messages/sp-disconnected.xml", "demo/messages/sp-reconnected.xml")
	running := testserver.Start(t, command("run", "-C", dir))
	await := func(what string, holds func() bool) {
		t.Helper()
		for end := time.Now().Add(time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatalf("%s never came\n%s", what, running.Log())
			}
		}
	}

	await("a mail", func() bool { return len(mailpit.Mails(t)) > 0 })
	if mail := mailpit.Mails(t)[0]; !strings.Contains(mail.Subject, "OUCCBOUMDMSPSyncReqEBF") || mail.To[0].Address != "operations@utility.example" {
		t.Errorf("the mail is %q, to %v", mail.Subject, mail.To)
	}
	if parked := weir("queue", "peek", "OUCCBSPSyncRequestError"); !strings.Contains(parked, strings.TrimSpace(read(t, "demo/messages/sp-disconnected.xml"))) {
		t.Errorf("the error queue holds\n%s", parked)
	}

	up.Store(true)
	weir("queue", "retry", "OUCCBSPSyncRequest")
	var delivered string
	await("both messages", func() bool {
		delivered = weir("queue", "peek", "OUMDMSPSyncRequest")
		return strings.Count(delivered, "ENRICHED") >= 2
	})
	if strings.Count(delivered, "ENRICHED") != 2 || strings.Index(delivered, "<sourceStatus>D<") > strings.Index(delivered, "<sourceStatus>C<") {
		t.Errorf("MDM must get the disconnection and then the reconnection, but has\n%s", delivered)
	}
	if answers := weir("queue", "peek", "OUCCBSPSyncResponse"); strings.Contains(answers, "exceptionInfo") {
		t.Errorf("CC&B was told of a technical error:\n%s", answers)
	}
}
