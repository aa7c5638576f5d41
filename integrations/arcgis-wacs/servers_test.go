//go:build servers

package arcgiswacs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/testserver"
)

// koopModules installs Koop, once, where `make tools` puts programs.
func koopModules(t *testing.T) string {
	dir, err := filepath.Abs("../../.tools/koop")
	must(t, err)
	modules := filepath.Join(dir, "node_modules")
	if _, err := os.Stat(filepath.Join(modules, ".package-lock.json")); err == nil { // npm writes it last
		return modules
	}
	npm, err := testserver.Program("npm", "npm")
	must(t, err)
	install := exec.Command(npm, "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund",
		"@koopjs/koop-core@10.4.19", "@koopjs/provider-file-geojson@2.2.0")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("installing Koop: %v\n%s", err, output)
	}
	return modules
}

func TestAFullLoadFromKoop(t *testing.T) {
	var rows []row
	var features []string
	for i := 25; i > 0; i-- {
		f := row{
			globalID: fmt.Sprintf("0000abcd-0000-4000-8000-%012d", i), name: fmt.Sprint("O'Neil & Müller ", i), kind: []string{"main", "main", "valve"}[i%3],
			geoJSON: fmt.Sprintf(`{"type":"Point","coordinates":[-122.4%d1,37.25]}`, i),
		}
		features = append(features, fmt.Sprintf(`{"type":"Feature","geometry":%s,"properties":{"OBJECTID":%d,"GlobalID":%q,"name":%q,"kind":%q}}`,
			f.geoJSON, 3*i, f.globalID, f.name, f.kind))
		if f.kind == "main" {
			rows = append(rows, f)
		}
	}
	dir, port := t.TempDir(), testserver.FreePort()
	must(t, os.Mkdir(filepath.Join(dir, "data"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "data", "water.geojson"), fmt.Appendf(nil,
		`{"type":"FeatureCollection","metadata":{"idField":"OBJECTID","maxRecordCount":10},"features":[%s]}`, strings.Join(features, ",")), 0o600))
	node, err := testserver.Program("node", "nodejs")
	must(t, err)
	script, err := filepath.Abs("testdata/koop/serve.js")
	must(t, err)
	koop := exec.Command(node, script, strconv.Itoa(port))
	koop.Dir, koop.Env = dir, append(os.Environ(), "NODE_PATH="+koopModules(t))
	must(t, testserver.Start(t, koop).Await(testserver.Listening(testserver.Addr(port))))

	s := newSite(t, "http://"+testserver.Addr(port), setup{
		rows: []string{`MAIN,"NAME,KIND",kind = 'main',/file-geojson/rest/services/water/FeatureServer/0,`}, variables: "page_size = 5",
	})
	s.sends(len(rows), 0, 0)
	s.equals(rows)
}

func TestToObjectStorageWithMail(t *testing.T) {
	s3, mail, arcgis := testserver.MinIO(t), testserver.Mailpit(t), newServer(t, 5, quirks{})
	bucket := s3.Bucket(t)
	s := newSite(t, arcgis.URL, setup{
		rows:      []string{"PUMP,,,,", mainRow},
		variables: "mail = connection.mail\nmail_to = [\"gis@utility.example\"]",
		declarations: fmt.Sprintf(`connection "s3" "wacs" {
  endpoint   = %q
  region     = %q
  bucket     = %q
  access_key = %q
  secret_key = %q
}
connection "smtp" "mail" {
  host = "127.0.0.1"
  port = %d
  tls  = "none"
  from = "weir@utility.example"
}`, s3.Endpoint, s3.Region, bucket, s3.AccessKey, s3.SecretKey, mail.Port),
	})
	s.run(store.RunComplete, assetsSync, "Max_records_per_file=2")
	for o := range s3.Client.ListObjects(t.Context(), bucket, minio.ListObjectsOptions{}) {
		must(t, s3.Client.FGetObject(t.Context(), bucket, o.Key, filepath.Join(s.dir, "out", o.Key), minio.GetObjectOptions{}))
	}
	s.apply()
	s.equals(arcgis.rows)

	var told string
	for _, m := range mail.Mails(t) {
		told += fmt.Sprintln(m.To[0].Address, m.Subject, m.Text)
	}
	for _, words := range []string{"gis@utility.example ArcGIS to WACS: PUMP is misconfigured", "MAIN: full load complete Records: 5", filepath.Base(s.applied[2]) + ": 1"} {
		if !strings.Contains(told, words) {
			t.Errorf("the mails lack %q:\n%s", words, told)
		}
	}
}

func TestToSFTP(t *testing.T) {
	sshd, arcgis := testserver.SSHD(t), newServer(t, 5, quirks{})
	folder := sshd.Folder(t)
	s := newSite(t, arcgis.URL, setup{declarations: fmt.Sprintf(`connection "sftp" "wacs" {
  host        = "127.0.0.1"
  port        = %d
  username    = %q
  private_key = %q
  host_key    = %q
  path        = %q
}`, sshd.Port, sshd.Username, sshd.PrivateKey, sshd.HostKey, folder)})
	must(t, os.Symlink(folder, filepath.Join(s.dir, "out")))
	s.sends(5, 0, 0)
	s.equals(arcgis.rows)
}

func TestKilledInTheMiddleOfATransfer(t *testing.T) {
	const added = 2000
	// The limit makes the transfer last 20 seconds, so that a late kill still falls within it.
	arcgis, s := synced(t, quirks{}, setup{declarations: `connection "dir" "wacs" {
  path       = "out"
  rate_limit = "100/s"
}`})
	arcgis.mu.Lock() // nothing else orders these edits with another process's requests
	for range added {
		arcgis.add("main")
	}
	arcgis.mu.Unlock()
	process := testserver.Start(t, exec.Command(testserver.Weir(t), "job", "run", assetsSync, "-C", s.dir, "--param", "Max_records_per_file=1"))
	for len(s.arrived()) == 0 {
		select {
		case <-process.Exited():
			t.Fatalf("it delivered nothing:\n%s", process.Log())
		case <-time.After(time.Millisecond):
		}
	}
	process.Kill()
	if sent := len(s.apply()); sent == added {
		t.Fatal("the transfer had ended")
	}
	arcgis.mu.Lock()
	arcgis.remove(6) // WACS has it, and no change since the cursor will name it
	arcgis.mu.Unlock()
	s.sync("Max_records_per_file=1000")
	s.equals(arcgis.rows)
}
