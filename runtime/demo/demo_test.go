package demo_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/demo"
	"github.com/weirflow/weir/runtime/host"
)

// play returns what the demo in dir showed, and why it failed.
func play(t *testing.T, dir string, config host.Config, patience time.Duration) (string, error) {
	t.Helper()
	site, err := block.OnDisk(dir, ".")
	must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	plan, diags := demo.Load(site, dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files}, listener)
	if diags.HasErrors() {
		return "", diags
	}
	config.DataDir = filepath.Join(dir, ".weir")
	h, err := host.Open(t.Context(), plan, config)
	must(t, err)
	defer func() { must(t, h.Close()) }()
	var out strings.Builder
	err = demo.Play(t.Context(), h, listener, demo.Options{Out: &out, Patience: patience})
	return out.String(), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func playShipped(t *testing.T, bundle string, config host.Config) {
	t.Helper()
	dir := t.TempDir()
	must(t, demo.Unpack(weir.Files, bundle, dir))
	if out, err := play(t, dir, config, 0); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestShippedDemos(t *testing.T) {
	for _, bundle := range demo.Bundles(weir.Files) {
		t.Run(bundle, func(t *testing.T) {
			t.Parallel()
			playShipped(t, bundle, host.Config{})
		})
	}
	fallback, err := demo.Default(weir.Files)
	must(t, err)
	must(t, demo.Unpack(weir.Files, fallback, t.TempDir()))
	if err := demo.Unpack(weir.Files, fallback+"x", t.TempDir()); err == nil || !strings.Contains(err.Error(), `Did you mean "`+fallback) {
		t.Errorf("a misspelt name gives %v", err)
	}
}

const shop = `
queue "orders" {}
queue "shipped" {}
dvm "size" {
  file    = "size.csv"
  columns = ["code", "name"]
  key     = "code"
}
flow "ship" {
  consume {
    queue  = queue.orders
    format = "json"
    id     = body.id
  }
  publish {
    queue = queue.shipped
    body  = { size = dvm.size[body.size].name }
  }
}
`

func send(file string) string { return "send {\nqueue = queue.orders\nfile = \"" + file + "\"\n}\n" }

func playScene(t *testing.T, scene string, patience time.Duration) (string, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"shop.hcl":   shop,
		"story.hcl":  "demo \"shop\" {\ntitle = \"Shop\"\nscene \"Orders\" {\n" + scene + "\n}\n}\n",
		"size.csv":   "code,name\nS,small\n",
		"small.json": `{"id": "A1", "size": "S"}`,
		"huge.json":  `{"id": "A2\u001b", "size": "H"}`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return play(t, dir, host.Config{}, patience)
}

func TestShowsEachTrip(t *testing.T) {
	out, err := playScene(t, `errors = ["dvm_miss"]
		say = "One order is too big."
		`+send("small.json")+send("huge.json")+`
		set_row {
			dvm = dvm.size
			row = { code = "H", name = "huge" }
		}
		retry { queue = queue.orders }
		show {
			queue  = queue.shipped
			count  = 2
			format = "json"
			text   = body.size
		}
		place {
			file   = "size.csv"
			folder = "out"
		}
		show {
			file  = "out/*.csv"
			lines = 1
		}`, 0)
	must(t, err)
	const want = `Shop

1. Orders
   One order is too big.

   $ weir queue send orders small.json
   ✓ ship  A1  → shipped
   $ weir queue send orders huge.json
   ✗ ship  A2\x1b  parked → ordersError
     dvm_miss: the DVM size has no row with code = "H"
   $ weir dvm set size code=H name=huge
   $ weir queue retry orders
   ✓ ship  A2\x1b  → shipped
   ┌ shipped
   │ small
   ┌ shipped
   │ huge
   $ cp size.csv out/
   ┌ out/size.csv
   │ code,name
   │ … and 1 more

Every scene went as written.
`
	if out != want {
		t.Errorf("got\n%s\nwant\n%s", out, want)
	}
}

func TestFailsUnlessAsWritten(t *testing.T) {
	const short = 2 * time.Second
	small := send("small.json")
	for name, c := range map[string]struct {
		scene, want string
		patience    time.Duration
	}{
		"an unlisted error":     {scene: send("huge.json"), want: "ship raised an error that the scene does not list"},
		"an error that is not":  {scene: "errors = [\"dvm_miss\"]\n" + small, want: "no flow raised dvm_miss"},
		"too many trips":        {scene: small + small + "expect { flow = flow.ship }", want: "story.hcl:12: of the trips through ship, the story has 1 done, but there were 2 done"},
		"too few trips":         {scene: "expect { flow = flow.ship }", want: "but there were none", patience: short},
		"nothing to show":       {scene: "show { queue = queue.shipped }", want: "the story has 1 to show, but there were 0", patience: short},
		"a false check":         {scene: small + "show {\nqueue = queue.shipped\nformat = \"json\"\ncheck = [true, body.size == \"huge\"]\n}", want: "condition 2"},
		"nothing to retry":      {scene: "retry { queue = queue.orders }", want: "nothing of orders was parked"},
		"a step for an action":  {scene: "publish { queue = queue.orders }", want: "Put the publish step in a flow"},
		"a flow with no errors": {scene: "retry_errors { flow = flow.ship }", want: "ship has no errors"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, err := playScene(t, c.scene, c.patience)
			if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(out, "as written") {
				t.Errorf("got %v, want %q\n%s", err, c.want, out)
			}
		})
	}
}

func TestStandInsAreReachedAtWeirURL(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(`
		variable "weir_url" { type = string }
		connection "http" "self" { url = var.weir_url }
		flow "pong" {
			receive {
				path            = "/ping"
				allow_anonymous = true
			}
			log { message = "pinged" }
		}
		flow "ping" {
			for_each {
				in = range(6)
				http {
					connection = connection.self
					path       = "/ping"
					body       = null
				}
			}
		}
		demo "ping" {
			title = "Ping"
			scene "Six calls" {
				run_job { flow = flow.ping }
				expect {
					flow  = flow.pong
					count = 6
				}
			}
		}`), 0o600))
	out, err := play(t, dir, host.Config{}, 0)
	if err != nil || strings.Count(out, "✓ pong") != 3 || !strings.Contains(out, "3 more like that") {
		t.Errorf("%v\n%s", err, out)
	}
}
