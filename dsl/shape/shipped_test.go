package shape_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
)

func TestNoStarterSiteRaisesAnAlarm(t *testing.T) {
	for _, bundle := range dsl.BuiltinBundles(weir.Files) {
		if _, diags := shipped().withStarter(bundle).load(); len(diags) > 0 {
			t.Errorf("%s:\n%s", bundle, show(diags))
		}
	}
}

func TestNoExampleRaisesAnAlarm(t *testing.T) {
	mains, _ := filepath.Glob("../../examples/*/main.hcl")
	if len(mains) == 0 {
		t.Fatal("no examples")
	}
	folders := []string{"runtime/bench/testdata/site"}
	for _, name := range mains {
		folders = append(folders, "examples/"+filepath.Base(filepath.Dir(name)))
	}
	for _, folder := range folders {
		if _, diags := dsl.Load(repository(t).Join(folder), dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files, Offline: true}); len(diags) > 0 {
			t.Errorf("%s:\n%s", folder, show(diags))
		}
	}
}

func repository(t *testing.T) block.File {
	root, err := block.OnDisk(filepath.Join("..", ".."), ".")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// siteOn is a site with a shipped bundle, the given attributes of that, and blocks of its own.
func siteOn(files tree, attributes, blocks string) tree {
	files = files.withStarter("ccb-mdm")
	files["site/main.hcl"] = fmt.Sprintf("bundle \"b\" {\nsource = \"builtin:ccb-mdm\"\ndvms = \"dvms/ccb-mdm\"\n%s\n}\n%s", attributes, blocks)
	return files
}

func TestAnUpgradeThatBreaksAnExtensionFails(t *testing.T) {
	const extension = `extension "zone" {
  point = bundle.b.sp_sync.extension_point.request_post
  filter { keep = source.sendDetails.finalSnapshot.premiseInfo.lifeSupport != true }
  map { body = set(body["D1-SyncRequestInbound"].transformed.location.timeZone, "US/PACIFIC") }
}`
	if _, diags := siteOn(shipped(), "", extension).load(); len(diags) > 0 {
		t.Fatal(show(diags))
	}
	for _, upgrade := range []struct{ old, renamed, want string }{
		{"timeZone", "timezone", `site/main.hcl:9,70-79: Unknown key; For <location> of the schema b.mdm_sp_request: the schema has no "timeZone" here. Did you mean "timezone"?`},
		{"lifeSupport", "lifeSupportFlag", `site/main.hcl:8,63-75: Unknown path; In the schema b.ccb_sp_request, <premiseInfo> has no "lifeSupport".`},
		{"request_post", "request_mapped", `site/main.hcl:7,`},
	} {
		upgraded := shipped()
		for name, text := range upgraded {
			upgraded[name] = strings.ReplaceAll(text, upgrade.old, upgrade.renamed)
		}
		if _, diags := siteOn(upgraded, "", "").load(); len(diags) > 0 {
			t.Fatalf("the upgrade is wrong in itself: %s", show(diags))
		}
		if _, diags := siteOn(upgraded, "", extension).load(); !diags.HasErrors() || len(diags) != 1 || !strings.HasPrefix(show(diags), upgrade.want) {
			t.Errorf("with %s renamed:\ngot  %s\nwant %s", upgrade.old, show(diags), upgrade.want)
		}
	}
}

// Each replacement has another root, so a diagnostic that names it shows that it is in force.
func TestASiteCanReplaceEachSchema(t *testing.T) {
	files := shipped()
	files["site/own.xsd"] = `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="own"/></schema>`
	for _, point := range []string{"sp_sync", "sa_sync", "bill_determinants", "repl_read"} {
		for _, message := range []string{"initiator_request", "target_request", "target_response", "initiator_response"} {
			t.Run(point+"."+message, func(t *testing.T) {
				t.Parallel()
				_, diags := siteOn(files, fmt.Sprintf("%s = { %s = schema.own }", point, message), `schema "own" { file = "own.xsd" }`).load()
				if !diags.HasErrors() || !regexp.MustCompile(`schema own\b`).MatchString(show(diags)) {
					t.Errorf("got %s", show(diags))
				}
			})
		}
	}
}
