package work

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// Codes of the errors about files that are being written.
const (
	DiskFailed     = "disk_failed"
	NotTransferred = "not_transferred"
)

const bufferSize = 128 << 10

// Series is the records that one thread has written to one output. They lie end
// to end in a spool file, and become files only when they are transferred. Bytes
// past Size mean nothing, so undoing and resuming only move that back.
type Series struct {
	Flow, Output string
	Size         int64
	// Files are those not yet transferred.
	Files []File
	// Numbered counts the files before them.
	Numbered int
	// Transfers counts the times that it was transferred, even with no files.
	Transfers int
	// Columns are the field names of the first record.
	Columns []string
	// Totals name those of each file.
	Totals []string
	// Format is for the writer to keep what it has made of Columns.
	Format format.Records `json:"-"`

	unit   *Unit
	spool  *os.File
	buffer []byte // the last bytes before Size
	synced bool
}

// File is a stretch of a Series.
type File struct {
	Start, End int64
	Records    int
	Totals     []value.Number
	Opened     time.Time
}

// Delivered is a file that has been transferred.
type Delivered struct {
	Connection, Name string
	Records          int
	Size             int64
}

// Series returns what this thread has written to an output of a flow.
func (u *Unit) Series(flow, output string) *Series {
	series := u.series[output]
	if series == nil {
		series = &Series{Flow: flow, Output: output}
		u.adopt(series)
	}
	return series
}

func (u *Unit) adopt(series *Series) {
	if u.series == nil {
		u.series = map[string]*Series{}
	}
	series.unit, u.series[series.Output] = u, series
}

// Append adds a record, in a new file if the last has most records already. Zero is no limit.
func (s *Series) Append(record value.Value, amounts []value.Number, most int, now func() time.Time) error {
	s.unit.remember(s.mark())
	buffer, err := s.Format.AppendRecord(s.buffer, record)
	if err != nil {
		return err
	}
	if len(s.Files) == 0 || s.Files[len(s.Files)-1].Records == most {
		s.Files = append(s.Files, File{Start: s.Size, Opened: now()})
	}
	file := &s.Files[len(s.Files)-1]
	if file.Totals, err = addTotals(file.Totals, amounts); err != nil {
		return err
	}
	s.Size += int64(len(buffer) - len(s.buffer))
	s.buffer, s.synced = buffer, false
	file.End = s.Size
	file.Records++
	if len(buffer) < bufferSize {
		return nil
	}
	return DiskError(s.flush())
}

// addTotals adds totals to amounts, in place, and returns the sums.
func addTotals(totals, amounts []value.Number) (_ []value.Number, err error) {
	for i := range min(len(totals), len(amounts)) {
		if amounts[i], err = amounts[i].Add(totals[i]); err != nil {
			return totals, err
		}
	}
	return amounts, nil
}

// Content reads a file's records.
func (s *Series) Content(file File) (*io.SectionReader, error) {
	err := s.flush()
	return io.NewSectionReader(s.spool, file.Start, file.End-file.Start), DiskError(err)
}

// Thread is the thread that wrote the series.
func (s *Series) Thread() int { return s.unit.Thread }

// Sent forgets the files, which have been transferred, under the numbers up to numbered.
func (s *Series) Sent(numbered int) {
	s.Files, s.Numbered = nil, numbered
	s.Transfers++
}

func (s *Series) path() string {
	sum := sha256.Sum256([]byte(s.Output))
	return filepath.Join(s.unit.Dir, fmt.Sprintf("%x.%d", sum[:8], s.unit.Thread))
}

// Scratch makes a file that goes with the unit's folder, if it is not removed before.
func (u *Unit) Scratch() (*os.File, error) {
	if err := u.makeDir(); err != nil {
		return nil, err
	}
	return os.CreateTemp(u.Dir, "scratch")
}

func (u *Unit) makeDir() (err error) {
	if u.Dir != "" {
		return os.MkdirAll(u.Dir, 0o700)
	}
	u.Dir, err = os.MkdirTemp("", "weir-output")
	u.temporary = err == nil
	return err
}

