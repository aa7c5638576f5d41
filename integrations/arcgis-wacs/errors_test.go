package arcgiswacs_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestErrorsInsideAnHTTP200(t *testing.T) {
	for name, test := range map[string]struct {
		answer func(w http.ResponseWriter)
		wait   time.Duration
	}{
		"a fault of the server": {answer: func(w http.ResponseWriter) { refuse(w, 500, "Error performing query operation") }},
		"no code":               {answer: func(w http.ResponseWriter) { fmt.Fprint(w, `{"error":{"message":"Wait timeout"}}`) }},
		"a rate limit": {func(w http.ResponseWriter) {
			refuse(w, 429, "Unable to perform query. Too many requests.", "API calls quota exceeded (6001 request units)! Retry after 1 sec.")
		}, time.Second},
		"a real 429": {func(w http.ResponseWriter) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "slow down", http.StatusTooManyRequests)
		}, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			arcgis := newServer(t, 4, quirks{claims: 2})
			var refused time.Time
			arcgis.onPage(func(number int, w http.ResponseWriter, _ *http.Request) bool {
				if number == 2 {
					refused = time.Now()
					test.answer(w)
				} else if waited := time.Since(refused); number == 3 && waited < test.wait {
					t.Errorf("it came back after %s", waited)
				}
				return number == 2
			})
			s := newSite(t, arcgis.URL, setup{})
			s.sends(4, 0, 0)
			s.logged("will be tried again", "wait="+max(test.wait, time.Millisecond).String())
		})
	}
}

func TestAJobThatFailsOrNeverEnds(t *testing.T) {
	for status, words := range map[string]string{"Failed": "ended as Failed", "Unheard of": "after 10 turns"} {
		arcgis, s := synced(t, quirks{asJob: true}, setup{})
		arcgis.edit(0)
		arcgis.before = func(w http.ResponseWriter, r *http.Request) bool {
			polls := strings.Contains(r.URL.Path, "/jobs/")
			if polls {
				fmt.Fprintf(w, `{"status":%q}`, status)
			}
			return polls
		}
		s.fails(words)
		arcgis.before = nil
		s.sends(0, 1, 0)
	}
}

func TestTokensAreRenewedAndNeverLeak(t *testing.T) {
	const secret, tokenStart = "open-sesame", "tok3n"
	for name, test := range map[string]struct{ credentials, path, field, reply string }{
		"generateToken": {`username = "gis", password = "` + secret + `"`, "/sharing/rest/generateToken", "password", `{"token":%q,"expires":4102444800000}`},
		"OAuth 2":       {`client_id = "app", client_secret = "` + secret + `"`, "/sharing/rest/oauth2/token", "client_secret", `{"access_token":%q,"expires_in":7200}`},
		"as a parameter": {
			`username = "gis", password = "` + secret + `", parameter = "token"`, "/sharing/rest/generateToken", "password", `{"token":%q,"expires":4102444800000}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			arcgis := newServer(t, 4, quirks{claims: 2, asJob: true, token: "none yet"})
			var seen string
			storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				request, _ := httputil.DumpRequest(r, true)
				seen += string(request)
				fmt.Fprintf(w, `{"layerServerGens":[{"id":3,"serverGen":105}],"edits":[{"id":3,"objectIds":{"updates":[1]}}]}`)
			}))
			defer storage.Close()
			arcgis.resultHost = storage.URL
			issued, pages, echoes, locked := 0, 0, false, false
			arcgis.before = func(w http.ResponseWriter, r *http.Request) bool {
				switch {
				case r.URL.Path == test.path && (locked || r.PostFormValue(test.field) != secret):
					refuse(w, 400, "Unable to generate token.", "Invalid username or password.")
				case r.URL.Path == test.path:
					issued++
					arcgis.token = fmt.Sprint(tokenStart, "-of-the-test-", issued)
					fmt.Fprintf(w, test.reply, arcgis.token)
				case echoes:
					refuse(w, 500, "The token "+arcgis.token+" broke the server.")
				default:
					if isPage(r) {
						if pages++; pages == 2 {
							arcgis.token = "expired"
						}
					}
					return false
				}
				return true
			}
			s := newSite(t, arcgis.URL, setup{variables: "credentials = { S1 = { " + test.credentials + " } }"})
			s.sends(4, 0, 0)
			told := s.log.String()
			arcgis.edit(0)
			s.sends(0, 1, 0)
			if told += s.log.String(); issued != 2 || !strings.Contains(seen, "signature=abc") {
				t.Errorf("%d tokens were issued, and the other host saw %q", issued, seen)
			}
			echoes = true
			s.fails("broke the server")
			told += s.log.String()
			echoes, locked, arcgis.token = false, true, "expired"
			s.fails("Invalid username or password")
			told += s.log.String()

			s.close()
			must(t, filepath.WalkDir(filepath.Join(s.dir, ".weir"), func(path string, _ fs.DirEntry, err error) error {
				data, _ := os.ReadFile(path) // a folder holds nothing
				told += string(data)
				return err
			}))
			if all := told + seen; strings.Contains(all, tokenStart) || strings.Contains(all, secret) || strings.Contains(seen, "Referer") {
				t.Errorf("a secret reached the log, the store or the other host, which saw %q", seen)
			}
		})
	}
}

func TestAServersTroubleIsNotBlamedOnTheRow(t *testing.T) {
	for words, answer := range map[string]func(http.ResponseWriter){
		"Unable to complete operation": func(w http.ResponseWriter) { refuse(w, 400, "Unable to complete operation.") },
		"the reply cannot be read":     func(w http.ResponseWriter) { fmt.Fprint(w, `{"count":NaN}`) },
	} {
		arcgis := newServer(t, 2, quirks{})
		arcgis.before = func(w http.ResponseWriter, r *http.Request) bool {
			counts := r.FormValue("returnCountOnly") == "true"
			if counts {
				answer(w)
			}
			return counts
		}
		s := newSite(t, arcgis.URL, setup{})
		s.fails(words)
		arcgis.before = nil
		s.sends(2, 0, 0)
	}
}
