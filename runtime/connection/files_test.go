package connection

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/connection/link"
)

func upload(name, content string) files.Upload {
	return files.Upload{Name: name, Content: strings.NewReader(content), Size: int64(len(content))}
}

func wantContent(t *testing.T, f Files, name, want string) {
	t.Helper()
	file, err := f.Open(t.Context(), name)
	noError(t, err)
	got, err := io.ReadAll(file)
	noError(t, errors.Join(err, file.Close()))
	if string(got) != want {
		t.Fatalf("%s holds %s, want %s", name, value.Quote(string(got)), value.Quote(want))
	}
}

func wantNames(t *testing.T, f Files, glob, want string) {
	t.Helper()
	found, err := f.List(t.Context(), glob)
	noError(t, err)
	var names []string
	for _, file := range found {
		names = append(names, file.Name)
	}
	if got := strings.Join(names, ","); got != want {
		t.Errorf("%s matches %q, want %q", glob, got, want)
	}
}

// interrupted is content that calls halfway before it gives its second half.
type interrupted struct {
	io.ReadSeeker
	halfway func() error
}

const halfSize = 1 << 18

func interruptedUpload(name string, halfway func() error) files.Upload {
	return files.Upload{Name: name, Size: 2 * halfSize, Content: interrupted{bytes.NewReader(make([]byte, 2*halfSize)), halfway}}
}

func (i interrupted) Read(p []byte) (int, error) {
	if at, _ := i.Seek(0, io.SeekCurrent); at == halfSize {
		if err := i.halfway(); err != nil {
			return 0, err
		}
	}
	return i.ReadSeeker.Read(p[:min(len(p), 1024)])
}

