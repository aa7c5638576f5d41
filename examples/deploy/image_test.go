//go:build servers && linux

package deploy_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/testserver"
)

// nobody runs the containers when root runs the tests, so that file permissions count.
const nobody = 65534

// image is what the last stage of the Dockerfile says, with the example site.
type image struct {
	root                               string
	user, group, workdir               string
	env                                []string
	entrypoint, command, healthCommand []string
}

// openDir makes a folder that the container's user can reach.
func openDir(t *testing.T) string {
	dir := t.TempDir()
	must(t, errors.Join(os.Chmod(dir, 0o777), os.Chmod(filepath.Dir(dir), 0o755)))
	return dir
}

func buildImage(t *testing.T, authority []byte) *image {
	dist := openDir(t)
	roots := filepath.Join(dist, "roots.pem")
	must(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority}), 0o644))
	output(t, exec.Command("make", "-C", "../..", "image-root", "VERSION=v9.9.9", "DIST="+dist, "CA_ROOTS="+roots))

	i := &image{root: openDir(t)}
	dockerfile, err := os.ReadFile("../../Dockerfile")
	must(t, err)
	_, stage, _ := strings.Cut(string(dockerfile), "FROM scratch\n")
	for line := range strings.Lines(stage) {
		words := strings.Fields(line)
		list := []byte(line[max(0, strings.Index(line, "[")):])
		switch words[0] {
		case "COPY":
			from, to := strings.Replace(words[len(words)-2], "/src/.dist", dist, 1), words[len(words)-1]
			must(t, os.CopyFS(filepath.Join(i.root, to), os.DirFS(from)))
		case "ENV":
			i.env = append(i.env, words[1:]...)
		case "USER":
			i.user, i.group, _ = strings.Cut(words[1], ":")
		case "WORKDIR":
			i.workdir = words[1]
		case "ENTRYPOINT":
			must(t, json.Unmarshal(list, &i.entrypoint))
		case "CMD":
			must(t, json.Unmarshal(list, &i.command))
		case "HEALTHCHECK":
			must(t, json.Unmarshal(list, &i.healthCommand))
		case "#", "EXPOSE":
		default:
			t.Fatalf("this test cannot follow the Dockerfile's line %s", line)
		}
	}
	must(t, os.CopyFS(filepath.Join(i.root, "site"), os.DirFS("site")))
	for _, mountPoint := range []string{"proc", "dev", "run/secrets"} { // an engine makes these
		must(t, os.MkdirAll(filepath.Join(i.root, mountPoint), 0o755))
	}
	return i
}

