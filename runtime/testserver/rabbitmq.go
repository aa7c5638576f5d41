package testserver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// erlangFlags keep Erlang on loopback, and from spinning while it is idle.
const erlangFlags = "+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"

// RabbitServer is a RabbitMQ node with the user guest, password guest.
type RabbitServer struct {
	// URL names the default virtual host.
	URL string
	// Addr is the host and port of URL.
	Addr string
	// TLSURL, given WithTLS, is an amqps URL that names the files of Certificates.
	TLSURL       string
	Certificates Certificates
	// Node is the Erlang node's name.
	Node string

	host       *Host
	scripts    string
	env        []string
	management string
	process    *Process
	vhosts     atomic.Int64
}

// RabbitOption changes how a node is set up.
type RabbitOption func(*rabbitOptions)

type rabbitOptions struct {
	tls    bool
	config []string
}

// WithTLS adds a listener that demands a client certificate.
func WithTLS() RabbitOption { return func(o *rabbitOptions) { o.tls = true } }

// WithConfig adds lines to rabbitmq.conf.
func WithConfig(lines ...string) RabbitOption {
	return func(o *rabbitOptions) { o.config = append(o.config, lines...) }
}

// RabbitMQ starts a node for this test alone, which may kill or block it.
func RabbitMQ(t testing.TB, options ...RabbitOption) *RabbitServer {
	t.Helper()
	return Private(t, func(h *Host) (*RabbitServer, error) { return startRabbit(h, options...) })
}

// SharedRabbitMQ returns the one node of this test process. Tests keep apart with VHost.
var SharedRabbitMQ = Shared(func(h *Host) (*RabbitServer, error) { return startRabbit(h) })

// RabbitMQCluster starts three nodes that form one cluster.
func RabbitMQCluster(t testing.TB, options ...RabbitOption) []*RabbitServer {
	t.Helper()
	nodes := Private(t, func(h *Host) ([]*RabbitServer, error) { return startRabbitNodes(h, 3, options) })
	for _, node := range nodes[1:] {
		node.Ctl(t, "stop_app")
		node.Ctl(t, "join_cluster", nodes[0].Node)
		node.Ctl(t, "start_app")
	}
	return nodes
}

// VHost creates an empty virtual host and returns its URL.
func (s *RabbitServer) VHost(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.vhosts.Add(1))
	s.API(t, http.MethodPut, "vhosts/"+name, "{}")
	s.API(t, http.MethodPut, "permissions/"+name+"/guest", `{"configure":".*","write":".*","read":".*"}`)
	return s.URL + name
}

// Kill ends the node as kill -9 does.
func (s *RabbitServer) Kill() { s.process.Kill() }

// SaveQueues must come between declaring a queue and Kill. RabbitMQ is late to write its
// list of quorum queues, and one that is missing from it comes back with no leader.
func (s *RabbitServer) SaveQueues(t testing.TB) {
	t.Helper()
	s.Ctl(t, "eval", "[dets:sync(Table) || Table <- dets:all()].")
}

// Start brings a killed node back, with its data and addresses.
func (s *RabbitServer) Start(t testing.TB) {
	t.Helper()
	must(t, s.start())
}

// Ctl runs rabbitmqctl on the node and returns its output. API is much cheaper.
func (s *RabbitServer) Ctl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := s.command("rabbitmqctl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("rabbitmqctl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// MemoryAlarm raises or clears the alarm that blocks all publishers.
func (s *RabbitServer) MemoryAlarm(t testing.TB, on bool) {
	t.Helper()
	watermark := "0.6"
	if on {
		watermark = "0.000001"
	}
	s.Ctl(t, "set_vm_memory_high_watermark", watermark)
}

// API calls the management API, at a path such as "policies/test1/limit", and returns the reply.
func (s *RabbitServer) API(t testing.TB, method, path, body string) []byte {
	t.Helper()
	reply, err := s.call(method, path, body)
	must(t, err)
	return reply
}

func (s *RabbitServer) call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, "http://guest:guest@"+s.management+"/api/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, err
}

