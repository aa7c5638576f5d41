package scenario

import (
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/testserver"
)

// marker is in every secret. The pattern also finds it in base64, at any offset.
const marker = "MARKERMARKER"

var markerPattern = regexp.MustCompile(`.{0,100}(MARKER|TUFSS0VS|QVJLRVJN|UktFUk1B).{0,40}`)

// secretSite has a connection of each kind, and each fails. ECHO is a server that
// quotes every request in its refusal, and RUDE one that hangs up.
const secretSite = `
variable "secret" { sensitive = true }
variable "plain" {
  sensitive = true
  default   = "xMARKERx"
}
variable "database" { sensitive = true }
variable "host_key" { default = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA" }

connection "http" "basic" {
  url = "http://ECHO/${var.plain}"
  basic {
    username = "weir"
    password = var.secret
  }
}
connection "http" "keys" {
  url     = "http://ECHO"
  headers = { X-Key = var.secret, X-Tenant = "a${var.plain}" }
  query   = { key = var.secret, code = "b${var.plain}" }
}
connection "http" "oauth" {
  url = "http://ECHO"
  oauth2 {
    token_url     = "http://ECHO/token"
    client_id     = "weir"
    client_secret = var.secret
    send_in       = "form"
  }
}
connection "http" "cut" {
  url   = "http://RUDE/${var.secret}"
  query = { key = var.secret }
  bearer { token = var.secret }
}
connection "sql" "variable" { url = var.database }
connection "sql" "literal" { url = "postgres://weir:MARKERMARKER@RUDE/billing" }
connection "sql" "oracle" {
  url      = "oracle://weir@RUDE/billing"
  password = var.secret
}
connection "s3" "s3" {
  endpoint   = "http://ECHO"
  region     = "here"
  bucket     = "files"
  access_key = var.secret
  secret_key = var.secret
}
connection "sftp" "sftp" {
  host     = "127.0.0.1"
  port     = PORT
  username = "weir"
  password = var.secret
  host_key = var.host_key
}
connection "smtp" "smtp" {
  host     = "127.0.0.1"
  port     = PORT
  username = "weir"
  password = var.secret
  from     = "weir@utility.example"
}

queue "in" {
  for_each = ["basic", "keys", "oauth", "cut", "variable", "literal", "oracle", "s3", "sftp", "smtp"]
  name     = each.key
}
error_policy "once" {
  retry { attempts = 1 }
}
notification "logged" {
  to    = ["operations@utility.example"]
  count = 1
}

flow "http" {
  for_each     = { basic = connection.basic, keys = connection.keys, oauth = connection.oauth, cut = connection.cut }
  name         = each.key
  error_policy = error_policy.once
  consume { queue = queue.in[each.key] }
  http { connection = each.value }
}

flow "sql" {
  for_each     = { variable = connection.variable, literal = connection.literal, oracle = connection.oracle }
  name         = each.key
  error_policy = error_policy.once
  consume { queue = queue.in[each.key] }
  sql {
    connection = each.value
    query      = "select 1"
  }
}

flow "files" {
  for_each     = { s3 = connection.s3, sftp = connection.sftp }
  name         = each.key
  error_policy = error_policy.once
  consume { queue = queue.in[each.key] }
  for_each {
    files {
      connection = each.value
      glob       = "*"
    }
    log { message = item.name }
  }
}

flow "smtp" {
  error_policy = error_policy.once
  consume { queue = queue.in["smtp"] }
  email {
    connection = connection.smtp
    to         = ["ann@utility.example"]
    subject    = "Hello"
    text       = "Hello"
  }
}

flow "door" {
  receive {
    path  = "/door"
    audit = true
    bearer { token = var.secret }
  }
  fail { message = "no" }
}

flow "job" {
  error_policy = error_policy.once
  sql {
    connection = connection.variable
    query      = "select 1"
  }
}
`

func failingServers(t *testing.T) (echo, rude string) {
	quoting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		http.Error(w, string(request), http.StatusBadRequest)
	}))
	t.Cleanup(quoting.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return quoting.Listener.Addr().String(), listener.Addr().String()
}

func TestNoSecretIsShownOrStored(t *testing.T) {
	r := newRig(t, "embedded")
	echo, rude := failingServers(t)
	_, port, _ := net.SplitHostPort(rude)
	t.Setenv("WEIR_VAR_secret", marker)
	t.Setenv("WEIR_VAR_database", "postgres://weir:"+marker+"@"+rude+"/billing")
	r.write("basic", strings.NewReplacer("ECHO", echo, "RUDE", rude, "PORT", port).Replace(secretSite))
	search := func(place, text string) {
		t.Helper()
		for _, found := range markerPattern.FindAllString(text, 3) {
			t.Errorf("%s has %q", place, found)
		}
	}

	address := testserver.Addr(testserver.FreePort())
	r.last = testserver.Start(t, r.command("run", "--listen", address, "--log-level", "debug"))
	connections := strings.Fields("basic keys oauth cut variable literal oracle s3 sftp smtp")
	for _, name := range connections {
		r.send(broker.Outgoing{Queue: name, Message: broker.Message{ID: name, Body: []byte(name)}})
	}
	r.awaitErrors(len(connections))
	r.eventually("a mail is in the log", func() bool { return strings.Contains(r.last.Log(), "keys had 1 error") })
	failures := r.weir("errors", "list", "--json")
	for _, name := range connections {
		if !strings.Contains(failures, "connection "+name+":") {
			t.Errorf("the connection %s did not fail:\n%s", name, failures)
		}
	}

	fetch := func(method, path, token string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, strings.NewReader("x"))
		r.must(err)
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := http.DefaultClient.Do(request)
		r.must(err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		r.must(err)
		search(path, string(page))
		return string(page)
	}
	fetch("POST", "/door", marker)
	fetch("POST", "/door", marker+"-mistyped")

	for _, line := range []string{
		"job run job", "job status job", "errors list --json", "queue peek keysError", "validate", "plan", "plan --json",
		"queue list --broker amqp://weir:" + marker + "@" + rude, "queue list --broker amqp://weir:" + marker + "%@" + rude,
		"errors list --store postgres://weir:" + marker + "@" + rude + "/weir", "errors list --store postgres://weir:" + marker + "%@" + rude,
		"job run job --var database=postgres://weir:" + marker + "%@" + rude, "job run job --var database=" + marker,
	} {
		output, _ := r.command(strings.Fields(line)...).CombinedOutput() // most are meant to fail
		search("weir "+line, string(output))
	}

	link, errorPages := regexp.MustCompile(`href="(/console/[^"#]*)"`), 0
	pages, seen := []string{"/console/", "/metrics", "/readyz"}, map[string]bool{}
	for i := 0; i < len(pages); i++ {
		if strings.HasPrefix(pages[i], "/console/errors/") {
			errorPages++
		}
		for _, match := range link.FindAllStringSubmatch(fetch("GET", pages[i], ""), -1) {
			if path := strings.ReplaceAll(match[1], "&amp;", "&"); !seen[path] && len(pages) < 500 {
				seen[path], pages = true, append(pages, path)
			}
		}
	}
	if errorPages < len(connections) {
		t.Errorf("the console led to too few errors: %q", pages)
	}

	r.last.Stop(syscall.SIGTERM)
	search("the log", r.last.Log())
	r.must(filepath.WalkDir(filepath.Join(r.dir, ".weir"), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(name)
		search(entry.Name(), string(data))
		return err
	}))
}
