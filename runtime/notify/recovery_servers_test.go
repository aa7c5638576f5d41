//go:build servers

package notify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

// deployment is a site that the weir binary runs on RabbitMQ and PostgreSQL.
type deployment struct {
	t           *testing.T
	binary, dir string
	environment []string
}

func deploy(t *testing.T, source string) *deployment {
	d := &deployment{t, testserver.Weir(t), t.TempDir(),
		[]string{"WEIR_BROKER=" + testserver.SharedRabbitMQ(t).VHost(t), "WEIR_STORE=" + testserver.SharedPostgres(t).Database(t)}}
	must(t, os.WriteFile(filepath.Join(d.dir, "main.hcl"), []byte(source), 0o600))
	return d
}

func (d *deployment) command(args ...string) *exec.Cmd {
	cmd := exec.Command(d.binary, args...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), d.environment...)
	return cmd
}

func (d *deployment) start() *testserver.Process {
	return testserver.Start(d.t, d.command("run", "--listen", "127.0.0.1:0"))
}

func (d *deployment) weir(args ...string) string {
	d.t.Helper()
	var problems bytes.Buffer
	cmd := d.command(args...)
	cmd.Stderr = &problems
	output, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("weir %v: %v\n%s", args, err, &problems)
	}
	return string(output)
}

func (d *deployment) send(bodies ...string) {
	args := []string{"queue", "send", "in"}
	for i, body := range bodies {
		args = append(args, fmt.Sprint(i, ".json"))
		must(d.t, os.WriteFile(filepath.Join(d.dir, args[len(args)-1]), []byte(body), 0o600))
	}
	d.weir(args...)
}

func (d *deployment) take(n int) (bodies []string) {
	eventually(d.t, "the messages were delivered", func() bool {
		for line := range strings.Lines(d.weir("queue", "take", "out", "--json")) {
			var message struct{ Body string }
			must(d.t, json.Unmarshal([]byte(line), &message))
			bodies = append(bodies, message.Body)
		}
		return len(bodies) >= n
	})
	return bodies
}

// awaitSettled waits for the history, which hears of a message once it is acknowledged and
// its errors are recorded. Its output can be taken before that.
func (d *deployment) awaitSettled(processed, failed int) {
	d.t.Helper()
	eventually(d.t, "the messages were settled", func() bool {
		return strings.Contains(d.weir("queue", "report", "in", "--json"), fmt.Sprintf(`"processed":%d,"failed":%d}`, processed, failed))
	})
}

func TestRecoveryFromAnExtensionServiceThatWasDown(t *testing.T) {
	var up atomic.Bool
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !up.Load() {
			http.Error(w, "down for the night", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Write(bytes.ReplaceAll(body, []byte("plain"), []byte("enriched")))
	}))
	defer service.Close()
	pit := testserver.Mailpit(t)
	d := deploy(t, mailing(pit.Port, `count = 1`)+`
queue "in" {}
queue "out" {}
connection "http" "enrich" { url = "`+service.URL+`" }
extension_point "before_send" { description = "Enriches an order." }
extension "enrich" {
  point = extension_point.before_send
  http { connection = connection.enrich }
}
error_policy "brief" {
  retry {
    attempts = 2
    backoff  = "10ms"
  }
}
flow "orders" {
  error_policy = error_policy.brief
  consume {
    queue    = queue.in
    format   = "json"
    id       = body.n
    order_by = body.account
  }
  extend { point = extension_point.before_send }
  publish { queue = queue.out }
}`)
	replicas := []*testserver.Process{d.start(), d.start()}
	var sent, want []string
	for n := 1; n <= 5; n++ {
		sent = append(sent, fmt.Sprintf(`{"n":%d,"account":"A","state":"plain"}`, n))
		want = append(want, fmt.Sprintf(`{"n":%d,"account":"A","state":"enriched"}`, n))
	}
	d.send(sent...)
	eventually(t, "a mail came", func() bool { return len(pit.Mails(t)) > 0 })
	mail := pit.Mails(t)[0]
	t.Log(mail.Subject + "\n" + mail.Text)
	has(t, mail.Subject, "1 error in orders")
	has(t, mail.Text, "503", "Newest: 1, parked in inError", "weir errors retry --flow orders")
	_, command, _ := strings.Cut(mail.Text, "weir errors show ")
	has(t, d.weir("errors", "show", strings.Fields(command)[0]), sent[0])
	same(t, d.weir("queue", "take", "out", "--json"), "")

	up.Store(true)
	d.weir("queue", "retry", "in")
	same(t, d.take(len(want)), want)
	eventually(t, "no error waits", func() bool { return d.weir("errors", "list", "--json") == "" })
	for _, replica := range replicas {
		replica.Stop(syscall.SIGTERM)
		same(t, replica.ExitCode(), 0)
	}
	same(t, len(pit.Mails(t)), 1)
	has(t, d.weir("notify", "list", "--json"), `"status":"alive","waiting":0`)
}

