package step

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/work"
)

var _ = declare[Transfer](block.Kind{
	Keyword: "transfer", Effects: block.HasResult | block.Reaches | block.Holds,
	Help: "Closes an output's files and delivers them in order. Each appears under its name only when whole, and delivering it again changes nothing. " +
		"Its result has `records`, and `files`, each with `name`, `number`, `thread`, `records` and `totals`.",
	Example: `transfer {
  output     = output.bills
  connection = connection.outbox
}`,
})

// Transfer delivers an output's files.
type Transfer struct {
	Output     *Output                        `weir:"output,required" help:"One of the flow's outputs."`
	Connection block.Choice[connection.Files] `weir:"connection,required" help:"A dir, sftp or s3 connection."`
	Overwrite  bool                           `weir:"overwrite" help:"Whether a different file of the same name is replaced. If not, that is the error file_exists."`
	Keep       bool                           `weir:"keep" help:"Whether the files stay in the output, for a later transfer to another place."`
}

// Run implements executor.Step.
func (s *Transfer) Run(f *executor.Frame) (*executor.Body, error) {
	folder, err := s.Connection.Pick(f.Scope())
	if err != nil {
		return nil, err
	}
	closed, err := s.Output.close(f)
	if err != nil {
		return nil, err
	}
	var delivered []work.Delivered
	for _, file := range closed.files {
		size, err := s.put(f, folder, file)
		if err != nil {
			return nil, err
		}
		delivered = append(delivered, work.Delivered{Connection: folder.Address(), Name: file.name, Records: file.Records, Size: size})
	}
	f.Work().Delivered = append(f.Work().Delivered, delivered...)
	return s.sent(closed), nil
}

func (s *Transfer) put(f *executor.Frame, folder connection.Files, file *closedFile) (int64, error) {
	content := io.NewSectionReader(file.content, 0, file.content.size())
	if strings.HasSuffix(file.name, gzipSuffix) {
		packed, err := f.Work().Scratch()
		if err != nil {
			return 0, work.DiskError(err)
		}
		defer os.Remove(packed.Name())
		defer packed.Close()
		packer := gzip.NewWriter(packed)
		_, err = io.Copy(packer, content)
		err = errors.Join(err, packer.Close())
		size, sizeErr := packed.Seek(0, io.SeekEnd)
		if err = errors.Join(err, sizeErr); err != nil {
			return 0, work.DiskError(err)
		}
		content = io.NewSectionReader(packed, 0, size)
	}
	return content.Size(), folder.Put(f.Context(), files.Upload{Name: file.name, Content: content, Size: content.Size(), Overwrite: s.Overwrite})
}

func (s *Transfer) sent(closed *closedFiles) *executor.Body {
	if !s.Keep {
		closed.forget()
	}
	return executor.NewBody(closed.value(), json.Format{})
}

// Request implements executor.Caller. Its body is all the files, end to end and not compressed.
func (s *Transfer) Request(f *executor.Frame) (executor.Request, error) {
	folder, err := s.Connection.Pick(f.Scope())
	if err != nil {
		return executor.Request{}, err
	}
	closed, err := s.Output.close(f)
	if err != nil {
		return executor.Request{}, err
	}
	var all bytes.Buffer
	described := value.List{}
	for _, file := range closed.files {
		start := all.Len()
		if _, err := all.ReadFrom(io.NewSectionReader(file.content, 0, file.content.size())); err != nil {
			return executor.Request{}, work.DiskError(err)
		}
		described = append(described, file.value().With("content", value.Text(strings.ToValidUTF8(string(all.Bytes()[start:]), "\uFFFD"))))
	}
	fields := closed.value().With("files", described).With("action", value.Text("transfer"))
	return executor.Request{Connection: folder, Fields: fields, Body: executor.RawBody(all.Bytes(), s.Output.records)}, nil
}

// Reply implements executor.Caller.
func (s *Transfer) Reply(f *executor.Frame, _ executor.Reply) (*executor.Body, error) {
	closed, err := s.Output.close(f)
	if err != nil {
		return nil, err
	}
	return s.sent(closed), nil
}
