package step

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
)

// gzipSuffix ends the name of a file that is compressed.
const gzipSuffix = ".gz"

// Records is the records of a file, as a loop's items.
type Records struct {
	Connection block.Choice[connection.Files] `weir:"connection,required" help:"A dir, sftp or s3 connection."`
	File       *eval.Expr                     `weir:"file,required" help:"The file's name. One that ends in .gz is read through gzip."`
	Format     format.Format                  `weir:"format,required" help:"csv, jsonl, xml, text or a declared format."`
}

// Check implements block.Checker.
func (r *Records) Check(p block.Problems) { checkRecords(p, r.Format) }

// asRecords gives a format as that of a file of records, or nil.
func asRecords(f format.Format) format.Records {
	if f == (xml.Format{}) {
		return xml.Records{}
	}
	records, _ := f.(format.Records)
	return records
}

func checkRecords(p block.Problems, f format.Format) {
	if asRecords(f) == nil {
		p.Errorf("format", "Not a format of records", "A file in the format %s holds one document. Use csv, jsonl, xml, text or a declared format.", f.Kind())
	}
}

// recordFormat is the format of one record of a file.
func recordFormat(file format.Format) format.Format {
	switch file.(type) {
	case xml.Records:
		return xml.Format{}
	case json.Lines:
		return json.Format{}
	}
	return file
}

// recordSource has each thread read the file, and take every nth record.
type recordSource struct {
	name   string
	format format.Records
	open   func() (io.ReadCloser, error)
}

func (r *Records) open(f *executor.Frame) (job.Source, error) {
	folder, err := r.Connection.Pick(f.Scope())
	if err != nil {
		return nil, err
	}
	source := recordSource{format: asRecords(r.Format)}
	if source.name, err = r.File.Text(f.Scope()); err != nil {
		return nil, err
	}
	mocked, stoodIn, err := f.StandIn(fileCall{folder, "read", []value.Field{{Name: "file", Value: value.Text(source.name)}}})
	if err != nil {
		return nil, err
	}
	if stoodIn {
		if !mocked.IsBytes() {
			mocked, _ = mocked.As(source.format)
		}
		data, err := mocked.Bytes()
		source.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), err }
		return source, nil
	}
	source.open = func() (io.ReadCloser, error) {
		file, err := folder.Open(f.Context(), source.name)
		if err != nil || !strings.HasSuffix(source.name, gzipSuffix) {
			return file, err
		}
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			return nil, errors.Join(source.fault(err), file.Close())
		}
		return struct {
			io.Reader
			io.Closer
		}{unzipped, file}, nil
	}
	return source, f.Await()
}

// fault names the file in an error that ends its reading.
func (s recordSource) fault(err error) error {
	known, ok := errors.AsType[*value.Error](err)
	if !ok { // connections and formats class their own errors, so this one is gzip's
		known = value.Errorf(value.Unparsable, "it is not a whole gzip file: %v", err)
	}
	failure := known.With("item", value.Text(s.name))
	failure.Message = s.name + ": " + failure.Message
	return failure
}

func (recordSource) Deal(threads int) (shares value.List, _ int, _ error) {
	for i := range threads {
		shares = append(shares, value.List{value.Int(i), value.Int(threads)})
	}
	return shares, 0, nil
}

func (s recordSource) Read(share, after value.Value) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		thread, threads, last := 0, 1, 0
		if share, dealt := share.(value.List); dealt {
			thread, threads = whole(share[0]), whole(share[1])
		}
		position, resumed := after.(value.List)
		if resumed {
			last = whole(position[0])
		}
		file, err := s.open()
		if err != nil {
			yield(job.Item{}, err)
			return
		}
		defer file.Close()
		reader := s.format.NewReader(file)
		for number := 1; ; number++ {
			record, err := reader.Next()
			item := job.Item{Value: record.Value, Number: number, Line: record.Line}
			if record.Err != nil {
				item.Value, item.Err = value.Text(strings.ToValidUTF8(string(record.Raw), "\uFFFD")), withoutLine(record)
			}
			switch ended := err == io.EOF; { //nolint:errorlint // a wrapped EOF is a fault
			case ended && number <= last, err == nil && number == last && s.digest(item) != position[1]:
				yield(job.Item{}, job.Changed("the file "+s.name))
				return
			case ended:
				return
			case err != nil:
				yield(job.Item{}, s.fault(err))
				return
			case number > last && (number-1)%threads == thread && !yield(item, nil):
				return
			}
		}
	}
}

// withoutLine is a bad record's error, less the line that Place gives.
func withoutLine(record format.Record) error {
	failure := *value.AsError(record.Err)
	failure.Message = strings.TrimPrefix(failure.Message, fmt.Sprintf("line %d: ", record.Line))
	return &failure
}

func (s recordSource) digest(item job.Item) value.Value {
	data, _ := s.format.AppendRecord(nil, item.Value) // a bad record is known by its line alone
	return value.Text(fmt.Sprintf("%d %x", item.Line, sha256.Sum256(data)))
}

func (s recordSource) Position(item job.Item) value.Value {
	return value.List{value.Int(item.Number), s.digest(item)}
}

func (s recordSource) Place(item job.Item) string {
	return fmt.Sprintf("%s line %d", s.name, item.Line)
}