func TestAMailServerThatHangsDelaysNoMessageAndAKillLosesNoMail(t *testing.T) {
	called := make(chan struct{}, 100)
	silent := httptest.NewUnstartedServer(nil) // it waits for a request, as weir waits for a greeting
	silent.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			called <- struct{}{}
		}
	}
	silent.Start()
	defer silent.Close()
	pit := testserver.Mailpit(t)
	d := deploy(t, strings.Replace(mailing(1, `count = 1`), "port = 1", "port = var.port\ntimeout = \"1h\"", 1)+`
variable "port" { type = number }
queue "in" {}
queue "out" {}
flow "orders" {
  consume {
    queue  = queue.in
    format = "json"
  }
  publish { queue = queue.out }
}`)
	d.environment = append(d.environment, fmt.Sprint("WEIR_VAR_port=", silent.Listener.Addr().(*net.TCPAddr).Port))
	stuck := d.start()
	defer stuck.Kill()
	d.send("broken")
	eventually(t, "weir called the mail server", func() bool { return len(called) > 0 })
	d.send("also broken", "1")
	same(t, d.take(1), []string{"1"})
	d.awaitSettled(1, 2) // or the kill could make a third error

	stuck.Kill()
	d.environment = append(d.environment, fmt.Sprint("WEIR_VAR_port=", pit.Port))
	d.start()
	eventually(t, "both errors were told", func() bool {
		var listed int
		for _, m := range pit.Mails(t) {
			listed += strings.Count(string(m.Attachments[0].Content), `"unparsable"`)
		}
		return listed == 2
	})
}

func TestTheEmailStep(t *testing.T) {
	pit := testserver.Mailpit(t, "--smtp-allowed-recipients", "^(jo|billing)@")
	d := deploy(t, smtp("mail", pit.Port)+`
queue "in" {}
queue "out" {}
flow "orders" {
  consume {
    queue  = queue.in
    format = "json"
  }
  email {
    connection = connection.mail
    to         = body.to
    cc         = body.cc
    subject    = "Order ${body.id}"
    text       = "Grüße"
    attachment { name = "order.json" }
    attachment {
      name = "note.txt"
      body = "about ${body.id}"
    }
  }
  publish { queue = queue.out }
}`)
	running := d.start()
	order := `{ "id": "7\r\nBcc: billing@utility.example", "to": ["jo@utility.example", "left@utility.example"] }`
	d.send(`{"id": 6, "to": "left@utility.example"}`, order)
	d.take(1)
	d.awaitSettled(1, 1)
	mail := wantMails(t, pit, "jo: Order 7 Bcc: billing@utility.example")[0]
	same(t, len(mail.Bcc), 0)
	same(t, strings.TrimSpace(mail.Text), "Grüße")
	same(t, []string{mail.Attachments[0].ContentType, string(mail.Attachments[0].Content)}, []string{"application/json", order})
	has(t, string(mail.Attachments[1].Content), "about 7")
	has(t, running.Log(), "a recipient did not get a mail", "recipient=left@utility.example")
	has(t, d.weir("errors", "list", "--json"), `"class":"business","code":"bad_address"`)
}
