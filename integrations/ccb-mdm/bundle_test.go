package ccbmdm_test

import (
	"slices"
	"testing"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/trigger"
)

func load(t *testing.T, folder string) *sitetest.Suite {
	t.Helper()
	dir, err := block.OnDisk(folder, folder)
	if err != nil {
		t.Fatal(err)
	}
	suite := sitetest.Load(dir, dsl.Options{Catalog: catalog.Kinds}, sitetest.OwnSites)
	if suite.Diagnostics.HasErrors() {
		t.Fatal(suite.Diagnostics)
	}
	return suite
}

func TestItsOwnTests(t *testing.T) {
	runner, cases := sitetest.NewRunner(false), load(t, ".").Cases
	if len(cases) == 0 {
		t.Fatal("no tests were found")
	}
	for _, c := range cases {
		for _, failure := range runner.Run(t.Context(), c).Failures {
			t.Errorf("%s: %v", c.Name(), failure)
		}
	}
	for _, unmatched := range runner.Coverage.Unmatched() {
		t.Error(unmatched)
	}
}

// The applications find their queues by name, and a site's files are named after the tables.
func TestNamesAreOracles(t *testing.T) {
	plan := load(t, "tests").Plans[0]
	if len(plan.Queues) != 40 || len(plan.Flows) != 10 || len(plan.DVMs) != 11 {
		t.Errorf("%d queues, %d flows and %d DVMs", len(plan.Queues), len(plan.Flows), len(plan.DVMs))
	}
	for name, queue := range map[string]string{
		"OUCCBOUMDMSPSyncReqEBF": "OUCCBSPSyncRequest", "OUMDMOUCCBSPSyncRespEBF": "OUMDMSPSyncResponse",
		"OUCCBOUMDMSASyncReqEBF": "OUCCBSASyncRequest", "OUMDMOUCCBSASyncRespEBF": "OUMDMSASyncResponse",
		"OUCCBOUMDMBatchBDReqEBF": "OUCCBBatchBDRequest", "OUMDMOUCCBBatchBDRespEBF": "OUMDMBatchBDResponse",
		"OUCCBOUMDMOnlineBDReqEBF": "OUCCBOnlineBDRequest", "OUMDMOUCCBOnlineBDRespEBF": "OUMDMOnlineBDResponse",
		"OUMDMOUCCBReplReadReqEBF": "OUMDMReplReadRequest", "OUCCBOUMDMReplReadRespEBF": "OUCCBReplReadResponse",
	} {
		flow, err := plan.Flow(name)
		if err != nil {
			t.Fatal(err)
		}
		consume := trigger.Of(flow)
		if consume.Queue.Name != queue || consume.Queue.Errors.Name != queue+"Error" {
			t.Errorf("%s consumes %s, and parks in %s", name, consume.Queue.Name, consume.Queue.Errors.Name)
		}
		isSync := queue == "OUCCBSPSyncRequest" || queue == "OUCCBSASyncRequest"
		if !consume.Ordered || isSync != (consume.OrderBy != nil) {
			t.Errorf("%s: sync requests are ordered by entity, and all else by arrival", name)
		}
	}
	for name, columns := range map[string][]string{
		"OUCCB_OUMDM_ErrorCode":   {"OUCCB_ErrorCode", "OUMDM_ErrorCode"},
		"OUCCB_OUMDM_Country":     {"OUCCB_CountryCode", "OUMDM_CountryCode", "OUMDM_AddressFormat"},
		"OUCCB_OUMDM_CISDivision": {"OUCCB_CISDivision", "OUMDM_CISDivision"},
		"OUCCB_OUMDM_SAType":      {"OUCCB_SAType", "OUMDM_SAType"},
		"OUCCB_OUMDM_SAStatus":    {"OUCCB_SAStatus", "OUMDM_SAStatus"},
		"OUCCB_OUMDM_SIC":         {"OUCCB_SIC", "OUMDM_SIC"},
		"OUCCB_OUMDM_RateInfo":    {"OUCCB_RateSchedule", "OUMDM_RateSchedule", "OUMDM_RateCode", "OUMDM_RateFormCode", "OUMDM_Jurisdiction"},
		"OUMDM_OUCCB_UOM":         {"OUMDM_UOM", "OUCCB_UOM"},
		"OUMDM_OUCCB_TOU":         {"OUMDM_TOU", "OUCCB_TOU"},
		"OUMDM_OUCCB_BDI":         {"OUMDM_BDI", "OUCCB_SQI", "OUCCB_UOM", "OUCCB_TOU"},
		"OUMDM_OUCCB_UsageType":   {"OUMDM_UsageType", "OUCCB_UsageType"},
	} {
		if table, err := plan.DVM(name); err != nil {
			t.Error(err)
		} else if !slices.Equal(table.Columns, columns) {
			t.Errorf("%s has the columns %v", name, table.Columns)
		}
	}
}