var fileRules = map[string]func(*testing.T, Files){
	"put again": func(t *testing.T, f Files) {
		ctx := t.Context()
		noError(t, f.Put(ctx, upload("2027/a b+é%.csv", "one")))
		noError(t, f.Put(ctx, upload("2027/a b+é%.csv", "one")))
		for _, other := range []string{"two", "on", "one more", ""} {
			wantError(t, f.Put(ctx, upload("2027/a b+é%.csv", other)), value.Business, files.Exists, "a b+é%.csv")
		}
		wantContent(t, f, "2027/a b+é%.csv", "one")
		empty := upload("2027/a b+é%.csv", "")
		empty.Overwrite = true
		noError(t, f.Put(ctx, empty))
		wantContent(t, f, "2027/a b+é%.csv", "")
		wantNames(t, f, "*/*", "2027/a b+é%.csv")
	},
	"a large local file": func(t *testing.T, f Files) {
		content := make([]byte, 17<<20) // more than one part on S3
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		name := filepath.Join(t.TempDir(), "large")
		noError(t, os.WriteFile(name, content, 0o600))
		file, err := os.Open(name)
		noError(t, err)
		noError(t, f.Put(t.Context(), files.Upload{Name: "large", Content: file, Size: int64(len(content))}))
		noError(t, file.Close())
		wantContent(t, f, "large", string(content))
	},
	"whole or absent": func(t *testing.T, f Files) {
		err := f.Put(t.Context(), interruptedUpload("a.csv", func() error {
			wantNames(t, f, "*", "")
			wantNames(t, f, ".*", "")
			return errors.New("the disk broke")
		}))
		wantError(t, err, value.Technical, link.Failed, "the disk broke")
		short := upload("a.csv", "abc")
		short.Size = 2
		wantError(t, f.Put(t.Context(), short), value.Technical, link.Failed, "3 bytes")
		ctx, cancel := context.WithCancel(t.Context())
		err = f.Put(ctx, interruptedUpload("a.csv", func() error { cancel(); return nil }))
		wantError(t, err, value.Technical, link.Cancelled, "")
		wantNames(t, f, "*", "")
	},
	"one of many writers wins": func(t *testing.T, f Files) {
		var winners atomic.Int32
		var writers sync.WaitGroup
		for i := range 6 {
			writers.Go(func() {
				if err := f.Put(t.Context(), upload("a", fmt.Sprint(i))); err == nil {
					winners.Add(1)
				} else if value.AsError(err).Code != files.Exists {
					t.Error(err)
				}
			})
		}
		if writers.Wait(); winners.Load() != 1 {
			t.Errorf("%d writers succeeded", winners.Load())
		}
	},
	"list": func(t *testing.T, f Files) {
		for _, name := range []string{"b.csv", "a.csv", "a.txt", ".hidden.csv", "in/c.csv", "out/d.csv", "dir.csv/e"} {
			noError(t, f.Put(t.Context(), upload(name, "12345")))
		}
		for glob, want := range map[string]string{
			"*.csv": "a.csv,b.csv", "a.???": "a.csv,a.txt", "*/*.csv": "in/c.csv,out/d.csv",
			"in/[a-c].csv": "in/c.csv", ".*": ".hidden.csv", "none/*": "", "b.csv": "b.csv",
		} {
			wantNames(t, f, glob, want)
		}
		found, err := f.List(t.Context(), "a.csv")
		noError(t, err)
		if found[0].Size != 5 || time.Since(found[0].Modified).Abs() > time.Hour {
			t.Errorf("got %+v", found[0])
		}
	},
	"rename and remove": func(t *testing.T, f Files) {
		ctx := t.Context()
		noError(t, errors.Join(f.Put(ctx, upload("a", "A")), f.Put(ctx, upload("b", "B"))))
		noError(t, f.Rename(ctx, "a", "done/a", false))
		wantError(t, f.Rename(ctx, "a", "c", false), value.Business, files.NotFound, `"a"`)
		wantError(t, f.Rename(ctx, "a", "b", true), value.Business, files.NotFound, `"a"`)
		wantError(t, f.Rename(ctx, "b", "b", true), value.Business, files.BadName, "its own name")
		wantError(t, f.Rename(ctx, "b", "done/a", false), value.Business, files.Exists, `"done/a"`)
		wantContent(t, f, "done/a", "A")
		noError(t, f.Rename(ctx, "b", "done/a", true))
		wantContent(t, f, "done/a", "B")
		wantNames(t, f, "*", "")
		noError(t, errors.Join(f.Remove(ctx, "done/a"), f.Remove(ctx, "done/a")))
		_, err := f.Open(ctx, "done/a")
		wantError(t, err, value.Business, files.NotFound, `"done/a"`)
	},
	"names stay in the folder": func(t *testing.T, f Files) {
		ctx := t.Context()
		for _, name := range []string{"", ".", "../a", "a/../../b", "/", "a//b", "a/", `..\`, "a\nb", "\xff", strings.Repeat("a", 256), ".weir-1.part"} {
			_, openErr := f.Open(ctx, name)
			_, listErr := f.List(ctx, name)
			for _, err := range []error{openErr, listErr, f.Put(ctx, upload(name, "")), f.Remove(ctx, name), f.Rename(ctx, "x", name, false)} {
				wantError(t, err, value.Business, files.BadName, "cannot name a file")
			}
		}
	},
}

// testFiles runs the rules that every kind of Files keeps, each in an empty folder.
func testFiles(t *testing.T, open func(*testing.T) Files) {
	for name, rule := range fileRules {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			rule(t, f)
			noError(t, f.Close())
		})
	}
}

func TestDir(t *testing.T) {
	testFiles(t, func(t *testing.T) Files { return &Dir{Decl: underTest, Root: t.TempDir()} })
}

func TestDirIsInTheSite(t *testing.T) {
	site := t.TempDir()
	dir := &Dir{Decl: block.Decl{Path: underTest.Path, Dir: site}, Root: "out"}
	_, err := dir.List(t.Context(), "*")
	wantError(t, err, value.Technical, link.Unreachable, filepath.Join(site, "out"))
	noError(t, dir.Put(t.Context(), upload("a", "A")))

	noError(t, os.Symlink(site, filepath.Join(site, "out", "up")))
	wantError(t, dir.Put(t.Context(), upload("up/b", "B")), value.Technical, link.Failed, "escapes")
	wantNames(t, dir, "*/*", "")
}

func TestPutClearsWhatAKilledAttemptLeft(t *testing.T) {
	root, killed := t.TempDir(), t.TempDir()
	first := &Dir{Decl: underTest, Root: root}
	noError(t, first.Put(t.Context(), interruptedUpload("a.csv", func() error { return os.CopyFS(killed, os.DirFS(root)) })))
	if left, _ := os.ReadDir(killed); len(left) != 1 || strings.Contains(left[0].Name(), "csv") {
		t.Fatalf("halfway, the folder holds %v", left)
	}
	second := &Dir{Decl: underTest, Root: killed}
	noError(t, second.Put(t.Context(), upload("a.csv", "A")))
	if left, _ := os.ReadDir(killed); len(left) != 1 || left[0].Name() != "a.csv" {
		t.Fatalf("the folder holds %v", left)
	}
}
