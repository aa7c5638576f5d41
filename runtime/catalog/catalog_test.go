package catalog

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/executor"
)

func TestEveryKindIsFitToPrint(t *testing.T) {
	for _, kind := range allKinds {
		t.Run(heading(kind), func(t *testing.T) {
			if kind.Help == "" {
				t.Error("it has no help")
			}
			checkHelp(t, reflect.TypeOf(kind.New()))
			file, problems := hclsyntax.ParseConfig([]byte(kind.Example), "example", hcl.InitialPos)
			if problems.HasErrors() {
				t.Fatal(problems)
			}
			blocks := file.Body.(*hclsyntax.Body).Blocks
			if !slices.ContainsFunc(blocks, func(b *hclsyntax.Block) bool { return kindOf(b, kind.Role) == kind }) {
				t.Error("its example does not show it")
			}
			for _, b := range blocks {
				checkKind(t, b, kind.Role, block.TopLevel, block.InFlow, block.StepRole)
			}
		})
	}
}

func TestEveryStepThatReachesOutsideCanBeMocked(t *testing.T) {
	for _, kind := range allKinds {
		if _, ok := kind.New().(executor.Caller); kind.Effects&block.Reaches != 0 && !ok {
			t.Errorf("the %s step is no executor.Caller", kind.Keyword)
		}
	}
}

func checkHelp(t *testing.T, kind reflect.Type) {
	for _, f := range block.Fields(kind) {
		if f.Help == "" && f.Form != block.NestedSteps && f.Form != block.BlockLabel {
			t.Errorf("%s has no help", f.Name)
		}
		if f.Form == block.NestedBlock {
			checkHelp(t, f.Type)
		}
	}
}

func kindOf(b *hclsyntax.Block, roles ...block.Role) *block.Kind {
	for _, role := range roles {
		for _, kind := range allKinds.Variants(role, b.Type) {
			if kind.Variant == "" || len(b.Labels) == 2 && b.Labels[0] == kind.Variant {
				return kind
			}
		}
	}
	return nil
}

func checkKind(t *testing.T, b *hclsyntax.Block, roles ...block.Role) {
	if kind := kindOf(b, roles...); kind == nil {
		t.Errorf("line %d of the example: there is no %s block", b.TypeRange.Start.Line, b.Type)
	} else if kind.Keyword != "bundle" { // it takes any attribute
		checkBlock(t, b, block.Fields(reflect.TypeOf(kind.New())))
	}
}

func checkBlock(t *testing.T, b *hclsyntax.Block, fields []*block.Field) {
	find := func(name string, isBlock bool) int {
		return slices.IndexFunc(fields, func(f *block.Field) bool { return f.Name == name && (f.Form == block.NestedBlock) == isBlock })
	}
	for name := range b.Body.Attributes {
		if name != "enabled" && name != "for_each" && find(name, false) < 0 {
			t.Errorf("a %s block has no attribute %s", b.Type, name)
		}
	}
	for _, f := range fields {
		if f.Required && f.Form < block.NestedBlock && b.Body.Attributes[f.Name] == nil {
			t.Errorf("a %s block needs %s", b.Type, f.Name)
		}
	}
	for _, nested := range b.Body.Blocks {
		switch i := find(nested.Type, true); {
		case i >= 0:
			checkBlock(t, nested, block.Fields(fields[i].Type))
		case slices.ContainsFunc(fields, func(f *block.Field) bool { return f.Form == block.NestedSteps }):
			checkKind(t, nested, block.StepRole, block.TriggerRole, block.InFlow)
		default:
			t.Errorf("a %s block holds no %s block", b.Type, nested.Type)
		}
	}
}
