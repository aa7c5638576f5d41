package arcgiswacs_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/store"
)

// synced gives a site that has had its first full load.
func synced(t *testing.T, q quirks, with setup) (*server, *site) {
	t.Helper()
	arcgis := newServer(t, 6, q)
	s := newSite(t, arcgis.URL, with)
	s.sends(6, 0, 0)
	return arcgis, s
}

func TestChanges(t *testing.T) {
	for name, q := range map[string]quirks{
		"answered at once":                     {},
		"answered as a job":                    {asJob: true},
		"no ids, and deletes by GlobalID":      {emptyIDs: true, asJob: true},
		"no ids, and deletes by object id too": {emptyIDs: true, deletesAsOIDs: true},
	} {
		t.Run(name, func(t *testing.T) {
			arcgis, s := synced(t, q, setup{})
			arcgis.add("main")
			arcgis.edit(6) // added and then edited is one line
			arcgis.edit(1)
			arcgis.remove(0)
			s.sends(1, 1, 1)
			s.equals(arcgis.rows)
			s.sends(0, 0, 0)
		})
	}
}

func TestARowThatIsGoneWhenItIsFetched(t *testing.T) {
	arcgis, s := synced(t, quirks{}, setup{})
	arcgis.add("main")
	arcgis.add("main")
	arcgis.edit(0)
	arcgis.onPage(func(number int, _ http.ResponseWriter, _ *http.Request) bool {
		if number == 1 {
			arcgis.remove(7)
			arcgis.remove(0)
		}
		return false
	})
	s.sends(1, 0, 1)
	s.equals(arcgis.rows)
	s.sends(0, 0, 0)
}

func TestRowsEnterAndLeaveAClass(t *testing.T) {
	arcgis, s := synced(t, quirks{}, setup{rows: []string{`MAIN,"NAME,KIND",kind = 'main',` + layerPath + ","}})
	arcgis.edit(0).kind = "retired"
	s.sends(0, 0, 1)
	arcgis.edit(0).kind = "main"
	s.sends(0, 1, 0)
	s.equals(arcgis.rows)
}

func TestARowThatMovesToAnotherClassIsNotDeleted(t *testing.T) {
	arcgis, s := synced(t, quirks{}, setup{rows: []string{
		`VALVE,"NAME,KIND",kind = 'valve',` + layerPath + ",", `MAIN,"NAME,KIND",kind = 'main',` + layerPath + ",S1",
	}})
	arcgis.edit(0).kind = "valve"
	s.sends(0, 1, 0)
	s.equals(arcgis.rows)
}

func TestWhenAClassGetsAFullLoad(t *testing.T) {
	for why, cause := range map[string]func(*server, *site) (params []string){
		"Full_sync is Y": func(*server, *site) []string { return []string{"Full_sync=Y"} },
		"no longer has the changes since its cursor": func(arcgis *server, _ *site) []string {
			arcgis.oldest = arcgis.generation
			return nil
		},
		"generations have started again": func(arcgis *server, _ *site) []string {
			arcgis.generation = 1
			return nil
		},
		"its service tracks no changes": func(arcgis *server, _ *site) []string {
			arcgis.noTracking = true
			return nil
		},
		"its row or its settings have changed": func(arcgis *server, s *site) []string {
			s.deploy(arcgis.URL, setup{rows: []string{`MAIN,"NAME,KIND,SERIAL",,` + layerPath + ","}})
			return nil
		},
		"its layer has 5 assets, but its changes leave 6": func(arcgis *server, _ *site) []string {
			arcgis.generation, arcgis.deleted = 106, nil
			arcgis.rows[4].added, arcgis.rows[4].changed = 0, 0
			return nil
		},
	} {
		t.Run(why, func(t *testing.T) {
			arcgis, s := synced(t, quirks{}, setup{})
			gone := arcgis.remove(2)
			arcgis.renumber(0) // it is still there, and must not be deleted
			lines := s.sends(5, 0, 1, cause(arcgis, s)...)
			if s.logged(why); lines[5].Properties.GLOBALID != spelt(gone.globalID) {
				t.Errorf("the last line is %s", lines[5])
			}
			s.equals(arcgis.rows)
		})
	}
}

func TestTheCursorWaitsForDelivery(t *testing.T) {
	arcgis, s := synced(t, quirks{}, setup{})
	arcgis.edit(1)
	arcgis.remove(0)
	out, aside := filepath.Join(s.dir, "out"), filepath.Join(s.dir, "aside")
	must(t, os.Rename(out, aside))
	must(t, os.WriteFile(out, nil, 0o600))
	s.run(store.RunFailed, assetsSync)
	s.logged("ArcGIS to WACS: MAIN failed")
	must(t, os.Remove(out))
	must(t, os.Rename(aside, out))
	s.sends(0, 1, 1)
	s.equals(arcgis.rows)
}