func (s *Series) flush() (err error) {
	if s.spool == nil {
		if err := s.unit.makeDir(); err != nil {
			return err
		}
		if s.spool, err = os.OpenFile(s.path(), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
			return err
		}
	}
	if _, err = s.spool.WriteAt(s.buffer, s.Size-int64(len(s.buffer))); err == nil {
		s.buffer = s.buffer[:0]
	}
	return err
}

func (s *Series) sync() error {
	if s.synced || len(s.Files) == 0 {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	err := s.spool.Sync()
	s.synced = err == nil
	return err
}

func (s *Series) close() {
	if s.spool != nil {
		_ = s.spool.Close() // what matters has been synced
	}
}

// seriesMark is a Series as it was when a part of the work first wrote to it.
type seriesMark struct {
	series           *Series
	size             int64
	files, transfers int
	last             File
}

func (s *Series) mark() seriesMark {
	mark := seriesMark{series: s, size: s.Size, files: len(s.Files), transfers: s.Transfers}
	if mark.files > 0 {
		mark.last = s.Files[mark.files-1]
	}
	return mark
}

func (u *Unit) remember(mark seriesMark) {
	if len(u.parts) == 0 {
		return
	}
	top := &u.parts[len(u.parts)-1]
	if !slices.ContainsFunc(top.before, func(m seriesMark) bool { return m.series == mark.series }) {
		top.before = append(top.before, mark)
	}
}

func (m seriesMark) restore() {
	s := m.series
	if s.Transfers != m.transfers { // all that it held then has been delivered since
		s.Files = nil
		return
	}
	s.buffer = s.buffer[:max(0, int64(len(s.buffer))-(s.Size-m.size))]
	if s.Size, s.Files = m.size, s.Files[:m.files]; m.files > 0 {
		s.Files[m.files-1] = m.last
	}
}

// Saved is the state of the files, for Restore. It holds once Sync has returned.
func (u *Unit) Saved() []Series {
	var saved []Series
	for _, series := range u.series {
		saved = append(saved, *series)
	}
	return saved
}

// Restore takes the work back to a checkpoint.
func (u *Unit) Restore(saved []Series) error {
	u.Reset()
	for _, series := range saved {
		u.adopt(&series)
		if len(series.Files) == 0 {
			continue
		}
		if info, err := os.Stat(series.path()); err != nil || info.Size() < series.Size {
			return value.Final(value.Technicalf(DiskFailed, "the records written to %s so far are not in %s. Resume the run on the machine where it began, or abandon it", series.Output, u.Dir))
		}
	}
	return nil
}

// Untransferred is the error for records that a flow wrote and did not transfer, or nil.
func (u *Unit) Untransferred(flow string) error {
	for _, unit := range append([]*Unit{u}, u.Peers...) {
		for _, series := range unit.series {
			if series.Flow == flow && len(series.Files) > 0 {
				return value.Errorf(NotTransferred, "the flow ended with records in the output %s that no transfer step delivered", series.Output)
			}
		}
	}
	return nil
}

// Leave drops the outputs of a flow that has ended, and reports whether it transferred any.
func (u *Unit) Leave(flow string) (delivered bool, err error) {
	err = u.Untransferred(flow)
	for _, peer := range u.Peers {
		_, _ = peer.Leave(flow) // Untransferred has looked at theirs too
	}
	for output, series := range u.series {
		if series.Flow != flow {
			continue
		}
		delivered = delivered || series.Transfers > 0
		delete(u.series, output)
		if series.close(); series.spool != nil {
			_ = os.Remove(series.path()) // else it goes with the folder
		}
	}
	return delivered, err
}

// DiskError classes a failure of the local disk. Nil stays nil.
func DiskError(err error) error {
	if err == nil || errors.As(err, new(*value.Error)) {
		return err
	}
	return value.Final(value.Technicalf(DiskFailed, "cannot keep an output's records: %v", err))
}
