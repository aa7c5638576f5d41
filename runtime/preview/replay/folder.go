package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

// batchSize is how many names are read from a folder, and handed to a worker, at once.
const batchSize = 64

const layout = "It takes a folder for each flow, named by the flow's address, with a message in each file"

// folder holds the messages of one flow.
type folder struct {
	flows
	path string
}

// Folder replays the messages in dir, which holds a folder for each flow.
func Folder(ctx context.Context, sites Sites, dir string) (*Result, error) {
	folders, err := foldersIn(sites, dir)
	if err != nil {
		return nil, err
	}
	// What flows remember includes edits of DVMs, which all sandboxes of a plan share. So those go last.
	var t tally
	if err := inParallel(ctx, sites, &t, slices.DeleteFunc(slices.Clone(folders), folder.remembers)); err != nil {
		return nil, err
	}
	w := newWorker(sites, &t)
	defer w.close()
	for _, f := range folders {
		if f.remembers() {
			if err := w.inOrder(ctx, f); err != nil {
				return nil, err
			}
		}
	}
	if t.messages == 0 {
		return nil, fmt.Errorf("%s holds no message to replay. %s", dir, layout)
	}
	return t.result(), nil
}

func foldersIn(sites Sites, dir string) (folders []folder, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot replay: %w. %s", err, layout)
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		f := folder{path: filepath.Join(dir, entry.Name())}
		if info, err := os.Stat(f.path); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("cannot replay %s, since %s is not a folder. %s", dir, entry.Name(), layout)
		}
		address, err := url.PathUnescape(entry.Name())
		if err == nil {
			f.flows, err = sites.find(address)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot replay %s: %w", f.path, err)
		}
		folders = append(folders, f)
	}
	return folders, nil
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func (f folder) remembers() bool {
	return slices.ContainsFunc([]*dsl.Flow{f.old, f.next}, func(flow *dsl.Flow) bool { return flow != nil && flow.Effects&block.Remembers != 0 })
}

// eachBatch visits the names of the files, in no order, without holding them all.
func (f folder) eachBatch(visit func(names []string) error) error {
	dir, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(batchSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(slices.DeleteFunc(names, isHidden))
		}
		if err != nil {
			return err
		}
	}
}

func inParallel(ctx context.Context, sites Sites, t *tally, folders []folder) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var err error
	for i := 0; i < len(folders) && err == nil; i++ {
		err = folders[i].eachBatch(func(names []string) error {
			group.Go(func() error { return newWorker(sites, t).replay(ctx, folders[i], names) })
			return context.Cause(ctx)
		})
	}
	if failed := group.Wait(); failed != nil {
		return failed
	}
	return err
}

// worker replays one message at a time.
type worker struct {
	old, next *side
	tally     *tally
}

func newWorker(sites Sites, t *tally) worker {
	return worker{newSide(sandbox.New(sites.Old, sandbox.Epoch)), newSide(sandbox.New(sites.New, sandbox.Epoch)), t}
}

func (w worker) close() {
	w.old.box.Close()
	w.next.box.Close()
}

func (w worker) inOrder(ctx context.Context, f folder) error {
	var all []string
	err := f.eachBatch(func(names []string) error {
		all = append(all, names...)
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(all)
	return w.replay(ctx, f, all)
}

func (w worker) replay(ctx context.Context, f folder, names []string) error {
	address := f.either().Path
	for _, name := range names {
		file := f.path + string(filepath.Separator) + name
		body, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("cannot replay: %w", err)
		}
		in := executor.Input{Message: &broker.Message{ID: executor.HashID([]byte(address + "/" + name)), Body: body}, Format: sandbox.FormatOfFile(name)}
		w.old.box.Clock.Reset(sandbox.Epoch)
		w.next.box.Clock.Reset(sandbox.Epoch)
		before, after := w.old.run(ctx, f.old, in), w.next.run(ctx, f.next, in)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w.tally.add(address, file, before, after)
	}
	return nil
}
