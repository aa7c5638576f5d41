package arcgiswacs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/testserver"
)

const (
	assetsSync  = "OUTL-BA-ARCGIS_WACS_ASSETS_SYNC"
	mappingSync = "OUTL-BA-WACS_OIC_GISMAPPING"

	mainRow = `MAIN,"NAME,KIND",,` + layerPath + ","
	toDir   = `connection "dir" "wacs" { path = "out" }`
)

func TestMain(m *testing.M) { testserver.Main(m) }

// setup is what a test's site has beyond the usual.
type setup struct {
	rows         []string // of the DVM
	variables    string   // of the bundle
	declarations string   // in place of toDir
	warnings     int      // that the site must load with
}

// site uses the bundle, and stands for WACS too.
type site struct {
	t      cleaner
	dir    string
	host   *host.Host
	log    bytes.Buffer
	onStep func(*block.Step)

	applied []string        // the files that WACS has taken
	assets  map[string]line // what they leave, by GLOBALID
}

func must(t cleaner, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func writeSite(t cleaner, dir, url string, with setup) {
	if with.rows == nil {
		with.rows = []string{mainRow}
	}
	if with.declarations == "" {
		with.declarations = toDir
	}
	must(t, os.MkdirAll(filepath.Join(dir, "dvms"), 0o700))
	rows := "AssetClass,Attributes,Query,RelativeURI,ServerId\n" + strings.Join(with.rows, "\n") + "\n"
	must(t, os.WriteFile(filepath.Join(dir, "dvms", "OUTL-BRT-ArcGIS_WACS_AssetClass.csv"), []byte(rows), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), fmt.Appendf(nil, `%s
bundle "it" {
  source      = "builtin:arcgis-wacs"
  dvms        = "dvms"
  servers     = { S1 = %q }
  destination = connection.wacs
  retry       = { backoff = "1ms" }
  poll        = { delay = "1ms", limit = 10 }
  %s
}`, with.declarations, url, with.variables), 0o600))
}

func newSite(t cleaner, url string, with setup) *site {
	dir, err := os.MkdirTemp("", "arcgis")
	must(t, err)
	s := &site{t: t, dir: dir, assets: map[string]line{}}
	t.Cleanup(func() {
		s.close()
		must(t, os.RemoveAll(dir))
	})
	s.deploy(url, with)
	return s
}

func (s *site) close() {
	if s.host != nil {
		must(s.t, s.host.Close())
		s.host = nil
	}
}

// deploy replaces the site's files, and keeps its store.
func (s *site) deploy(url string, with setup) {
	s.close()
	writeSite(s.t, s.dir, url, with)
	folder, err := block.OnDisk(s.dir, "site")
	must(s.t, err)
	plan, diags := dsl.Load(folder, dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files})
	if diags.HasErrors() || len(diags) != with.warnings {
		s.t.Fatalf("%v", diags)
	}
	s.host, err = host.Open(context.Background(), plan, host.Config{DataDir: filepath.Join(s.dir, ".weir"), Log: slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	must(s.t, err)
}

func (s *site) start(name string, pairs ...string) (*store.Run, error) {
	s.log.Reset()
	flow, err := s.host.Plan.Flow(name)
	must(s.t, err)
	params, err := job.ParseParams(flow, pairs)
	must(s.t, err)
	must(s.t, s.host.Prepare(context.Background()))
	jobs := s.host.Jobs()
	jobs.Edges.OnStep = s.onStep
	return jobs.Start(context.Background(), job.Request{Flow: flow, Params: params})
}

func (s *site) run(want store.RunStatus, name string, params ...string) {
	s.t.Helper()
	run, err := s.start(name, params...)
	must(s.t, err)
	if run.Status != want {
		s.t.Fatalf("the run is %s, not %s: %s\n%s", run.Status, want, run.Error, &s.log)
	}
}

// sync runs the asset sync to a good end, and gives the lines that it delivered.
func (s *site) sync(params ...string) []line {
	s.t.Helper()
	s.run(store.RunComplete, assetsSync, params...)
	return s.apply()
}

// fails runs the asset sync, which must fail with these words in its log and deliver nothing.
func (s *site) fails(words ...string) {
	s.t.Helper()
	s.run(store.RunFailed, assetsSync)
	s.logged(words...)
	if lines := s.apply(); len(lines) > 0 {
		s.t.Fatalf("a failed run delivered %v", lines)
	}
}

func (s *site) logged(words ...string) {
	s.t.Helper()
	for _, word := range words {
		if !strings.Contains(s.log.String(), word) {
			s.t.Fatalf("the log lacks %q:\n%s", word, &s.log)
		}
	}
}

// line is one line of a file.
type line struct {
	Geometry           json.RawMessage
	Properties         struct{ GLOBALID, NAME, KIND string }
	AssetClass, Action string

	text string
}

func (l line) String() string { return l.text }

// arrived lists the files that WACS has yet to take. None may sort before one that it has.
func (s *site) arrived() []string {
	s.t.Helper()
	files, err := filepath.Glob(filepath.Join(s.dir, "out", "*.geojsonl"))
	must(s.t, err)
	if len(files) < len(s.applied) || !slices.Equal(files[:len(s.applied)], s.applied) {
		s.t.Fatalf("the files %q do not begin with the earlier ones, %q", files, s.applied)
	}
	return files[len(s.applied):]
}

// apply takes the new files in the order of their names, as WACS must.
func (s *site) apply() (lines []line) {
	s.t.Helper()
	for _, file := range s.arrived() {
		data, err := os.ReadFile(file)
		must(s.t, err)
		for text := range strings.Lines(string(data)) {
			l := line{text: strings.TrimSuffix(text, "\n")}
			must(s.t, json.Unmarshal([]byte(text), &l))
			if s.assets[l.Properties.GLOBALID] = l; l.Action == "W1DL" {
				delete(s.assets, l.Properties.GLOBALID)
			}
			lines = append(lines, l)
		}
		s.applied = append(s.applied, file)
	}
	return lines
}

func spelt(globalID string) string { return "{" + strings.ToUpper(globalID) + "}" }

// equals holds what WACS has to some rows.
func (s *site) equals(rows []row) {
	s.t.Helper()
	got, want := map[string]string{}, map[string]string{}
	for id, l := range s.assets {
		got[id] = fmt.Sprint(l.Properties.NAME, " ", l.Properties.KIND, " ", string(l.Geometry))
	}
	for _, f := range rows {
		want[spelt(f.globalID)] = fmt.Sprint(f.name, " ", f.kind, " ", f.geoJSON)
	}
	if !maps.Equal(got, want) {
		s.t.Fatalf("WACS has %d assets:\n%v\nbut the layer has %d:\n%v\n%s", len(got), got, len(want), want, &s.log)
	}
}

// sends syncs, and wants so many lines with each action: W1IS, W1UP and W1DL.
func (s *site) sends(inserts, updates, deletes int, params ...string) []line {
	s.t.Helper()
	lines, got := s.sync(params...), map[string]int{}
	for _, l := range lines {
		got[l.Action]++
	}
	if got["W1IS"] != inserts || got["W1UP"] != updates || got["W1DL"] != deletes || len(lines) != inserts+updates+deletes {
		s.t.Fatalf("the lines are %v, not %d inserts, %d updates and %d deletes:\n%v\n%s", got, inserts, updates, deletes, lines, &s.log)
	}
	return lines
}
