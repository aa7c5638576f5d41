//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/weirflow/weir/runtime/testserver"
)

const (
	lineSize    = 4096
	transferJob = `
flow "deliver" {
  output "files" {
    format      = "text"
    name        = "${file.number}.txt"
    max_records = %[2]d
  }
  for_each {
    in = range(%[1]d * %[2]d)
    write {
      output = output.files
      body   = %[3]q
    }
  }
  transfer {
    output     = output.files
    connection = connection.target
  }
}`
	emailJob = `
flow "deliver" {
  for_each {
    in = range(%[1]d)
    email {
      connection = connection.target
      to         = "billing@utility.example"
      subject    = "A file"
      attachment {
        name = "file.txt"
        body = join("\n", [for n in range(%[2]d) : %[3]q])
      }
    }
  }
}`
)

// target is a new, empty place to deliver to.
type target struct {
	connection string   // as a site declares it
	curl       []string // the options with which curl reaches it
	url        string
	received   func() int
}

// TestDeliveries times `transfer` and `email` in a job, beside curl sending files that exist already.
func TestDeliveries(t *testing.T) {
	table("Deliveries, in seconds", "Work", "weir", "curl")
	for _, c := range []struct {
		name, job    string
		open         func(*testing.T) target
		count, lines int
	}{
		{"dir", transferJob, dirTarget, 500, 1}, {"dir", transferJob, dirTarget, 1, 1 << 16},
		{"sftp", transferJob, sftpTarget, 500, 1}, {"sftp", transferJob, sftpTarget, 1, 1 << 16},
		{"s3", transferJob, s3Target, 500, 1}, {"s3", transferJob, s3Target, 1, 1 << 16},
		{"smtp", emailJob, smtpTarget, 200, 1}, {"smtp", emailJob, smtpTarget, 1, 1 << 11},
	} {
		line, files := strings.Repeat("x", lineSize-1), t.TempDir()
		for n := range c.count {
			must(t, os.WriteFile(filepath.Join(files, fmt.Sprint(n)), []byte("Subject: A file\n\n"+strings.Repeat(line+"\n", c.lines)), 0o600))
		}
		timed := func(command func(target) *exec.Cmd) time.Duration {
			to := c.open(t)
			cmd, start := command(to), time.Now()
			output, err := cmd.CombinedOutput()
			elapsed := time.Since(start)
			if received := to.received(); err != nil || received != c.count {
				t.Fatalf("%s received %d from %s: %v\n%.2000s", c.name, received, cmd.Path, err, output)
			}
			return elapsed
		}
		var weir, curl []time.Duration
		for range rounds() {
			weir = append(weir, timed(func(to target) *exec.Cmd {
				site := t.TempDir()
				must(t, os.WriteFile(filepath.Join(site, "main.hcl"), []byte(to.connection+fmt.Sprintf(c.job, c.count, c.lines, line)), 0o600))
				return exec.Command(testserver.Weir(t), "job", "run", "deliver", "-C", site)
			}))
			curl = append(curl, timed(func(to target) *exec.Cmd {
				return exec.Command("curl", append(to.curl, "--silent", "--show-error", "--fail", "-T", fmt.Sprintf("%s/[0-%d]", files, c.count-1), to.url)...)
			}))
		}
		fmt.Printf("| %s, %d of %d KB | %.2f | %.2f |\n", c.name, c.count, c.lines*lineSize>>10, percentile(weir, 50).Seconds(), percentile(curl, 50).Seconds())
	}
}

func filesIn(t *testing.T, folder string) func() int {
	return func() int {
		entries, err := os.ReadDir(folder)
		must(t, err)
		must(t, os.RemoveAll(folder))
		return len(entries)
	}
}

func dirTarget(t *testing.T) target {
	folder := t.TempDir()
	return target{connection: fmt.Sprintf(`connection "dir" "target" { path = %q }`, folder), url: "file://" + folder + "/", received: filesIn(t, folder)}
}

func sftpTarget(t *testing.T) target {
	server := testserver.SharedSSHD(t)
	folder, key := server.Folder(t), filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(key, []byte(server.PrivateKey), 0o600))
	return target{
		connection: fmt.Sprintf("connection \"sftp\" \"target\" {\n host = \"127.0.0.1\"\n port = %d\n username = %q\n private_key_file = %q\n host_key = %q\n path = %q\n}",
			server.Port, server.Username, key, server.HostKey, folder),
		curl: []string{"--insecure", "--key", key, "--user", server.Username + ":"},
		url:  "sftp://" + testserver.Addr(server.Port) + folder + "/", received: filesIn(t, folder),
	}
}

func s3Target(t *testing.T) target {
	server := testserver.SharedMinIO(t)
	bucket := server.Bucket(t)
	return target{
		connection: fmt.Sprintf("connection \"s3\" \"target\" {\n endpoint = %q\n region = %q\n bucket = %q\n access_key = %q\n secret_key = %q\n}",
			server.Endpoint, server.Region, bucket, server.AccessKey, server.SecretKey),
		curl: []string{"--aws-sigv4", "aws:amz:" + server.Region + ":s3", "--user", server.AccessKey + ":" + server.SecretKey, "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"},
		url:  server.Endpoint + "/" + bucket + "/",
		received: func() (count int) {
			for object := range server.Client.ListObjects(t.Context(), bucket, minio.ListObjectsOptions{}) {
				must(t, object.Err)
				count++
			}
			return count
		},
	}
}

func smtpTarget(t *testing.T) target {
	server := testserver.Mailpit(t)
	return target{
		connection: fmt.Sprintf("connection \"smtp\" \"target\" {\n host = \"127.0.0.1\"\n port = %d\n tls = \"none\"\n from = \"weir@utility.example\"\n}", server.Port),
		curl:       []string{"--crlf", "--mail-from", "weir@utility.example", "--mail-rcpt", "billing@utility.example"},
		url:        "smtp://" + testserver.Addr(server.Port), received: func() int { return len(server.Mails(t)) },
	}
}