// exec is a command in a container of the image. options are bubblewrap's.
func (i *image) exec(t *testing.T, env, options, command []string) *exec.Cmd {
	bwrap, err := testserver.Program("bwrap", "bubblewrap")
	must(t, err)
	cmd := exec.Command(bwrap, slices.Concat([]string{
		"--unshare-user", "--uid", i.user, "--gid", i.group, "--chdir", i.workdir,
		"--ro-bind", i.root, "/", "--ro-bind", "/proc", "/proc", "--dev", "/dev",
	}, options, command)...)
	cmd.Env, cmd.Dir = slices.Concat(i.env, env), "/"
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (i *image) container(t *testing.T, env []string, options ...string) *replica {
	addr := testserver.Addr(testserver.FreePort())
	env = append(slices.Clip(env), "WEIR_LISTEN="+addr)
	return &replica{T: t, addr: addr, weir: func(args ...string) *exec.Cmd { return i.exec(t, env, options, slices.Concat(i.entrypoint, args)) }}
}

func TestTheImage(t *testing.T) {
	var exports atomic.Int64
	collector := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { exports.Add(1) }))
	defer collector.Close()
	i := buildImage(t, collector.Certificate().Raw)
	if text, err := i.container(t, nil).weir("version").CombinedOutput(); err != nil || !strings.HasPrefix(string(text), "weir v9.9.9 ") || i.user == "0" {
		t.Fatalf("as user %s, weir version gave %v: %s\nThis test needs a system that allows unprivileged user namespaces.", i.user, err, text)
	}
	const secret = "WEIR_VAR_head_end_token=" + token

	t.Run("validates a site without its secrets", func(t *testing.T) { i.container(t, nil).run("validate") })

	t.Run("refuses to keep messages where they would be lost", func(t *testing.T) {
		for _, c := range []struct {
			want         string
			env, options []string
		}{
			{"embedded queues and store would be lost", nil, nil},
			{"embedded queues and store would be lost", nil, []string{"--tmpfs", "/data"}},
			{"/tmp/a/b is not a volume", []string{"WEIR_DATA=/tmp/a/b"}, []string{"--bind", openDir(t), "/data"}},
			{"embedded store would be lost", []string{"WEIR_BROKER=amqp://" + testserver.Addr(testserver.FreePort())}, nil},
		} {
			for _, args := range [][]string{i.command, {"queue", "list"}} {
				process := testserver.Start(t, i.container(t, append(c.env, secret), c.options...).weir(args...))
				if process.Await(func() error { return errors.New("it runs") }); !strings.Contains(process.Log(), c.want) || process.ExitCode() != 1 {
					t.Errorf("%v %v %v: want a refusal, got %s", c.env, c.options, args, process.Log())
				}
			}
		}
	})

	t.Run("keeps messages on a volume, and trusts its roots", func(t *testing.T) {
		volume, err := os.MkdirTemp("/var/tmp", "weir-volume") // /tmp may be a tmpfs
		must(t, errors.Join(err, os.Chmod(volume, 0o777)))
		t.Cleanup(func() { os.RemoveAll(volume) })
		r := i.container(t, []string{secret, "OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_BSP_SCHEDULE_DELAY=10"}, "--bind", volume, "/data")
		health := func() error { return i.exec(t, []string{"WEIR_LISTEN=" + r.addr}, nil, i.healthCommand).Run() }
		if health() == nil {
			t.Error("the health check passes with nothing running")
		}
		r.start(i.command...)
		must(t, health())
		r.post("M-1", "kWh")
		r.awaitUsage("M-1", "KWH")
		must(t, r.process.Await(func() error {
			if exports.Load() == 0 {
				return errors.New("no span has come over TLS")
			}
			return nil
		}))
	})

	t.Run("runs twice as compose.yaml sets it up, with nothing to write to", func(t *testing.T) {
		var compose struct {
			Services map[string]struct{ Environment map[string]string }
		}
		text, err := os.ReadFile("compose.yaml")
		must(t, errors.Join(err, yaml.Unmarshal(text, &compose)))
		script, _ := filepath.Abs("make-secrets.sh")
		making := exec.Command(script)
		making.Dir = openDir(t)
		output(t, making)
		secrets := filepath.Join(making.Dir, "secrets")
		must(t, os.Chmod(secrets, 0o755))
		for name, text := range map[string]string{
			"broker_url": testserver.SharedRabbitMQ(t).VHost(t), "store_url": testserver.SharedPostgres(t).Database(t), "head_end_token": token,
		} {
			must(t, os.WriteFile(filepath.Join(secrets, name), []byte(text+"\n"), 0o644))
		}
		var env []string
		for name, path := range compose.Services["weir"].Environment {
			env = append(env, name+"="+path)
		}
		for _, meter := range []string{"M-1", "M-2"} {
			r := i.container(t, env, "--ro-bind", secrets, "/run/secrets")
			r.start("run", "--log-format", "json")
			r.post(meter, "thm")
			r.awaitUsage(meter, "THERM")
			if log := r.process.Log(); strings.Contains(log, token) || strings.Contains(log, "WARN") || !json.Valid([]byte(strings.SplitN(log, "\n", 2)[0])) {
				t.Errorf("the log is\n%s", log)
			}
		}
	})
}
