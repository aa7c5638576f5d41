// Package arcgiswacs_test runs the arcgis-wacs bundle as jobs, against feature servers.
package arcgiswacs_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	servicePath = "/arcgis/rest/services/Water/FeatureServer"
	layerPath   = servicePath + "/3"
)

type object = map[string]any

// row is a feature. Its shapes are JSON text, so that every digit is the test's own.
type row struct {
	oid            int
	globalID       string // in lower case, without braces
	name, kind     string
	geoJSON, esri  string
	added, changed int // generations
}

// quirks are the ways in which a server departs from the simplest reading of the protocol.
type quirks struct {
	claims, cuts int    // maxRecordCount as advertised, and as applied
	flag         string // where exceededTransferLimit goes: top, last, properties, last properties or never
	indent       bool
	noGeoJSON    bool
	noPaging     bool // resultRecordCount is an error 400
	noOrder      bool // orderByFields is neither advertised nor obeyed
	ignoresOrder bool // it is advertised all the same
	failsAbove   int  // a larger page is an HTTP 500

	noTracking    bool
	asJob         bool
	emptyIDs      bool // returnIdsOnly lists nothing
	deletesAsOIDs bool // in deleteIds
	token         string
}

// server is a feature service with one layer.
type server struct {
	quirks
	*httptest.Server
	// before sees each request first, with the lock held, and may answer it.
	before func(w http.ResponseWriter, r *http.Request) (answered bool)
	// resultHost, if set, is where a job's result is redirected to.
	resultHost string

	mu                 sync.Mutex
	rows, deleted      []row // rows are in the order of their object ids
	lastOID            int
	generation, oldest int
	polls              int
	result             object
	shuffle            *rand.Rand
}

// cleaner is what testing and rapid have in common.
type cleaner interface {
	Cleanup(func())
	Helper()
	Fatalf(format string, args ...any)
}

var _ cleaner = (*testing.T)(nil)

func newServer(t cleaner, rows int, q quirks) *server {
	q.claims = cmp.Or(q.claims, 2000)
	q.cuts = cmp.Or(q.cuts, q.claims)
	s := &server{quirks: q, generation: 100, shuffle: rand.New(rand.NewPCG(1, 2))}
	for range rows {
		s.add("main")
	}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *server) add(kind string) *row {
	s.generation++
	s.lastOID += 1 + s.lastOID%3 // object ids have gaps
	n := s.lastOID
	x, y := fmt.Sprintf("-122.%09d1230", n), fmt.Sprintf("37.%09d456789012", n)
	s.rows = append(s.rows, row{
		oid: n, globalID: fmt.Sprintf("%08x-abcd-4ef0-9abc-%012x", uint32(n)*2654435761, n), name: fmt.Sprint("asset ", n), kind: kind,
		geoJSON: `{"type":"Point","coordinates":[` + x + "," + y + "]}", esri: `{"x":` + x + `,"y":` + y + "}",
		added: s.generation, changed: s.generation,
	})
	return &s.rows[len(s.rows)-1]
}

func (s *server) edit(i int) *row {
	s.generation++
	s.rows[i].name, s.rows[i].changed = fmt.Sprint("edit ", s.generation), s.generation
	return &s.rows[i]
}

func (s *server) remove(i int) row {
	s.generation++
	gone := s.rows[i]
	gone.changed = s.generation
	s.rows, s.deleted = slices.Delete(s.rows, i, i+1), append(s.deleted, gone)
	return gone
}

// renumber gives a row a new object id, as reloading its table does.
func (s *server) renumber(i int) {
	old := s.remove(i)
	s.add(old.kind).globalID = old.globalID
}

