package job

import (
	"context"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/files"
)

// Rename moves a file once the work on it has been committed.
type Rename struct {
	Connection string // address
	File       files.Info
	To         string
}

var fileKeys = value.NewKeys("name", "size", "modified")

// FileValue is a file as expressions see it.
func FileValue(file files.Info) *value.Object {
	return &value.Object{Keys: fileKeys, Values: []value.Value{value.Text(file.Name), value.Int(file.Size), value.Time{Time: file.Modified.UTC()}}}
}

// NewRename makes the Rename of a FileValue. With no new name it gives nil.
func NewRename(folder connection.Files, file value.Value, to string) (*Rename, error) {
	fields := file.(*value.Object)
	name, _ := value.AsText(fields.Get("name"))
	size, _ := value.AsInt(fields.Get("size"))
	modified, _ := value.AsTime(fields.Get("modified"))
	if to == "" || to == name {
		return nil, nil
	}
	return &Rename{folder.Address(), files.Info{Name: name, Size: int64(size), Modified: modified}, to}, files.CheckName(to)
}

func (r *Rename) folder(plan *dsl.Plan) (connection.Files, error) {
	folder, ok := (&loader{plan: plan}).ref("connection", r.Connection).(connection.Files)
	if !ok {
		return nil, changed("the site no longer has the connection %s", r.Connection)
	}
	return folder, nil
}

func (r *Rename) do(ctx context.Context, plan *dsl.Plan) error {
	if r == nil {
		return nil
	}
	folder, err := r.folder(plan)
	if err != nil {
		return err
	}
	return folder.Rename(ctx, r.File.Name, r.To, false)
}

var globEscaper = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`)

// ifUndone gives nil if the file has gone, even where another has come under its name.
func (r *Rename) ifUndone(ctx context.Context, plan *dsl.Plan) (*Rename, error) {
	if r == nil {
		return nil, nil
	}
	folder, err := r.folder(plan)
	if err != nil {
		return nil, err
	}
	found, err := folder.List(ctx, globEscaper.Replace(r.File.Name))
	if len(found) != 1 || found[0].Size != r.File.Size || !found[0].Modified.Equal(r.File.Modified) {
		return nil, err
	}
	return r, err
}
