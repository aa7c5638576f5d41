package trigger

import (
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/files"
)

var _ = declare[Watch](block.Kind{
	Keyword: "watch", Provides: []string{"file"},
	Help: "Starts the flow as a job for each file that arrives, once, when it is complete. `file` has its `name`, `size` and `modified`. " +
		"The file of a run that fails stays where it is, for `weir job resume`.",
	Example: `watch {
  connection = connection.inbox
  glob       = "*.csv"
  done       = "done/${run.number}-${file.name}"
}`,
})

// Watch starts a job for each new file.
type Watch struct {
	Connection connection.Files `weir:"connection,required" help:"A dir, sftp or s3 connection."`
	Glob       string           `weir:"glob,required" help:"The files to take, such as in/*.csv."`
	Every      time.Duration    `weir:"every" default:"10s" help:"How often to look."`
	Settle     time.Duration    `weir:"settle" default:"10s" help:"How long a file's size and time must stay the same before it counts as complete."`
	Marker     string           `weir:"marker" help:"A suffix, such as .ok. A file is then complete only once a file of its name with that suffix is beside it, and is no older."`
	Done       *eval.Expr       `weir:"done" help:"The file's new name once its run is complete. By default it stays, and is not taken again unless it changes."`
}

// Check implements block.Checker.
func (w *Watch) Check(p block.Problems) {
	if err := files.CheckGlob(w.Glob); err != nil {
		p.Errorf("glob", "Invalid glob", "%s", diag.Sentence(value.AsError(err).Message))
	}
	if w.Every <= 0 {
		p.Errorf("every", "Invalid value", "every must be longer than zero.")
	}
}

// CheckSite implements dsl.SiteChecker.
func (*Watch) CheckSite(_ *dsl.Plan, flow *dsl.Flow, diags *diag.List) { needDefaults(flow, diags) }

// WatchOf returns a flow's watch trigger, or nil.
func WatchOf(flow *dsl.Flow) *Watch { return implOf[Watch](flow) }
