package step

import (
	"bytes"
	"io"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/work"
)

// closedFiles are an output's files, ready to be delivered.
type closedFiles struct {
	series []*work.Series // the frame's own first
	files  []*closedFile
	// numbers counts the file numbers that they use up.
	numbers int
}

type closedFile struct {
	Records        int
	name           string
	number, thread int
	opened         time.Time
	columns        []string
	totals         *value.Object
	content        sections
}

// close names the files of every thread that f may transfer, and gives them their
// headers and footers. It changes nothing, so that a transfer can be tried again.
func (o *Output) close(f *executor.Frame) (*closedFiles, error) {
	c := &closedFiles{}
	for _, unit := range append([]*work.Unit{f.Work()}, f.Work().Peers...) {
		c.series = append(c.series, unit.Series(f.Flow().Path, o.Path))
	}
	for _, series := range c.series {
		for _, stretch := range series.Files {
			records, err := series.Content(stretch)
			if err != nil {
				return nil, err
			}
			totals := o.noTotals(series.Totals)
			for i, total := range stretch.Totals {
				totals = totals.With(series.Totals[i], total)
			}
			file := &closedFile{Records: stretch.Records, thread: series.Thread(), opened: stretch.Opened, columns: series.Columns, totals: totals, content: sections{records}}
			if err := c.add(f, o, file); err != nil {
				return nil, err
			}
		}
	}
	if len(c.files) == 0 && o.Empty {
		if err := c.add(f, o, &closedFile{thread: f.Work().Thread, opened: f.Now(), totals: o.noTotals(nil)}); err != nil {
			return nil, err
		}
	}
	for _, file := range c.files {
		if err := o.enclose(f, file); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// noTotals has a zero for each total that is known: by the records so far, or at load.
func (o *Output) noTotals(met []string) *value.Object {
	totalling := o.Totals
	if totalling != nil {
		if call, ok := totalling.Root.(*eval.MappingCall); ok {
			totalling = call.Function.Body
		}
	}
	written, _ := namesOf(totalling)
	var totals value.Builder
	for _, name := range slices.Concat(met, written) {
		totals.Set(name, value.Int(0))
	}
	return totals.Object()
}

func (c *closedFiles) add(f *executor.Frame, o *Output, file *closedFile) (err error) {
	c.numbers++
	file.number = c.series[0].Numbered + c.numbers
	if file.name, err = o.Name.Text(file.scope(f)); err != nil {
		return err
	}
	if err := files.CheckName(file.name); err != nil {
		return err
	}
	i := slices.IndexFunc(c.files, func(other *closedFile) bool { return other.name == file.name })
	if i < 0 {
		c.files = append(c.files, file)
		return nil
	}
	most := 0
	if o.MaxRecords != nil {
		if most, err = eval.As(o.MaxRecords, f.Scope(), loopCount{name: "max_records"}.read); err != nil {
			return err
		}
	}
	shared := c.files[i]
	if most > 0 {
		return value.Errorf(files.BadName, "two files of the output %s are both named %q. Put file.number in its name", o.Label, file.name)
	}
	ours, _ := o.records.AppendOpening(nil, firstRecord(file.columns))
	if theirs, _ := o.records.AppendOpening(nil, firstRecord(shared.columns)); !bytes.Equal(ours, theirs) {
		return value.Errorf(value.Unwritable, "threads wrote different columns to %q. Declare them in a csv format", file.name)
	}
	shared.Records, shared.content = shared.Records+file.Records, append(shared.content, file.content...)
	for name, total := range file.totals.All() {
		if earlier, ok := shared.totals.Get(name).(value.Number); ok {
			if total, err = earlier.Add(total.(value.Number)); err != nil {
				return err
			}
		}
		shared.totals = shared.totals.With(name, total)
	}
	return nil
}

// enclose puts around a file's records what comes before and after them.
func (o *Output) enclose(f *executor.Frame, file *closedFile) error {
	scope := file.scope(f)
	appendAll := func(dst []byte, e *eval.Expr) ([]byte, error) {
		if e == nil {
			return dst, nil
		}
		return eval.As(e, scope, func(v value.Value) ([]byte, error) {
			records, err := recordsOf(v)
			for i := 0; i < len(records) && err == nil; i++ {
				dst, err = o.records.AppendRecord(dst, records[i])
			}
			return dst, err
		})
	}
	head, err := o.records.AppendOpening(nil, firstRecord(file.columns))
	if err != nil {
		return err
	}
	if head, err = appendAll(head, o.Header); err != nil {
		return err
	}
	tail, err := appendAll(nil, o.Footer)
	if err != nil {
		return err
	}
	file.content = slices.Concat(sections{section(head)}, file.content, sections{section(o.records.AppendClosing(tail))})
	return nil
}

// forget takes the files out of the output.
func (c *closedFiles) forget() {
	numbered := c.series[0].Numbered + c.numbers
	for _, series := range c.series {
		series.Sent(numbered)
	}
}

func (c *closedFiles) value() *value.Object {
	described, records := value.List{}, 0
	for _, file := range c.files {
		described, records = append(described, file.value()), records+file.Records
	}
	return value.ObjectOf(value.Field{Name: "records", Value: value.Int(records)}, value.Field{Name: "files", Value: described})
}

var closedFileKeys = value.NewKeys("name", "number", "thread", "records", "totals")

func (c *closedFile) value() *value.Object {
	return &value.Object{Keys: closedFileKeys, Values: []value.Value{value.TextOrNull(c.name), value.Int(c.number), value.Int(c.thread), value.Int(c.Records), c.totals}}
}

func (c *closedFile) scope(f *executor.Frame) *eval.Scope { return &eval.Scope{Env: fileEnv{f, c}} }

// fileEnv adds file to a frame's names. Its clock and ids stand still, so that a
// transfer that is tried again makes the same files.
type fileEnv struct {
	*executor.Frame
	file *closedFile
}

func (e fileEnv) Lookup(name string) (value.Value, error) {
	if name == "file" {
		return e.file.value(), nil
	}
	return e.Frame.Lookup(name)
}

func (e fileEnv) Now() time.Time { return e.file.opened }

func (e fileEnv) NewID() string {
	return executor.HashID([]byte(e.DerivedID() + string(value.Int(e.file.number))))
}

// sections reads several stretches of bytes as one.
type sections []*io.SectionReader

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (s sections) size() (size int64) {
	for _, part := range s {
		size += part.Size()
	}
	return size
}

func (s sections) ReadAt(p []byte, offset int64) (n int, _ error) {
	for _, part := range s {
		if offset >= part.Size() {
			offset -= part.Size()
			continue
		}
		wanted := p[n:][:min(int64(len(p)-n), part.Size()-offset)]
		read, err := part.ReadAt(wanted, offset)
		if n, offset = n+read, 0; read < len(wanted) {
			return n, work.DiskError(err) // never a bare EOF, which would pass for the file's end
		}
		if n == len(p) {
			return n, nil
		}
	}
	return n, io.EOF
}
