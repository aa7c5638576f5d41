package amqp

import (
	"bufio"
	"encoding/binary"
	"io"
	"sync"
)

const socketBuffer = 64 << 10

// The layout of an AMQP frame: a type, a channel and a size, the payload, an end mark.
const (
	frameHead, frameEnd = 7, 1
	frameSizeAt         = 3
	contentHeaderFrame  = 2
	bodySizeAt          = frameHead + 4 // in a content header, after its class and weight
)

// socket is what amqp091 reads and writes. It gathers that library's many small
// writes, and keeps from it each message that the budget has no room for: the
// library buffers whatever it can read, and quorum queues limit only a count.
type socket struct {
	intake    *intake
	in        *bufio.Reader
	frameLeft int
	budget    *budget
	fail      func(error)

	writing sync.Mutex
	out     *bufio.Writer
	corked  bool
}

func newSocket(intake *intake, budget *budget, fail func(error)) *socket {
	return &socket{
		intake: intake, budget: budget, fail: fail,
		in: bufio.NewReaderSize(intake, socketBuffer), out: bufio.NewWriterSize(intake.conn, socketBuffer),
	}
}

// Read never passes the end of a frame.
func (s *socket) Read(p []byte) (n int, err error) {
	if s.frameLeft == 0 {
		err = s.nextFrame()
	}
	if err == nil {
		n, err = s.in.Read(p[:min(len(p), s.frameLeft)])
		s.frameLeft -= n
	}
	if err != nil {
		s.fail(err)
	}
	return n, err
}

func (s *socket) nextFrame() error {
	head, err := s.in.Peek(frameHead)
	if err != nil {
		return err
	}
	s.frameLeft = frameHead + int(binary.BigEndian.Uint32(head[frameSizeAt:])) + frameEnd
	if head[0] != contentHeaderFrame || s.budget == nil {
		return nil
	}
	if head, err = s.in.Peek(bodySizeAt + 8); err != nil {
		return err
	}
	for size := int(binary.BigEndian.Uint64(head[bodySizeAt:])); !s.budget.reserve(size); {
		if err := s.intake.pause(s.budget.freed); err != nil {
			return err
		}
	}
	return nil
}

func (s *socket) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	n, err := s.out.Write(p)
	if err == nil && !s.corked {
		err = s.out.Flush()
	}
	return n, err
}

// cork holds writes back until uncork, or until they fill the buffer.
func (s *socket) cork() {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.corked = true
}

func (s *socket) uncork() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.corked = false
	err := s.out.Flush()
	if err != nil {
		s.fail(err)
	}
	return err
}

func (s *socket) Close() error {
	s.fail(io.ErrClosedPipe)
	return nil
}