func refuse(w io.Writer, code int, message string, details ...string) {
	_ = json.NewEncoder(w).Encode(object{"error": object{"code": code, "message": message, "details": details}})
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.before != nil && s.before(w, r) {
		return
	}
	var reply object
	switch path := r.URL.Path; {
	case s.token != "" && r.Header.Get("X-Esri-Authorization") != "Bearer "+s.token && r.FormValue("token") != s.token:
		refuse(w, 498, "Invalid token.", r.Header.Get("X-Esri-Authorization"))
	case path == servicePath+"/changefiles/1.json" && s.resultHost != "":
		http.Redirect(w, r, s.resultHost+"/signed?signature=abc", http.StatusFound)
	case path == servicePath+"/changefiles/1.json":
		reply = s.result
	case !strings.HasSuffix(r.FormValue("f"), "json"):
		fmt.Fprint(w, "<html>")
	case path == servicePath:
		reply = s.serviceInfo()
	case path == layerPath:
		reply = s.layerInfo()
	case path == layerPath+"/query":
		s.query(w, r)
	case path == servicePath+"/extractChanges" && r.Method == http.MethodPost && !s.noTracking:
		reply = s.extractChanges(r)
	case path == servicePath+"/jobs/1":
		reply = s.jobStatus()
	default:
		refuse(w, 400, "Invalid URL")
	}
	if reply != nil {
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (s *server) serviceInfo() object {
	if s.noTracking {
		return object{"capabilities": "Query"}
	}
	return object{
		"capabilities":               "Query,ChangeTracking",
		"extractChangesCapabilities": object{"supportsReturnIdsOnly": true, "supportsFeatureReturn": s.emptyIDs},
		"changeTrackingInfo": object{"layerServerGens": []object{
			{"id": 0, "minServerGen": 1, "serverGen": 1}, {"id": 3, "minServerGen": s.oldest, "serverGen": s.generation},
		}},
	}
}

var fields = []object{
	{"name": "objectid", "type": "esriFieldTypeOID"}, {"name": "GlobalID", "type": "esriFieldTypeGlobalID"},
	{"name": "name", "type": "esriFieldTypeString"}, {"name": "kind", "type": "esriFieldTypeString"},
	{"name": "diameter", "type": "esriFieldTypeDouble"}, {"name": "installed", "type": "esriFieldTypeDate"},
	{"name": "serial", "type": "esriFieldTypeString"}, {"name": "remark", "type": "esriFieldTypeString"},
}

func (s *server) layerInfo() object {
	return object{
		"fields": fields, "maxRecordCount": s.claims, "globalIdField": "",
		"supportedQueryFormats":     map[bool]string{false: "JSON, geoJSON, PBF", true: "JSON, AMF"}[s.noGeoJSON],
		"advancedQueryCapabilities": object{"supportsPagination": !s.noPaging, "supportsOrderBy": !s.noOrder},
	}
}

var clause = regexp.MustCompile(`^\(?(?:1=1|kind = '(\w+)')\)?(?: AND objectid > (\d+))?$`)

// selected gives the rows that a query asks for, as many as most, or false if it cannot be read.
func (s *server) selected(r *http.Request, most int) (rows []row, ok bool) {
	where := clause.FindStringSubmatch(r.FormValue("where"))
	if where == nil {
		return nil, false
	}
	after, _ := strconv.Atoi(where[2])
	offset, _ := strconv.Atoi(r.FormValue("resultOffset"))
	from, _ := slices.BinarySearchFunc(s.rows, after+1, func(f row, oid int) int { return f.oid - oid })
	candidates := s.rows[min(from+offset, len(s.rows)):]
	if s.noOrder || s.ignoresOrder || !strings.HasPrefix(r.FormValue("orderByFields"), "objectid") {
		candidates = slices.Clone(candidates)
		s.shuffle.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	}
	ids := r.FormValue("objectIds")
	for _, f := range candidates {
		if (where[1] == "" || where[1] == f.kind) && (ids == "" || strings.Contains(","+ids+",", fmt.Sprintf(",%d,", f.oid))) {
			if rows = append(rows, f); len(rows) == most {
				break
			}
		}
	}
	return rows, true
}

func (s *server) query(w http.ResponseWriter, r *http.Request) {
	counts, lists := r.FormValue("returnCountOnly") == "true", r.FormValue("returnIdsOnly") == "true"
	if counts && r.FormValue("where") == "1=1" {
		fmt.Fprintf(w, `{"count":%d}`, len(s.rows))
		return
	}
	asked, _ := strconv.Atoi(r.FormValue("resultRecordCount"))
	size := min(cmp.Or(asked, s.cuts), s.cuts)
	if counts || lists {
		size = len(s.rows)
	}
	rows, ok := s.selected(r, size+1)
	switch more := len(rows) > size; {
	case !ok || s.noGeoJSON && r.FormValue("f") == "geojson":
		refuse(w, 400, "Unable to complete operation.", "'where' parameter is invalid")
	case s.noPaging && asked > 0:
		refuse(w, 400, "Pagination is not supported.")
	case counts:
		fmt.Fprintf(w, `{"count":%d}`, len(rows))
	case lists:
		var ids []int
		for _, f := range rows {
			ids = append(ids, f.oid)
		}
		_ = json.NewEncoder(w).Encode(object{"objectIdFieldName": "objectid", "objectIds": ids})
	case s.failsAbove > 0 && min(len(rows), size) > s.failsAbove:
		http.Error(w, "Error performing query operation", http.StatusInternalServerError)
	default:
		_, _ = w.Write(s.page(rows[:min(len(rows), size)], r.FormValue("f") == "geojson", more))
	}
}

var esriHead, _ = json.Marshal(object{"objectIdFieldName": "objectid", "spatialReference": object{"wkid": 4326}, "fields": fields})

func (s *server) page(rows []row, geoJSON, more bool) []byte {
	flag := func(where, text string) string {
		if more && cmp.Or(s.flag, "top") == where {
			return text
		}
		return ""
	}
	page, opening := bytes.NewBufferString(`{"type":"FeatureCollection",`), `{"type":"Feature","geometry":`
	if !geoJSON {
		kind := "esriGeometryPoint"
		if len(rows) > 0 && strings.Contains(rows[0].esri, "paths") {
			kind = "esriGeometryPolyline"
		}
		page, opening = bytes.NewBufferString(fmt.Sprintf(`%s,"geometryType":%q,`, esriHead[:len(esriHead)-1], kind)), `{"geometry":`
	}
	page.Grow(400 * len(rows))
	page.WriteString(flag("top", `"exceededTransferLimit":true,`) + flag("properties", `"properties":{"exceededTransferLimit":true},`) + `"features":[`)
	for i, f := range rows {
		if i > 0 {
			page.WriteByte(',')
		}
		shape, key := f.geoJSON, "properties"
		if !geoJSON {
			shape, key = f.esri, "attributes"
		}
		for _, part := range [...]string{
			opening, shape, `,"`, key, `":{"objectid":`, strconv.Itoa(f.oid), `,"GlobalID":"`, f.globalID, `","name":"`, f.name, `","kind":"`, f.kind,
			`","diameter":12.50,"installed":1262304000000,"serial":"00123","remark":null}}`,
		} {
			page.WriteString(part)
		}
	}
	page.WriteString("]" + flag("last", `,"exceededTransferLimit":true`) + flag("last properties", `,"properties":{"exceededTransferLimit":true}`) + "}")
	if !s.indent {
		return page.Bytes()
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, page.Bytes(), "", "  ")
	return bytes.ReplaceAll(indented.Bytes(), []byte(`": `), []byte(`" : `))
}

// extractChanges gives net changes: a row that was added and deleted in the window is in none.
func (s *server) extractChanges(r *http.Request) object {
	var asked []struct{ ID, ServerGen int }
	if json.Unmarshal([]byte(r.FormValue("layerServerGens")), &asked) != nil || len(asked) != 1 || asked[0].ID != 3 || r.FormValue("layers") != "3" || asked[0].ServerGen < s.oldest {
		return object{"error": object{"code": 400, "message": "Invalid Sync model type"}}
	}
	since, idsOnly := asked[0].ServerGen, r.FormValue("returnIdsOnly") == "true"
	lists := map[string][]any{}
	for _, f := range s.rows {
		if f.changed > since {
			kind := map[bool]string{true: "adds", false: "updates"}[f.added > since]
			lists[kind] = append(lists[kind], map[bool]any{true: f.oid, false: object{"attributes": object{"objectid": f.oid}}}[idsOnly])
		}
	}
	for _, f := range s.deleted {
		if f.changed > since && f.added <= since {
			kind := map[bool]string{true: "deletes", false: "deleteIds"}[idsOnly]
			lists[kind] = append(lists[kind], map[bool]any{true: f.oid, false: strings.ToUpper(f.globalID)}[idsOnly || s.deletesAsOIDs])
		}
	}
	s.result = object{"layerServerGens": []object{{"id": 3, "serverGen": s.generation}}}
	if len(lists) > 0 && (!idsOnly || !s.emptyIDs) {
		s.result["edits"] = []object{{"id": 3, map[bool]string{true: "objectIds", false: "features"}[idsOnly]: lists}}
	}
	if !s.asJob {
		return s.result
	}
	s.polls = 0
	return object{"statusUrl": s.URL + servicePath + "/jobs/1"}
}

func (s *server) jobStatus() object {
	if s.polls++; s.polls <= 3 {
		return object{"status": []string{"Pending", "ExportChanges", "Completed"}[s.polls-1], "resultUrl": ""}
	}
	return object{"status": "completed", "resultUrl": s.URL + servicePath + "/changefiles/1.json"}
}