func TestTheDateParam(t *testing.T) {
	const param = "Last_incremental_execution_datetime="
	t.Run("where generations are counters", func(t *testing.T) {
		arcgis, s := synced(t, quirks{}, setup{})
		arcgis.edit(0)
		s.run(store.RunFailed, assetsSync, param+"2024-05-01 12:00")
		s.logged("generations are counters (it is at 107)")
		s.sends(0, 1, 0)
	})
	t.Run("where they are times", func(t *testing.T) {
		arcgis := newServer(t, 3, quirks{})
		editAt := func(i, hour int) {
			arcgis.generation = int(time.Date(2024, 5, 1, hour, 30, 0, 0, time.UTC).UnixMilli())
			arcgis.edit(i)
		}
		editAt(0, 9)
		editAt(1, 10)
		s := newSite(t, arcgis.URL, setup{variables: `zone = "Europe/Paris"`})
		s.sends(3, 0, 0)
		s.sends(0, 1, 0, param+"2024-05-01 12:00")
		s.sends(0, 0, 0) // it held for one run
		editAt(0, 12)
		editAt(2, 14)
		s.sends(0, 1, 0, param+"2024-05-01 16:00")
		s.sends(0, 2, 0) // what that passed over is not lost
		s.equals(arcgis.rows)
	})
}

func TestParams(t *testing.T) {
	arcgis := newServer(t, 4, quirks{})
	s := newSite(t, arcgis.URL, setup{rows: []string{mainRow, `VALVE,NAME,kind = 'valve',` + layerPath + ","}})
	s.sends(4, 0, 0, "Full_sync=Y", "Max_records_per_file=3", "AssetClasses_to_process= MAIN ")
	for _, bad := range []string{
		"Full_sync=yes", "Max_records_per_file=0", "Max_records_per_file=many", "AssetClasses_to_process=MAIN,PUMP",
		"Last_incremental_execution_datetime=01/05/2024", "Last_incremental_execution_datetime=2999-01-01 00:00",
	} {
		name, given, _ := strings.Cut(bad, "=")
		if _, err := s.start(assetsSync, bad); err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), given) {
			t.Errorf("%s gave the error %v", bad, err)
		}
		s.logged("ArcGIS to WACS: the asset sync failed", given)
	}
	s.sends(4, 0, 0)
	if s.logged("skipped=VALVE"); len(s.applied) != 4 {
		t.Errorf("the params were not kept: %q", s.applied)
	}
}

func TestAMisconfiguredClassIsMailedAndTheOthersGoOn(t *testing.T) {
	arcgis := newServer(t, 2, quirks{})
	s := newSite(t, arcgis.URL, setup{rows: []string{
		"A,NAME,,,", "B,NAME,," + layerPath + ",S9", "C,COLOUR,," + layerPath + ",", "D,NAME,kind is odd," + layerPath + ",", "E,NAME,," + servicePath + "/9,", mainRow,
	}})
	s.sends(2, 0, 0)
	s.logged("ArcGIS to WACS: A is misconfigured", "RelativeURI must be a layer's path", "ServerId is S9", "no field COLOUR",
		"'where' parameter is invalid", "Invalid URL", "skipped=A,B,C,D,E", "ArcGIS to WACS: MAIN: full load complete")
}

func TestMappingSync(t *testing.T) {
	long := strings.Repeat("F", 2001)
	reply := `{"mappings": [
		{"assetClass": "MAIN", "assetFields": [{"gisField": "NAME"}], "locationFields": [{"gisField": "KIND"}]},
		{"assetClass": "PUMP", "status": "Active", "assetFields": [{"gisField": "` + long + `"}]},
		{"assetClass": "OLD", "status": "Inactive"}]}`
	wacs := newServer(t, 0, quirks{})
	wacs.before = func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, reply)
		return true
	}
	arcgis := newServer(t, 2, quirks{})
	s := newSite(t, arcgis.URL, setup{
		rows:         []string{"SAMPLE,A,,,", "OLD,A,,,", "MAIN,SERIAL,kind = 'main'," + layerPath + ",S1"},
		variables:    "wacs = connection.rest",
		declarations: fmt.Sprintf("%s\nconnection \"http\" \"rest\" { url = %q }", toDir, wacs.URL),
	})
	s.run(store.RunComplete, mappingSync)
	s.logged("inserted=1 updated=1 deleted=2", "PUMP", "its Attributes 2001")

	reply = `{"mappings": []}`
	s.run(store.RunFailed, mappingSync)
	s.logged("ArcGIS to WACS: the mapping sync failed", "no active mapping")

	s.sends(2, 0, 0)
	s.equals(arcgis.rows)
	s.logged("skipped=PUMP")
}
