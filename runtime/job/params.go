package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/store"
)

// keptParams is the state that holds the last values of params with keep, by flow.
const keptParams = "weir params"

// ParseParams reads params as they are typed: NAME=VALUE. An empty value stands for the default.
func ParseParams(flow *dsl.Flow, pairs []string) (*value.Object, error) {
	var params value.Builder
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("write a param as NAME=VALUE, not %q", pair)
		}
		labels := flow.ParamLabels()
		i := slices.Index(labels, name)
		if i < 0 {
			return nil, fmt.Errorf("the job %s has no param %q.%s", flow.Name, name, diag.Suggest(name, labels))
		}
		if params.Set(name, nil); text == "" {
			continue
		}
		v, err := flow.Params[i].Type.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("for the param %s: %s", name, value.AsError(err).Message)
		}
		params.Set(name, v)
	}
	return params.Object(), nil
}

// paramsMapped names the params that map steps read. A checkpoint keeps what those
// steps made of them, so a new value would hold in some places and not in others.
func paramsMapped(steps block.Steps) (names []string) {
	for _, step := range steps {
		for _, setting := range step.Settings {
			if step.Kind.Keyword != "map" || setting.Expr == nil {
				continue
			}
			eval.Walk(setting.Expr.Root, func(n eval.Node) bool {
				if path, ok := n.(*eval.Path); ok {
					if base, ok := path.Base.(*eval.Name); ok && base.Name == "param" {
						names = append(names, path.Steps[0].Key)
					}
				}
				return true
			})
		}
	}
	return names
}

// bind gives the params of a run, so that every attempt has the same, and the write that keeps those with keep.
func (r *Runner) bind(ctx context.Context, flow *dsl.Flow, run *store.Run, given *value.Object) (bound *value.Object, _ []store.StateWrite, err error) {
	data, err := r.Store.GetState(ctx, keptParams, flow.Path)
	if err != nil {
		return nil, nil, err
	}
	last, err := decodeObject(r.Plan, data)
	if err != nil {
		return nil, nil, err
	}
	var kept value.Builder
	for _, param := range flow.Params {
		v, isGiven := given.Lookup(param.Label)
		if !isGiven {
			v = last.Get(param.Label)
		}
		if param.Keep && v != nil {
			kept.Set(param.Label, v)
			given = given.With(param.Label, v)
		}
	}
	names := eval.Names{"run": RunValue(flow, run)}
	err = flow.BindParams(given, &eval.Scope{Env: names}, func(params *value.Object) { names["param"], bound = params, params })
	return bound, []store.StateWrite{{State: keptParams, Key: flow.Path, Value: encode(save(kept.Object()))}}, err
}
