package step

import (
	"fmt"
	"iter"
	"sync"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/shape"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
)

var _ = declare[ForEach](block.Kind{
	Keyword: "for_each", Effects: block.HasResult,
	Help: "Runs its steps for each item of a list, query, file, folder or state, as they are read. Each turn starts with `body = item`, " +
		"and `loop` has the thread's `index`, `first`, `last` and `thread`. Directly in a job's flow, it commits as it goes and can be resumed. " +
		"Its result has `done`, `dropped`, `failed`, the first `errors`, and `results`.",
	Example: `for_each {
  in = body.order.line
  publish { queue = queue.target }
}`,
})

var _ = add(job.HealthKind)

// ForEach loops over items.
type ForEach struct {
	In          *eval.Expr  `weir:"in" help:"A list, an object's values, or a DVM's rows."`
	Rows        *Rows       `weir:"rows" help:"The rows of a query."`
	Records     *Records    `weir:"records" help:"The records of a file."`
	Files       *Files      `weir:"files" help:"The files in a folder, each with name, size and modified. A job commits once for each."`
	Keys        *Keys       `weir:"keys" help:"What a state holds, in the order of its keys. Each item has key, the list of its parts, and value."`
	Threads     *eval.Expr  `weir:"threads" default:"1" help:"How many turns may run at once. Where the loop does not commit as it goes, turns that use sql, write or state run one at a time."`
	CommitEvery *eval.Expr  `weir:"commit_every" help:"How many items a job's thread takes between commits. By default, it commits once a second."`
	MaxErrors   *eval.Expr  `weir:"max_errors" default:"0" help:"How many items may fail with a business error. Each is undone and recorded, and the rest go on."`
	Collect     *eval.Expr  `weir:"collect" sees:"item" help:"A value to keep from each turn that ends well, read after its steps. The result lists them as results."`
	Steps       block.Steps `weir:"steps,required,isolated" sees:"item,loop"`

	inspect sync.Once
	traits  job.Traits
}

// Check implements block.Checker.
func (s *ForEach) Check(p block.Problems) {
	sources := 0
	for _, name := range []string{"in", "rows", "records", "files", "keys"} {
		if p.Has(name) {
			sources++
		}
	}
	// A list that is null at load is an empty one.
	if sources > 1 || sources == 0 && !p.Written("in") {
		p.Errorf("", "Wrong number of sources", "A for_each step takes its items from exactly one of in, rows, records, files and keys.")
	}
	for _, count := range s.counts(new(job.Loop)) {
		if count.expr == nil {
			continue
		}
		if v, known := count.expr.Constant(); known {
			if _, err := count.read(v); err != nil {
				p.Errorf(count.name, "Invalid value", "%s", count.expr.Cause(err))
			}
		}
	}
}

// CheckSite implements dsl.SiteChecker. What a loop does besides computing depends on
// its source, and a flow must know of it to give the loop its turn.
func (s *ForEach) CheckSite(_ *dsl.Plan, flow *dsl.Flow, _ *diag.List) {
	switch {
	case s.Keys != nil:
		flow.Effects |= block.Remembers
	case s.Rows != nil, s.Records != nil, s.Files != nil:
		flow.Effects |= block.Reaches
	}
}

// loopCount is a whole number among a loop's attributes.
type loopCount struct {
	name        string
	expr        *eval.Expr
	least, most int
	target      *int
}

func (s *ForEach) counts(l *job.Loop) [3]loopCount {
	return [...]loopCount{
		{"threads", s.Threads, 1, job.MaxThreads, &l.Threads},
		{"commit_every", s.CommitEvery, 0, 0, &l.CommitEvery},
		{"max_errors", s.MaxErrors, 0, 0, &l.MaxErrors},
	}
}

func (c loopCount) read(v value.Value) (int, error) {
	if value.IsNull(v) {
		return c.least, nil
	}
	n, err := value.AsInt(v)
	switch {
	case err != nil:
	case n < c.least:
		err = value.Errorf(value.BadArgument, "%s must be at least %d, but it is %d", c.name, c.least, n)
	case c.most > 0 && n > c.most:
		err = value.Errorf(value.BadArgument, "%s must be at most %d, but it is %d", c.name, c.most, n)
	}
	return n, err
}

// Run implements executor.Step.
func (s *ForEach) Run(f *executor.Frame) (_ *executor.Body, err error) {
	s.inspect.Do(func() { s.traits = job.TraitsOf(s.Steps) })
	loop := &job.Loop{Steps: &s.Steps, Collect: s.Collect, Format: f.Body().Format, Traits: s.traits}
	for _, count := range s.counts(loop) {
		if count.expr != nil {
			if *count.target, err = eval.As(count.expr, f.Scope(), count.read); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case s.Rows != nil:
		if loop.Source, err = s.Rows.open(f, job.Checkpoints(f, s)); err == nil && s.Rows.Key == nil {
			return loop.RunInline(f) // with no key, there is no telling where to go on
		}
	case s.Records != nil:
		loop.Format, loop.OfFile = recordFormat(s.Records.Format), true
		loop.Source, err = s.Records.open(f)
	case s.Files != nil:
		loop.Source, err = s.Files.open(f, job.Checkpoints(f, s))
	case s.Keys != nil:
		loop.Source, err = s.Keys.open(f)
	default:
		var items value.List
		if s.In != nil {
			items, err = s.In.List(f.Scope())
		}
		loop.Source = listSource{items}
	}
	if err != nil {
		return nil, err
	}
	return loop.Run(f, s)
}

// listSource gives each thread a stretch of a list. A share holds its own items,
// after the number of its first, so a resumed run goes on with the list that it began with.
type listSource struct{ items value.List }

func (s listSource) Deal(threads int) (shares value.List, total int, _ error) {
	total = len(s.items)
	threads = min(threads, total)
	for i := range threads {
		from, to := i*total/threads, (i+1)*total/threads
		shares = append(shares, value.List{value.Int(from), s.items[from:to]})
	}
	return shares, total, nil
}

func (s listSource) Read(share, after value.Value) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		first, items := 0, s.items
		if share, dealt := share.(value.List); dealt {
			first, items = whole(share[0]), share[1].(value.List)
		}
		for i := max(0, whole(after)-first); i < len(items); i++ {
			if !yield(job.Item{Value: items[i], Number: first + i + 1}, nil) {
				return
			}
		}
	}
}

func (listSource) Position(item job.Item) value.Value { return value.Int(item.Number) }

func (listSource) Place(item job.Item) string { return fmt.Sprint("item ", item.Number) }

// whole reads a number that a source has put in a share or a position. Null is 0.
func whole(v value.Value) int {
	if v == nil {
		return 0
	}
	n, _ := value.AsInt(v)
	return n
}

// Shapes implements shape.Shaper.
func (s *ForEach) Shapes(r *shape.Run) shape.Shape {
	r.ReadBlocks()
	r.Read(s.Threads, s.CommitEvery, s.MaxErrors)
	turn := r.Turn(r.Items(s.In))
	turn.Steps(s.Steps)
	turn.Read(s.Collect)
	return shape.Fields(r.At(), job.ResultKeys.Names())
}
