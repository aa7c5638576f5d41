//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

const (
	featureLayerPath = "/arcgis/rest/services/Water/FeatureServer/0"
	featuresInAPage  = 2000
	featureFields    = `[{"name":"OBJECTID","type":"esriFieldTypeOID"},{"name":"GlobalID","type":"esriFieldTypeGlobalID"},
		{"name":"ASSETID","type":"esriFieldTypeString"},{"name":"MATERIAL","type":"esriFieldTypeString"},
		{"name":"DIAMETER","type":"esriFieldTypeDouble"},{"name":"INSTALLED","type":"esriFieldTypeDate"},
		{"name":"SERIAL","type":"esriFieldTypeString"},{"name":"REMARK","type":"esriFieldTypeString"}]`
)

// featureLayer serves the object ids from 1 to count, by key or by offset. It writes
// each feature as it is asked for, and cheaply, since it shares the contenders' processors.
type featureLayer struct{ count, vertices int }

func (l featureLayer) appendCoordinates(dst []byte, oid int) []byte {
	if l.vertices > 1 {
		dst = append(dst, '[')
	}
	for i := range l.vertices {
		if i > 0 {
			dst = append(dst, ',')
		}
		digits := int64(1e13 + oid*7919 + i*104729)
		dst = strconv.AppendInt(append(dst, "[-122."...), digits, 10)
		dst = strconv.AppendInt(append(dst, ",37."...), 3*digits, 10)
		dst = append(dst, ']')
	}
	if l.vertices > 1 {
		dst = append(dst, ']')
	}
	return dst
}

func (l featureLayer) appendFeature(dst []byte, oid int, geoJSON bool) []byte {
	switch {
	case geoJSON && l.vertices == 1:
		dst = append(l.appendCoordinates(append(dst, `{"type":"Feature","geometry":{"type":"Point","coordinates":`...), oid), `},"properties":`...)
	case geoJSON:
		dst = append(l.appendCoordinates(append(dst, `{"type":"Feature","geometry":{"type":"LineString","coordinates":`...), oid), `},"properties":`...)
	case l.vertices == 1:
		x, y, _ := strings.Cut(strings.Trim(string(l.appendCoordinates(nil, oid)), "[]"), ",")
		dst = append(dst, `{"geometry":{"x":`+x+`,"y":`+y+`},"attributes":`...)
	default:
		dst = append(l.appendCoordinates(append(dst, `{"geometry":{"paths":[`...), oid), `]},"attributes":`...)
	}
	dst = strconv.AppendInt(append(dst, `{"OBJECTID":`...), int64(oid), 10)
	dst = strconv.AppendInt(append(dst, `,"GlobalID":"3f1c9a52-7be0-4d16-9c41-`...), 1<<44+int64(oid)*15485863, 16)
	dst = strconv.AppendInt(append(dst, `","ASSETID":"W-`...), int64(oid), 10)
	return append(dst, `","MATERIAL":"Ductile iron","DIAMETER":12.50,"INSTALLED":1262304000000,"SERIAL":"00123","REMARK":null}}`...)
}

func (l featureLayer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, key, _ := strings.Cut(r.FormValue("where"), "OBJECTID > ")
	after, _ := strconv.Atoi(cmp.Or(key, r.FormValue("resultOffset")))
	switch {
	case !strings.HasSuffix(r.URL.Path, "/query"):
		fmt.Fprintf(w, `{"fields":%s,"supportedQueryFormats":"JSON, geoJSON","advancedQueryCapabilities":{"supportsPagination":true,"supportsOrderBy":true}}`, featureFields)
	case r.FormValue("returnCountOnly") == "true":
		fmt.Fprintf(w, `{"count":%d}`, l.count)
	case r.FormValue("returnIdsOnly") == "true": // asked only for what follows the last page
		fmt.Fprint(w, `{"objectIds":null}`)
	default:
		l.page(w, after, r.FormValue("f") == "geojson")
	}
}

func (l featureLayer) page(w http.ResponseWriter, after int, geoJSON bool) {
	out, last := bufio.NewWriterSize(w, 64<<10), min(after+featuresInAPage, l.count)
	if geoJSON {
		fmt.Fprint(out, `{"type":"FeatureCollection",`)
	} else {
		kind := map[bool]string{true: "Point", false: "Polyline"}[l.vertices == 1]
		fmt.Fprintf(out, `{"objectIdFieldName":"OBJECTID","geometryType":"esriGeometry%s","spatialReference":{"wkid":4326},"fields":%s,`, kind, featureFields)
	}
	fmt.Fprintf(out, `"exceededTransferLimit":%t,"features":[`, last < l.count)
	for oid := after + 1; oid <= last; oid++ {
		feature := l.appendFeature(out.AvailableBuffer(), oid, geoJSON)
		if oid < last {
			feature = append(feature, ',')
		}
		_, _ = out.Write(feature) // a reply that is cut short fails its reader
	}
	fmt.Fprint(out, "]}")
	_ = out.Flush()
}

