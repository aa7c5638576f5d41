package shape

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
)

// Shaper is implemented by a step or a trigger that says what it does to shapes.
// Of any other, the attributes are checked, and whatever it may change is unknown.
type Shaper interface {
	// Shapes is the step's Run, over shapes: it reads the step's expressions, and
	// returns its result. A trigger only returns the body that it gives.
	Shapes(r *Run) Shape
}

// Run is the shapes in scope at one point of a flow.
type Run struct {
	*Checker
	body, source, item Shape
	params             Shape
	results            map[string]Shape
	step               *block.Step
	guard              guard
	// shared is set in steps that several flows may reach, each with its own shapes.
	shared bool
	ended  bool // no message gets this far
}

// Start begins a flow at its trigger, which may be nil.
func (c *Checker) Start(trigger *block.Step) *Run {
	c.work = 0
	clear(c.counted)
	r := &Run{Checker: c, step: trigger, results: map[string]Shape{}}
	if trigger == nil {
		return r
	}
	if shaper, ok := trigger.Impl.(Shaper); ok {
		r.body = shaper.Shapes(r)
		r.source = r.body
	}
	eachExpr(trigger.Settings, func(e *eval.Expr) { r.one(r.Of(e)) })
	return r
}

// Body is the shape of the body.
func (r *Run) Body() Shape { return r.body }

// Source is the shape of the body as it arrived.
func (r *Run) Source() Shape { return r.source }

// SetBody says what the body is from here on.
func (r *Run) SetBody(s Shape) { r.body = s.blur() }

// SetParams says what a call gives. Only the named params keep their shapes.
func (r *Run) SetParams(given Shape, names []string) {
	built, ok := given.unfold().form.(*object)
	if !ok {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(built.fields), func(f field) bool { return !slices.Contains(names, f.name) })
	r.params = Shape{form: &object{fields: kept, others: &Unknown}, at: given.at, present: true}.blur()
}

// Of checks an expression, and returns its shape. A nil one is unknown.
func (r *Run) Of(e *eval.Expr) Shape {
	if e == nil {
		return Unknown
	}
	return scope{Run: r, guard: r.guard, shared: r.shared}.of(e.Root)
}

// Read checks expressions whose shapes do not matter.
func (r *Run) Read(expressions ...*eval.Expr) {
	for _, e := range expressions {
		r.Of(e)
	}
}

// ReadBlocks checks the expressions in the step's nested blocks, which may have an item of their own.
func (r *Run) ReadBlocks() {
	inner := r.fork()
	inner.item = Unknown
	for _, setting := range r.step.Settings {
		eachExpr(setting.Block, func(e *eval.Expr) { inner.Of(e) })
	}
}

// Items checks an expression, and returns the shape of what a loop over it takes.
func (r *Run) Items(e *eval.Expr) Shape { return itemOf(r.Of(e)).blur() }

// Steps follows steps in order, and returns the body that they leave.
func (r *Run) Steps(steps block.Steps) Shape {
	outer := r.step
	defer func() { r.step = outer }()
	for _, step := range steps {
		if !r.spend() || r.ended {
			r.ended = true
			break
		}
		r.step = step
		result := Unknown
		if shaper, ok := step.Impl.(Shaper); ok {
			result = shaper.Shapes(r)
		} else {
			r.assume(step)
		}
		switch {
		case step.Label != "":
			r.results[step.Label] = result.blur()
		case step.Kind.Effects&block.ReplacesBody != 0:
			r.SetBody(result)
		}
	}
	if r.ended {
		return Unknown
	}
	return r.body
}

// assume follows a step that is no Shaper.
func (r *Run) assume(step *block.Step) {
	lists := nestedSteps(step.Settings)
	if len(lists) == 0 {
		eachExpr(step.Settings, func(e *eval.Expr) { r.Of(e) })
		return
	}
	for _, steps := range lists {
		r.Turn(Unknown).Steps(steps)
		r.Forget(steps)
	}
	inner := r.Turn(Unknown)
	eachExpr(step.Settings, func(e *eval.Expr) { inner.Of(e) })
}

