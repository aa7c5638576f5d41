package dvm

import (
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

type cells = map[string]string

func edit(t *testing.T, live *Live, id string, changed cells) {
	t.Helper()
	o, err := live.Edit(id, changed)
	if err != nil {
		t.Fatal(err)
	}
	live.SetOverrides(append(live.Overrides(), o))
}

func expect(t *testing.T, live *Live, rows string, lapsed int) {
	t.Helper()
	file, _ := live.Table().Export("t.csv")
	if got := strings.Join(strings.Fields(string(file))[1:], " "); got != rows || len(live.Lapsed()) != lapsed {
		t.Errorf("got %s with %d lapsed, want %s with %d", got, len(live.Lapsed()), rows, lapsed)
	}
}

func TestOverridesLapseWhenTheFileChangesWhatTheyReplaced(t *testing.T) {
	file := func(rows string) *Table {
		return load(t, "t.csv", "k,a,b\n"+strings.ReplaceAll(rows, " ", "\n"), Shape{Key: "k"})
	}
	live := NewLive(file("1,a,b 2,a,b"))
	before := live.Table()
	edit(t, live, "1", cells{"a": "A"})
	edit(t, live, "3", cells{"a": "new"})
	edit(t, live, "", cells{"k": "3", "b": "too"})
	live.SetOverrides(append(live.Overrides(), live.File().Delete("2")))
	expect(t, live, "1,A,b 3,new,too", 0)
	if got := match(before, "k=1", "a"); got != `"a"` {
		t.Errorf("a message that took the table earlier sees %s", got)
	}
	live.SetFile(file("2,a,b 1,a,other"))
	expect(t, live, "1,A,other 3,new,too", 0)
	live.SetFile(file("1,x,b 2,a,x 3,x,x"))
	expect(t, live, "1,x,b 2,a,x 3,x,x", 3)
	live.SetFile(file(""))
	expect(t, live, "3,new,too", 2)
}

func TestOverridesWithNoKey(t *testing.T) {
	live := NewLive(load(t, "t.csv", "a,b\n1,x\n1,y\n", Shape{}))
	edit(t, live, live.File().ID(cells{"a": "1", "b": "x"}), cells{"b": "z"})
	edit(t, live, "", cells{"a": "2", "b": "x"})
	expect(t, live, "1,z 1,y 2,x", 0)

	// A row is named as it is shown, which is no longer as the file has it.
	edit(t, live, live.Table().ID(cells{"a": "1", "b": "z"}), cells{"a": "3"})
	expect(t, live, "3,z 1,y 2,x", 0)
	live.SetOverrides(append(live.Overrides(), live.Remove(live.Table().ID(cells{"a": "3", "b": "z"}))))
	expect(t, live, "1,y 2,x", 0)
}

func TestSetRefuses(t *testing.T) {
	file := load(t, "t.csv", "code,name\nA,x\n", countries)
	for _, c := range []struct {
		id    string
		cells cells
		want  string
	}{
		{"A", cells{"nmae": "y"}, `no column "nmae"`},
		{"", cells{"name": "y"}, "needs a value for its key, code"},
		{"A", cells{"code": "B"}, "cannot be changed"},
		{"A", cells{"name": "\xFF"}, "not UTF-8"},
	} {
		if _, err := file.Set(c.id, c.cells); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: %v", c.cells, err)
		}
	}
}

func TestAnExportFoldsTheOverridesIn(t *testing.T) {
	key, text := rapid.SampledFrom([]string{"A", "B", "C", " D", "E,"}), rapid.StringOf(rapid.RuneFrom([]rune("x ,;\"\n<&ü")))
	file := load(t, "t.csv", "code,name\nA,1\nB,2\n", countries)
	rapid.Check(t, func(rt *rapid.T) {
		live, model := NewLive(file), cells{"A": "1", "B": "2"}
		for range rapid.IntRange(0, 8).Draw(rt, "edits") {
			if k := key.Draw(rt, "key"); rapid.Bool().Draw(rt, "delete") {
				live.SetOverrides(append(live.Overrides(), live.Remove(k)))
				delete(model, k)
			} else {
				model[k] = text.Draw(rt, "name")
				edit(t, live, k, cells{"name": model[k]})
			}
		}
		name := rapid.SampledFrom([]string{"t.csv", "t.dvm"}).Draw(rt, "file")
		exported, _ := live.Table().Export(name)
		live.SetFile(load(t, name, string(exported), countries))
		for k, want := range model {
			if row, _ := live.File().Lookup(k); row == nil || Cells(row)["name"] != want {
				rt.Fatalf("%q is %v in %q", k, row, exported)
			}
		}
		if len(live.File().Rows()) != len(model) || !sameRows(live.File(), live.Table()) {
			rt.Fatalf("got %q", exported)
		}
	})
}

func TestMatchesWhileTheTableIsSwapped(t *testing.T) {
	live := NewLive(load(t, "t.csv", "code,name\nA,x\n", countries))
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 200 {
				if got := match(live.Table(), "name=x", "code"); got != `"A"` {
					t.Error(got)
				}
			}
		})
	}
	for range 50 {
		edit(t, live, "B", cells{"name": "y"})
	}
	readers.Wait()
}