// takeLines wants a line for each feature, in order, and counts those whose coordinates have every digit.
func (l featureLayer) takeLines(t *testing.T, dir string) (exact int) {
	files, err := filepath.Glob(filepath.Join(dir, "*.geojsonl"))
	must(t, err)
	count := 0
	for _, name := range files {
		file, err := os.Open(name)
		must(t, err)
		for lines := bufio.NewScanner(file); lines.Scan(); {
			if count++; bytes.Contains(bytes.ReplaceAll(lines.Bytes(), []byte(" "), nil), l.appendCoordinates(nil, count)) {
				exact++
			}
		}
		must(t, file.Close())
		must(t, os.Remove(name))
	}
	if count != l.count {
		t.Fatalf("there are %d lines, not %d", count, l.count)
	}
	return exact
}

// runToEnd gives the seconds that a program takes, its seconds of CPU, and its peak memory in MB.
func runToEnd(t *testing.T, cmd *exec.Cmd) (wall, cpu, memory float64) {
	started, process, peak := time.Now(), testserver.Start(t, cmd), 0
	for {
		select {
		case <-time.After(10 * time.Millisecond):
			peak = max(peak, process.PeakMemory())
		case <-process.Exited():
			if process.ExitCode() != 0 {
				t.Fatalf("%s failed:\n%s", cmd.Path, process.Log())
			}
			return time.Since(started).Seconds(), process.CPU().Seconds(), float64(peak) / 1e6
		}
	}
}

func arcgisSite(t *testing.T, url string) string {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "dvms"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "dvms", "OUTL-BRT-ArcGIS_WACS_AssetClass.csv"),
		[]byte("AssetClass,Attributes,Query,RelativeURI,ServerId\nMAIN,*,,"+featureLayerPath+",\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "main.hcl"), fmt.Appendf(nil, `
connection "dir" "wacs" { path = "out" }
bundle "it" {
  source      = "builtin:arcgis-wacs"
  dvms        = "dvms"
  servers     = { S1 = %q }
  destination = connection.wacs
}`, url), 0o600))
	return dir
}

func TestArcGISFullLoad(t *testing.T) {
	ogr2ogr, err := testserver.Program("ogr2ogr", "gdal-bin")
	must(t, err)
	count, _ := strconv.Atoi(os.Getenv("FEATURES"))
	count = cmp.Or(count, 1_000_000)
	for _, shape := range []struct {
		name     string
		vertices int
	}{{"points", 1}, {"lines", 8}} {
		t.Run(shape.name, func(t *testing.T) {
			layer := featureLayer{count, shape.vertices}
			server := httptest.NewServer(layer)
			defer server.Close()
			names := [...]string{"weir", "weir, loading it again", "ogr2ogr from f=json", "ogr2ogr from f=geojson"}
			var wall, cpu, memory [len(names)][]float64
			var exact [len(names)]int
			for range rounds() {
				site := arcgisSite(t, server.URL)
				out := filepath.Join(site, "out")
				load := func() *exec.Cmd {
					return exec.Command(testserver.Weir(t), "job", "run", "OUTL-BA-ARCGIS_WACS_ASSETS_SYNC", "-C", site, "--param", "Full_sync=Y")
				}
				convert := func(format string) *exec.Cmd {
					return exec.Command(ogr2ogr, "-f", "GeoJSONSeq", filepath.Join(out, "gdal.geojsonl"),
						server.URL+featureLayerPath+"/query?where=1%3D1&outFields=*&orderByFields=OBJECTID&f="+format)
				}
				for i, cmd := range []*exec.Cmd{load(), load(), convert("json"), convert("geojson")} {
					w, c, m := runToEnd(t, cmd)
					wall[i], cpu[i], memory[i], exact[i] = append(wall[i], w), append(cpu[i], c), append(memory[i], m), layer.takeLines(t, out)
				}
			}
			table(fmt.Sprintf("A full load of %d %s from a feature server", count, shape.name), "Contender", "Seconds", "CPU, s", "Peak memory, MB", "Exact coordinates")
			for i, name := range names {
				fmt.Printf("| %s | %.1f | %.1f | %.0f | %d%% |\n", name, percentile(wall[i], 50), percentile(cpu[i], 50), percentile(memory[i], 100), 100*exact[i]/count)
			}
			if speed := min(percentile(wall[2], 50), percentile(wall[3], 50)) / percentile(wall[0], 50); speed < 2 {
				t.Errorf("weir is %.1f times as fast as ogr2ogr, and the target is 2", speed)
			}
			if peak := max(percentile(memory[0], 100), percentile(memory[1], 100)); peak >= 100 {
				t.Errorf("weir took %.0f MB, and the target is under 100", peak)
			}
			if exact[0] != count || exact[1] != count {
				t.Error("weir changed some coordinates")
			}
		})
	}
}