// eachExpr visits a block's own expressions, and not those of its steps.
func eachExpr(settings []block.Setting, visit func(*eval.Expr)) {
	for _, setting := range settings {
		if setting.Expr != nil && !setting.Default {
			visit(setting.Expr)
		}
		eachExpr(setting.Block, visit)
	}
}

func nestedSteps(settings []block.Setting) (lists []block.Steps) {
	for _, setting := range settings {
		if lists = append(lists, nestedSteps(setting.Block)...); len(setting.Steps) > 0 {
			lists = append(lists, setting.Steps)
		}
	}
	return lists
}

// Forget makes unknown whatever some steps may change, as when they run again and again.
func (r *Run) Forget(steps block.Steps) {
	block.Inspect([]block.Setting{{Steps: steps}}, func(setting block.Setting) {
		for _, step := range setting.Steps {
			if step.Label != "" {
				delete(r.results, step.Label)
			} else if step.Kind.Effects&block.ReplacesBody != 0 {
				r.body = Unknown
			}
		}
	})
}

func (r *Run) fork() *Run {
	inner := *r
	inner.results = maps.Clone(r.results)
	return &inner
}

// Turn returns the run of one turn of a loop, which starts with body = item.
func (r *Run) Turn(item Shape) *Run {
	turn := r.fork()
	turn.body, turn.item = item, item
	return turn
}

// Apart returns the run of a called flow, an extension or a policy.
func (r *Run) Apart(body, source Shape) *Run {
	return &Run{Checker: r.Checker, body: body.blur(), source: source.blur(), item: r.item, results: map[string]Shape{}, guard: r.guard, shared: true}
}

// test checks a condition, beyond which only some messages get.
func (r *Run) test(condition *eval.Expr) Shape {
	if r.shared {
		r.guard = branched
	}
	return r.one(r.Of(condition))
}

// Gate lets a message go on only if a condition has this truth. It reports whether any may be stopped.
func (r *Run) Gate(condition *eval.Expr, passes bool) bool {
	truth := r.test(condition)
	r.ended = truth.is(!passes)
	return !truth.is(passes)
}

// Branch is steps with their condition, which is nil for those that take every other message.
type Branch struct {
	When  *eval.Expr
	Steps block.Steps
}

// Choose follows each branch that can be the first whose condition holds.
func (r *Run) Choose(branches []Branch) {
	var bodies []Shape
	results := map[string][]Shape{}
	for _, branch := range branches {
		truth := r.test(branch.When)
		if truth.is(false) {
			continue
		}
		inner := r.fork()
		if body := inner.Steps(branch.Steps); !inner.ended {
			bodies = append(bodies, body)
			for label, result := range inner.results {
				results[label] = append(results[label], result)
			}
		}
		if truth.is(true) {
			break
		}
	}
	r.body, r.ended = join(r.At(), bodies...), len(bodies) == 0
	for label, shapes := range results {
		r.results[label] = join(r.At(), shapes...)
	}
}

// At is the place of the step that is being followed.
func (r *Run) At() *hcl.Range { return &r.step.Range }

// Errorf reports a mistake at the step that is being followed.
func (r *Run) Errorf(summary, detail string, args ...any) {
	r.diags.Errorf(*r.At(), summary, detail, args...)
}

// Hold reports how a value departs from a schema, and returns its shape as the
// step's result. A mistake with no place of its own is reported at the step.
func (r *Run) Hold(s Shape, to Schema) Shape {
	placed := s
	if placed.at == nil {
		placed.at = r.At()
	}
	r.diags.Add(r.hold(placed, target{schema: to, of: to.Shape()})...)
	if r.step.Label != "" { // a label keeps the value as it was built, not as it would be read
		return s.Loose()
	}
	return s.Narrowed(to)
}
