package arcgiswacs_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func isPage(r *http.Request) bool { return r.FormValue("outFields") != "" }

// onPage calls act for each request of features, with its number.
func (s *server) onPage(act func(number int, w http.ResponseWriter, r *http.Request) (answered bool)) {
	number := 0
	s.before = func(w http.ResponseWriter, r *http.Request) bool {
		if !isPage(r) {
			return false
		}
		number++
		return act(number, w, r)
	}
}

const emptyWithFlag = `{"type":"FeatureCollection","features":[],"properties":{"exceededTransferLimit":true}}`

func TestEveryRowArrivesOnce(t *testing.T) {
	for name, test := range map[string]struct {
		quirks
		setup
	}{
		"the server's limit is below the page size": {quirks: quirks{claims: 5}},
		"pages are cut silently":                    {quirks{claims: 2}, setup{variables: "page_size = 5"}},
		"pages are cut below the advertised limit":  {quirks{claims: 5, cuts: 2}, setup{variables: "page_size = 5"}},
		"the flag is under properties":              {quirks: quirks{claims: 5, flag: "properties"}},
		"the flag follows the features":             {quirks: quirks{claims: 5, flag: "last"}},
		"the flag is under properties that follow":  {quirks: quirks{claims: 5, flag: "last properties"}},
		"there is never a flag":                     {quirks{claims: 4, flag: "never"}, setup{variables: "page_size = 4"}},
		"the JSON is indented":                      {quirks: quirks{claims: 5, indent: true}},
		"the layer's address has a query":           {quirks{claims: 5}, setup{rows: []string{`MAIN,"NAME,KIND",,` + layerPath + "/?f=pjson&a=b%20c,S1"}}},
		"large pages are an HTTP 500":               {quirks{failsAbove: 3}, setup{variables: "page_size = 20"}},
		"paging parameters are an error":            {quirks: quirks{claims: 5, noPaging: true}},
		"rows cannot be ordered":                    {quirks{claims: 3, noPaging: true, noOrder: true}, setup{variables: "batch_size = 5"}},
		"large batches are an HTTP 500":             {quirks{noOrder: true, failsAbove: 2}, setup{variables: "batch_size = 12"}},
		"the order asked for is ignored":            {quirks: quirks{claims: 8, ignoresOrder: true}},
		"there is no GeoJSON":                       {quirks: quirks{claims: 5, noGeoJSON: true}},
	} {
		t.Run(name, func(t *testing.T) {
			arcgis := newServer(t, 12, test.quirks)
			arcgis.before = func(_ http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/query") && r.Method != http.MethodPost {
					t.Errorf("a query came by %s", r.Method)
				}
				return false
			}
			s := newSite(t, arcgis.URL, test.setup)
			s.sends(12, 0, 0)
			s.equals(arcgis.rows)
			for i := range 7 {
				arcgis.edit(i)
			}
			s.sends(0, 7, 0)
			s.equals(arcgis.rows)
		})
	}
}

func TestAnEmptyPageIsNotTheEnd(t *testing.T) {
	for _, page := range []string{emptyWithFlag, `{"features":[]}`} {
		arcgis := newServer(t, 9, quirks{claims: 3})
		arcgis.onPage(func(number int, w http.ResponseWriter, _ *http.Request) bool {
			if number == 2 {
				fmt.Fprint(w, page)
			}
			return number == 2
		})
		s := newSite(t, arcgis.URL, setup{})
		s.sends(9, 0, 0)
		s.equals(arcgis.rows)
	}
}

func TestAServerThatWithholdsRowsFailsTheRun(t *testing.T) {
	for page, words := range map[string]string{
		emptyWithFlag:     "it says that rows remain, but gives none",
		`{"features":[]}`: "The server gave 3 rows, but it counts 9",
		`{"layers":[]}`:   "it holds no features",
		`<html>`:          "the reply cannot be read",
		`{"features":[{"properties":{"objectid":1}}]}`: "other than those that it was asked for",
	} {
		arcgis := newServer(t, 9, quirks{claims: 3})
		arcgis.onPage(func(number int, w http.ResponseWriter, _ *http.Request) bool {
			if number > 1 {
				fmt.Fprint(w, page)
			}
			return number > 1
		})
		s := newSite(t, arcgis.URL, setup{})
		s.fails(words)
		arcgis.before = nil
		s.sends(9, 0, 0)
	}
}

func TestEditsDuringAFullLoad(t *testing.T) {
	arcgis := newServer(t, 9, quirks{claims: 3})
	arcgis.onPage(func(number int, _ http.ResponseWriter, _ *http.Request) bool {
		if number == 2 {
			arcgis.remove(0)
			arcgis.edit(0)
		}
		return false
	})
	s := newSite(t, arcgis.URL, setup{})
	s.sends(9, 0, 0)
	s.sends(0, 1, 1)
	s.equals(arcgis.rows)
}

func TestLinesAndFiles(t *testing.T) {
	arcgis := newServer(t, 5, quirks{})
	s := newSite(t, arcgis.URL, setup{rows: []string{`W/M 1," Diameter, SERIAL ,globalid,remark",,` + layerPath + ","}, warnings: 1})
	const want = `{"geometry":{"type":"Point","coordinates":[-122.0000000011230,37.000000001456789012]},` +
		`"properties":{"GLOBALID":"{9E3779B1-ABCD-4EF0-9ABC-000000000001}","Diameter":12.50,"SERIAL":"00123","remark":null},"assetClass":"W/M 1","action":"W1IS"}`
	if got := s.sends(5, 0, 0, "Max_records_per_file=2")[0].text; got != want || len(s.applied) != 3 {
		t.Errorf("there are %d files, and the first line is\n%s, not\n%s", len(s.applied), got, want)
	}
	arcgis.remove(0)
	const deletion = `{"properties":{"GLOBALID":"{9E3779B1-ABCD-4EF0-9ABC-000000000001}"},"assetClass":"W/M 1","action":"W1DL"}`
	if got := s.sends(0, 0, 1)[0].text; got != deletion {
		t.Errorf("the delete is %s", got)
	}
}

func TestAnAssetThatWACSCannotTakeIsReported(t *testing.T) {
	arcgis := newServer(t, 3, quirks{})
	arcgis.rows[0].geoJSON = `{"type":"MultiLineString","coordinates":[[[0,0],[1,1]],[[2,2],[3,3]]]}`
	arcgis.rows[1].globalID = ""
	s := newSite(t, arcgis.URL, setup{})
	if lines := s.sends(2, 0, 0); strings.Contains(lines[0].text, "geometry") {
		t.Errorf("the shape was sent: %s", lines[0])
	}
	reasons := []string{spelt(arcgis.rows[0].globalID) + " was sent without its shape, which is a MultiLineString", "MAIN with objectid 3 has no GlobalID"}
	s.logged(append(reasons, "WACS cannot take 2 of its assets")...)
	flow, err := s.host.Plan.Flow(assetsSync)
	must(t, err)
	report, err := s.host.Jobs().Report(t.Context(), flow, 0, 10)
	must(t, err)
	for _, reason := range reasons {
		if !strings.Contains(fmt.Sprint(report.Failures), reason) {
			t.Errorf("the run's record lacks %q: %v", reason, report.Failures)
		}
	}
	s.sends(0, 0, 0) // they count as held, so the counts agree
}
