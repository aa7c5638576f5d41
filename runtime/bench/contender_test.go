//go:build bench

package bench

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/testserver"
)

// relayVariable makes the test binary act as the bare relay, on the broker that it names.
const relayVariable = "BENCH_RELAY"

func TestMain(m *testing.M) {
	if url := os.Getenv(relayVariable); url != "" {
		log.Fatal(relay(url))
	}
	host.RaiseHeapFloor()
	testserver.Main(m)
}

// relay is the limit: it moves messages from in to out unread, with pipelined confirms.
func relay(url string) error {
	const window = 1024
	var channels [2]*amqp091.Channel
	for i := range channels {
		connection, err := amqp091.Dial(url)
		if err != nil {
			return err
		}
		if channels[i], err = connection.Channel(); err != nil {
			return err
		}
	}
	in, out := channels[0], channels[1]
	if err := in.Qos(window, 0, false); err != nil {
		return err
	}
	if err := out.Confirm(false); err != nil {
		return err
	}
	confirms := out.NotifyPublish(make(chan amqp091.Confirmation, window))
	go func() {
		for confirm := range confirms { // tags on both channels count the same messages
			if !confirm.Ack {
				log.Fatal("the broker refused a message")
			}
			if len(confirms) == 0 {
				_ = in.Ack(confirm.DeliveryTag, true) // a lost connection ends the deliveries too
			}
		}
	}()
	deliveries, err := in.Consume("in", "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	for d := range deliveries {
		message := amqp091.Publishing{MessageId: d.MessageId, CorrelationId: d.CorrelationId, DeliveryMode: amqp091.Persistent, Body: d.Body}
		if err := out.PublishWithContext(context.Background(), "", "out", true, false, message); err != nil {
			return err
		}
	}
	return amqp091.ErrClosed
}

// contender is a program that does a workload.
type contender struct {
	name     string
	embedded bool // it uses the embedded broker
	command  func(t testing.TB, w workload, a *arena) *exec.Cmd
	// ordered contenders must keep the order. right reports whether an output is right.
	ordered bool
	right   func(w workload, output []byte) bool
}

var (
	weir         = contender{name: "weir", command: weirCommand, ordered: true, right: workload.expects}
	weirEmbedded = contender{name: "weir, embedded broker", embedded: true, command: weirCommand, ordered: true, right: workload.expects}
	bareRelay    = contender{name: "bare relay", command: relayCommand, ordered: true, right: workload.sent}
	bento        = contender{name: "Bento", command: bentoCommand, right: workload.expectsInAnyOrder}
)

func weirCommand(t testing.TB, w workload, a *arena) *exec.Cmd {
	cmd := exec.Command(testserver.Weir(t), "run", "-C", w.site, "--broker", a.url, "--data", a.dataDir, "--listen", a.listen)
	cmd.Env = append(os.Environ(), w.environ...)
	return cmd
}

func relayCommand(t testing.TB, _ workload, a *arena) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), relayVariable+"="+a.url)
	return cmd
}

// bentoCommand runs Bento with the settings that suit it best.
func bentoCommand(t testing.TB, w workload, a *arena) *exec.Cmd {
	cmd := exec.Command(os.Getenv("BENTO"), "-c", "bento.yaml")
	cmd.Dir, cmd.Env = testdata(t, "peers"), append(os.Environ(), "GOGC=1000", "BROKER="+a.url)
	if len(w.input) > 50_000 {
		cmd.Env = append(cmd.Env, "THREADS=2", "PREFETCH=64")
	}
	return cmd
}

// withBento adds Bento, if BENTO names its binary.
func withBento(contenders ...contender) []contender {
	if os.Getenv("BENTO") == "" {
		fmt.Println("Set BENTO to the path of its binary to compare with Bento.")
		return contenders
	}
	return append(contenders, bento)
}
