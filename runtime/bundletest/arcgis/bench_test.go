//go:build bench

package arcgis_test

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/testserver"
)

// cost is what one program took to read the layer.
type cost struct {
	wall, cpu time.Duration
	memory    int
}

func measure(t *testing.T, cmd *exec.Cmd) (c cost) {
	started, process := time.Now(), testserver.Start(t, cmd)
	for running := true; running; {
		select {
		case <-process.Exited():
			running = false
		case <-time.After(10 * time.Millisecond):
			c.memory = max(c.memory, process.PeakMemory())
		}
	}
	if c.wall, c.cpu = time.Since(started), process.CPU(); process.ExitCode() != 0 {
		t.Fatalf("%s failed:\n%s", cmd.Path, process.Log())
	}
	return c
}

// exactLines wants a line for each row, and counts those that have its coordinates digit for digit.
func exactLines(t *testing.T, pattern string, rows []row) (exact int) {
	files, err := filepath.Glob(pattern)
	must(t, err)
	count := 0
	for _, name := range files {
		file, err := os.Open(name)
		must(t, err)
		for lines := bufio.NewScanner(file); lines.Scan(); count++ {
			_, coordinates, _ := strings.Cut(rows[min(count, len(rows)-1)].geoJSON, `"coordinates":`)
			if strings.Contains(strings.ReplaceAll(lines.Text(), " ", ""), coordinates) {
				exact++
			}
		}
		must(t, file.Close())
		must(t, os.Remove(name))
	}
	if count != len(rows) {
		t.Fatalf("%s holds %d lines, not %d", pattern, count, len(rows))
	}
	return exact
}

// asLines makes each point the start of a line of eight.
func asLines(rows []row) {
	for i := range rows {
		positions := make([]string, 8)
		for j := range positions {
			positions[j] = fmt.Sprintf("[-122.%09d%d230,37.%09d45678901%[2]d]", i, j, i)
		}
		path := "[" + strings.Join(positions, ",") + "]"
		rows[i].geoJSON, rows[i].esri = `{"type":"LineString","coordinates":`+path+"}", `{"paths":[`+path+"]}"
	}
}

func TestAFullLoadBesideGDAL(t *testing.T) {
	ogr2ogr, err := testserver.Program("ogr2ogr", "gdal-bin")
	must(t, err)
	count, _ := strconv.Atoi(os.Getenv("FEATURES"))
	count = cmp.Or(count, 1_000_000)
	for _, shape := range []string{"points", "lines"} {
		t.Run(shape, func(t *testing.T) {
			arcgis, dir := newServer(t, count, quirks{}), t.TempDir()
			if shape == "lines" {
				asLines(arcgis.rows)
			}
			fmt.Printf("\n### A full load of %d %s from ArcGIS\n\n| Contender | Seconds | CPU, s | Peak memory, MB | Exact coordinates |\n|---|---|---|---|---|\n", count, shape)
			race := func(name string, cmd *exec.Cmd) (exact int) {
				c := measure(t, cmd)
				exact = exactLines(t, filepath.Join(dir, "out", "*.geojsonl"), arcgis.rows)
				fmt.Printf("| %s | %.1f | %.1f | %d | %d%% |\n", name, c.wall.Seconds(), c.cpu.Seconds(), c.memory>>20, 100*exact/count)
				return exact
			}
			writeSite(t, dir, arcgis.URL, setup{rows: []string{"MAIN,*,," + layerPath + ","}})
			for _, name := range []string{"weir", "weir, loading it again"} {
				if race(name, exec.Command(testserver.Weir(t), "job", "run", assetsSync, "-C", dir, "--param", "Full_sync=Y")) != count {
					t.Error("weir changed some coordinates")
				}
			}
			for _, f := range []string{"json", "geojson"} {
				source := arcgis.URL + layerPath + "/query?where=1%3D1&outFields=*&orderByFields=objectid&f=" + f
				race("ogr2ogr, reading f="+f, exec.Command(ogr2ogr, "-f", "GeoJSONSeq", filepath.Join(dir, "out", "gdal.geojsonl"), source))
			}
		})
	}
}
