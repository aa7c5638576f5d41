package amqp

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// RabbitMQ hangs up on a client that leaves its socket full for 30 seconds.
	spillInterval = 5 * time.Second
	// spillQuiet is the pause in arrivals that ends a spill.
	spillQuiet = 20 * time.Millisecond
	// spillFileSize is where the next spill starts a new file, so that read ones can go.
	spillFileSize = 64 << 20
)

// intake is the stream of bytes from the broker. While its reader pauses, the
// rest waits in the broker. Every few seconds of that, intake moves what waits
// to temporary files, which keeps the connection alive, and hears its heartbeats.
type intake struct {
	conn    net.Conn
	lost    <-chan struct{}
	logger  *slog.Logger
	silence atomic.Int64 // how long the broker may say nothing

	heard, spilled time.Time
	warned         bool

	mu    sync.Mutex
	files []*spillFile
}

type spillFile struct {
	*os.File
	read, size int64
}

func (in *intake) Read(p []byte) (int, error) {
	if n, err := in.readSpilled(p); n > 0 || err != nil {
		return n, err
	}
	n, err := in.readWithin(p, time.Duration(in.silence.Load()))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = in.silent()
	}
	return n, err
}

func (in *intake) readWithin(p []byte, limit time.Duration) (int, error) {
	if err := in.conn.SetReadDeadline(time.Now().Add(limit)); err != nil {
		return 0, err
	}
	n, err := in.conn.Read(p)
	if n > 0 {
		in.heard = time.Now()
	}
	return n, err
}

func (in *intake) silent() error {
	return fmt.Errorf("no heartbeat for %s", time.Duration(in.silence.Load()))
}

// pause waits for resume, or returns sooner after a spill.
func (in *intake) pause(resume <-chan struct{}) error {
	due := time.Until(in.spilled.Add(spillInterval))
	if due <= 0 {
		return in.spill()
	}
	select {
	case <-resume:
	case <-time.After(due):
	case <-in.lost:
		return net.ErrClosed
	}
	return nil
}

func (in *intake) spill() error {
	defer func() { in.spilled = time.Now() }()
	file, err := in.lastFile()
	if err != nil {
		if !in.warned {
			in.logger.Warn("large messages cannot wait on disk, so RabbitMQ may hang up during a slow step; set TMPDIR", "error", err)
		}
		in.warned = true
		return nil
	}
	for chunk := make([]byte, socketBuffer); ; {
		n, err := in.readWithin(chunk, spillQuiet)
		if _, err := file.WriteAt(chunk[:n], file.size); err != nil {
			return err
		}
		file.size += int64(n)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return err
		}
	}
	if time.Since(in.heard) > spillInterval+time.Duration(in.silence.Load()) {
		return in.silent()
	}
	return nil
}

func (in *intake) lastFile() (*spillFile, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if n := len(in.files); n == 0 || in.files[n-1].size >= spillFileSize {
		file, err := os.CreateTemp("", "weir-prefetch-")
		if err != nil {
			return nil, err
		}
		_ = os.Remove(file.Name()) // where an open file can lose its name, even a crash leaves nothing
		in.files = append(in.files, &spillFile{File: file})
	}
	return in.files[len(in.files)-1], nil
}

func (in *intake) readSpilled(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for ; len(in.files) > 0; in.files = in.files[1:] {
		file := in.files[0]
		if file.read < file.size {
			n, err := file.ReadAt(p[:min(int64(len(p)), file.size-file.read)], file.read)
			file.read += int64(n)
			return n, err
		}
		file.discard()
	}
	return 0, nil
}

func (in *intake) discardFiles() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, file := range in.files {
		file.discard() // and stays in the list, so that a read fails and does not skip it
	}
}

func (f *spillFile) discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}