func startRabbit(host *Host, options ...RabbitOption) (*RabbitServer, error) {
	nodes, err := startRabbitNodes(host, 1, options)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

func startRabbitNodes(host *Host, count int, options []RabbitOption) ([]*RabbitServer, error) {
	var o rabbitOptions
	for _, option := range options {
		option(&o)
	}
	server, err1 := Program("rabbitmq-server", "rabbitmq-server")
	epmd, err2 := Program("epmd", "rabbitmq-server")
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	// Left to itself, Erlang would start an epmd that outlives the test.
	epmdPort := FreePort()
	process, err := host.Run(exec.Command(epmd, "-address", "127.0.0.1", "-port", strconv.Itoa(epmdPort)))
	if err != nil {
		return nil, err
	}
	if err := process.Await(Listening(Addr(epmdPort))); err != nil {
		return nil, err
	}
	env := append(os.Environ(),
		"PATH="+filepath.Dir(epmd)+":"+os.Getenv("PATH"), "HOME="+host.Dir, "LC_ALL=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+strconv.Itoa(epmdPort),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+erlangFlags, "RABBITMQ_CTL_ERL_ARGS="+erlangFlags)
	nodes := make([]*RabbitServer, count)
	for i := range nodes {
		nodes[i] = &RabbitServer{Node: fmt.Sprintf("rabbit%d@localhost", i+1), host: host, scripts: rabbitScripts(server)}
		if err := nodes[i].configure(env, o); err != nil {
			return nil, err
		}
		if err := nodes[i].start(); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// rabbitScripts looks behind the packagers' wrappers, which change user and folder.
func rabbitScripts(server string) string {
	for _, dir := range []string{"../lib/rabbitmq/sbin", "../lib/rabbitmq/bin"} {
		dir = filepath.Join(filepath.Dir(server), dir)
		if _, err := os.Stat(filepath.Join(dir, "rabbitmq-server")); err == nil {
			return dir
		}
	}
	return filepath.Dir(server)
}

func (s *RabbitServer) configure(env []string, o rabbitOptions) error {
	dir, err := os.MkdirTemp(s.host.Dir, "node")
	if err != nil {
		return err
	}
	managementPort := FreePort()
	s.Addr, s.management = Addr(FreePort()), Addr(managementPort)
	s.URL = "amqp://guest:guest@" + s.Addr + "/"
	config := append([]string{
		"listeners.tcp.1 = " + s.Addr,
		"management.tcp.ip = 127.0.0.1",
		"management.tcp.port = " + strconv.Itoa(managementPort),
		"management_agent.disable_metrics_collector = true",
	}, o.config...)
	if o.tls {
		if s.Certificates, err = NewCertificates(dir); err != nil {
			return err
		}
		addr, files := Addr(FreePort()), s.Certificates
		query := url.Values{"cacertfile": {files.CAFile}, "certfile": {files.CertFile}, "keyfile": {files.KeyFile}}
		s.TLSURL = "amqps://guest:guest@" + addr + "/?" + query.Encode()
		config = append(config, "listeners.ssl.1 = "+addr,
			"ssl_options.cacertfile = "+files.CAFile, "ssl_options.certfile = "+files.CertFile, "ssl_options.keyfile = "+files.KeyFile,
			"ssl_options.verify = verify_peer", "ssl_options.fail_if_no_peer_cert = true")
	}
	s.env = append([]string{}, env...)
	s.env = append(s.env, "RABBITMQ_NODENAME="+s.Node, "RABBITMQ_DIST_PORT="+strconv.Itoa(FreePort()), "RABBITMQ_LOGS=-")
	for name, file := range map[string]string{
		"CONFIG_FILE": "rabbitmq.conf", "CONF_ENV_FILE": "env.conf", "ADVANCED_CONFIG_FILE": "advanced.config",
		"ENABLED_PLUGINS_FILE": "plugins", "MNESIA_BASE": "data", "LOG_BASE": "log", "PID_FILE": "pid",
	} {
		s.env = append(s.env, "RABBITMQ_"+name+"="+filepath.Join(dir, file))
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "rabbitmq.conf"), []byte(strings.Join(config, "\n")+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "plugins"), []byte("[rabbitmq_management].\n"), 0o600))
}

func (s *RabbitServer) start() (err error) {
	if s.process, err = s.host.Run(s.command("rabbitmq-server")); err != nil {
		return err
	}
	return s.process.Await(func() error {
		if err := Listening(s.Addr)(); err != nil {
			return err
		}
		_, err := s.call(http.MethodGet, "whoami", "")
		return err
	})
}

func (s *RabbitServer) command(script string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.scripts, script), args...)
	cmd.Env, cmd.Dir = s.env, s.host.Dir
	return cmd
}
