package step

import (
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
)

// Files is the files of a folder, as a loop's items.
type Files struct {
	Connection block.Choice[connection.Files] `weir:"connection,required" help:"A dir, sftp or s3 connection."`
	Glob       *eval.Expr                     `weir:"glob,required" help:"The files to take, such as in/*.csv. They come in the order of their names."`
	Done       *eval.Expr                     `weir:"done" sees:"item" help:"A file's new name once its turn has committed. Only a loop directly in a job's flow can rename."`
	Failed     *eval.Expr                     `weir:"failed" sees:"item" help:"A file's new name once its turn has failed with a business error, and been undone."`
}

type fileSource struct {
	listSource
	*Files
	folder connection.Files
}

func (s *Files) open(f *executor.Frame, checkpoints bool) (job.Source, error) {
	folder, err := s.Connection.Pick(f.Scope())
	if err != nil {
		return nil, err
	}
	glob, err := s.Glob.Text(f.Scope())
	if err != nil {
		return nil, err
	}
	if (s.Done != nil || s.Failed != nil) && !checkpoints && !f.Mocked() {
		return nil, value.Errorf(value.BadArgument, "a file can be renamed only after its own commit, so this loop must stand directly in a flow that runs as a job")
	}
	source := fileSource{Files: s, folder: folder}
	if mocked, stoodIn, err := f.StandIn(fileCall{folder, "list", []value.Field{{Name: "glob", Value: value.Text(glob)}}}); stoodIn {
		names, err := listOf(mocked, err)
		for _, name := range names {
			text, _ := value.AsText(name)
			source.items = append(source.items, job.FileValue(files.Info{Name: text, Modified: f.Now()}))
		}
		return source, err
	}
	if err := f.Await(); err != nil {
		return nil, err
	}
	found, err := folder.List(f.Context(), glob)
	if err == nil && s.Done != nil {
		found, err = settled(f, folder, glob, found)
	}
	for _, file := range found {
		source.items = append(source.items, job.FileValue(file))
	}
	return source, err
}

// A file that is younger than freshFor may still be arriving, which shows after settleFor.
const (
	freshFor  = 5 * time.Second
	settleFor = 500 * time.Millisecond
)

// settled leaves out the files that are still being written. Taking one would
// mark it as done with its end unread.
func settled(f *executor.Frame, folder connection.Files, glob string, found []files.Info) ([]files.Info, error) {
	if !slices.ContainsFunc(found, func(file files.Info) bool { return time.Since(file.Modified) < freshFor }) {
		return found, nil
	}
	if err := f.Sleep(settleFor); err != nil {
		return nil, err
	}
	later, err := folder.List(f.Context(), glob)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(file files.Info) bool {
		i, there := slices.BinarySearchFunc(later, file.Name, func(l files.Info, name string) int { return strings.Compare(l.Name, name) })
		if there && later[i].Size == file.Size && later[i].Modified.Equal(file.Modified) {
			return false
		}
		f.Log().Warn("a file is still changing, and is left for the next run", "file", file.Name)
		return true
	}), nil
}

func (fileSource) Place(item job.Item) string {
	return string(item.Value.(*value.Object).Get("name").(value.Text))
}

func (s fileSource) Rename(turn *executor.Frame, item job.Item, failed bool) (*job.Rename, error) {
	name := s.Done
	if failed {
		name = s.Failed
	}
	to, err := name.OptionalText(turn.Scope())
	if err != nil {
		return nil, err
	}
	rename, err := job.NewRename(s.folder, item.Value, to)
	if rename != nil && err == nil {
		_, _, err = turn.StandIn(fileCall{s.folder, "rename", []value.Field{{Name: "file", Value: value.Text(rename.File.Name)}, {Name: "to", Value: value.Text(to)}}})
	}
	return rename, err
}

// fileCall is something that a loop asks of a folder, as a mock sees it.
type fileCall struct {
	folder connection.Files
	action string
	fields []value.Field
}

func (c fileCall) Request(*executor.Frame) (executor.Request, error) {
	fields := append([]value.Field{{Name: "action", Value: value.Text(c.action)}}, c.fields...)
	return executor.Request{Connection: c.folder, Fields: value.ObjectOf(fields...)}, nil
}

func (fileCall) Reply(_ *executor.Frame, reply executor.Reply) (*executor.Body, error) {
	return mockedValue(reply), nil
}

// mockedValue is a mock's answer as it was given: a value, or bytes that read as JSON.
func mockedValue(reply executor.Reply) *executor.Body {
	if reply.Raw != nil {
		return executor.RawBody(reply.Raw, json.Format{})
	}
	return executor.NewBody(reply.Value, json.Format{})
}

func listOf(body *executor.Body, err error) (value.List, error) {
	if err != nil {
		return nil, err
	}
	v, err := body.Result()
	if err != nil {
		return nil, err
	}
	return value.AsList(v)
}
