//go:build servers

package job_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/testserver"
)

const roundTrip = `
bundle "extract" {
  source    = "builtin:ouaf-batch"
  template  = "F1-PDBEX"
  database  = connection.db
  select    = "select id from n"
  key       = "id"
  strategy  = "thread"
  threads   = 2
  folder    = connection.remote
  format    = "xml"
  file_name = mapping.name
}
mapping "name" {
  params = ["file", "batch"]
  value  = "out/${file.thread}.xml"
}
extension "record" {
  point = bundle.extract.extension_point.process_record
  map { body = { n = { id = item.id } } }
}
extension "then_upload" {
  point = bundle.extract.extension_point.post_processing
  start { flow = bundle.upload.flow.job }
}
bundle "upload" {
  source   = "builtin:ouaf-batch"
  template = "F1-PDUPL"
  folder   = connection.remote
  glob     = "out/*.xml"
  format   = "xml"
}
extension "load" {
  point = bundle.upload.extension_point.process_record
  sql {
    connection = connection.db
    statement  = "insert into loaded values (:id)"
    params     = { id = item.n.id }
  }
}
`

// An extract delivers its files to a real server, and starts an upload that reads and renames them there.
func TestFilesGoToServersAndComeBack(t *testing.T) {
	check := func(t *testing.T, connection string, read func(name string) []byte) {
		s := newSite(t, roundTrip+connection)
		s.numbers("4")
		s.exec("create table loaded (id integer)")
		log, err := command(t, s.dir, "", "job", "run", "F1-PDBEX").CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
		contains(t, string(log), "F1-PDBEX run 1 complete: 4 done", "F1-PDUPL run 1 complete: 2 done", "out/2.xml.1.done (2 records")
		contains(t, string(read("out/2.xml.1.done")), "<n><id>3</id></n>", "<n><id>4</id></n>")
		equal(t, s.query("select id from loaded order by id"), "1 2 3 4")
	}
	t.Run("sftp", func(t *testing.T) {
		server := testserver.SSHD(t)
		folder := server.Folder(t)
		check(t, fmt.Sprintf("connection \"sftp\" \"remote\" {\nhost = \"127.0.0.1\"\nport = %d\nusername = %q\nprivate_key = %q\nhost_key = %q\npath = %q\n}",
			server.Port, server.Username, server.PrivateKey, server.HostKey, folder),
			func(name string) []byte { return must(os.ReadFile(filepath.Join(folder, name))) })
	})
	t.Run("s3", func(t *testing.T) {
		server := testserver.MinIO(t)
		bucket := server.Bucket(t)
		check(t, fmt.Sprintf("connection \"s3\" \"remote\" {\nendpoint = %q\nregion = %q\nbucket = %q\naccess_key = %q\nsecret_key = %q\n}",
			server.Endpoint, server.Region, bucket, server.AccessKey, server.SecretKey),
			func(name string) []byte {
				return must(io.ReadAll(must(server.Client.GetObject(t.Context(), bucket, name, minio.GetObjectOptions{}))))
			})
	})
}

func TestTwoServingReplicasTakeEachFileOnce(t *testing.T) {
	const files = 12
	url := testserver.SharedPostgres(t).Database(t)
	s := open(t, t.TempDir(), url, `
flow "w" {
  watch {
    connection = connection.files
    glob       = "*.txt"
    every      = "10ms"
    settle     = "50ms"
  }
  sql {
    connection = connection.db
    statement  = "insert into taken values (:name)"
    params     = file
  }
}`)
	s.exec("create table taken (name text)")
	for i := range files {
		put(s.dir, fmt.Sprintf("files/%d.txt", i), "x")
	}
	var replicas []*testserver.Process
	for range 2 {
		replicas = append(replicas, testserver.Start(t, command(t, s.dir, url, "run", "--store", url, "--listen", "127.0.0.1:0")))
	}
	for _, replica := range replicas { // one that is signalled while it starts does not end well
		must(0, replica.Await(func() error {
			if !strings.Contains(replica.Log(), "msg=running") {
				return errors.New("it is still starting")
			}
			return nil
		}))
	}
	must(0, replicas[0].Await(func() error {
		if complete := must(s.Store.Runs(t.Context(), store.RunFilter{Status: store.RunComplete})); len(complete) < files {
			return fmt.Errorf("%d runs are complete", len(complete))
		}
		return nil
	}))
	for _, replica := range replicas {
		replica.Stop(syscall.SIGTERM)
		equal(t, replica.ExitCode(), 0)
	}
	equal(t, s.query("select count(*) as n, count(distinct name) from taken"), fmt.Sprint(files, ",", files))
}
