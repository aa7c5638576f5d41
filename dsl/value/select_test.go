package value

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSelect(t *testing.T) {
	for steps, want := range map[string]string{
		"order @id":          "id(007)",
		"order id":           "null",
		"order line":         "[line(sku(A) qty(5)) line(sku(B))]",
		"order line 1 @sku":  "sku(B)",
		"order line 2 @sku":  "null",
		"order line -1":      "null",
		"order note 0":       "note(x)",
		"order note #text":   `"x"`,
		"order gone #text":   "null",
		"order {urn:n}note":  "note(x)",
		"order {}note":       "null",
		"order none 0 a":     "null",
		"order line qty":     "not_single: /order/line occurs 2 times",
		"invoice":            "wrong_root: the document's root is <order>, not <invoice>",
		"{urn:o}order":       "wrong_root: the document's root is <{}order>",
		"order note #text a": `wrong_type: text has no field "a"`,
	} {
		check(t, spell(follow(order(), steps)), want)
	}
	data := ObjectOf(Field{"l", List{ObjectOf(Field{"@k", Int(1)})}})
	check(t, spell(follow(data, "l 0 @k")), "1")
	check(t, spell(follow(data, "l k")), "wrong_type: a list has no field")

	sku, _ := follow(order(), "order line 1 @sku")
	check(t, sku.(*Node).Path(), "/order/line[2]/@sku")
}

func TestSetInData(t *testing.T) {
	data := ObjectOf(Field{"a", Int(1)}, Field{"l", List{Int(2), Int(3)}})
	for steps, want := range map[string]string{
		"":      "null",
		"a":     "{a=null l=[2 3]}",
		"l 0":   "{a=1 l=[null 3]}",
		"l 2":   "{a=1 l=[2 3 null]}",
		"b c 0": "{a=1 l=[2 3] b={c=[null]}}",
		"l 3":   "bad_argument: position 3 cannot be set where there are 2 items",
		"l -1":  "bad_argument: position -1",
		"a b":   `wrong_type: a number has no field "b"`,
		"0":     "wrong_type: a list is needed",
	} {
		check(t, spell(Set(data, path(steps), nil)), want)
	}
	check(t, spell(data, nil), "{a=1 l=[2 3]}")
}

func TestSetRefuses(t *testing.T) {
	lines, _ := follow(order(), "order line")
	for _, c := range []struct {
		steps string
		v     Value
		want  string
	}{
		{"order line", Int(1), "not_single: /order/line occurs 2 times"},
		{"order line qty", Int(1), "not_single: /order/line"},
		{"order note", lines, "not_single: /order/line"},
		{"invoice a", Int(1), "wrong_root: the document's root is <order>"},
		{"order", nil, "bad_argument: a document must keep exactly one root"},
		{"order 1", Int(1), "bad_argument: a document must keep exactly one root"},
		{"order line 3", Int(1), "bad_argument: position 3"},
		{"order a b c 1", Int(1), "bad_argument: position 1"},
		{"order @id", ObjectOf(), "wrong_type: text is needed"},
		{"order @id a", Int(1), "wrong_type: @id is text"},
		{"order @id 1", Int(1), "wrong_type: @id is text"},
		{"@id", Int(1), "wrong_type: a document has no"},
	} {
		check(t, spell(Set(order(), path(c.steps), c.v)), c.want)
	}
}

func TestSetInsidePlacedContent(t *testing.T) {
	var v Value = document(element("r"))
	for _, c := range []struct {
		steps string
		v     Value
		want  string
	}{
		{"r a", ObjectOf(Field{"@k", Int(1)}), "(r(a:{@k=1}))"},
		{"r a b", Int(2), "(r(a:{@k=1 b=2}))"},
		{"r a", Int(3), "(r(a:{@k=1 #text=3}))"},
		{"r a", List{Int(4)}, "(r(a:[4]))"},
		{"r a 1", Int(5), "(r(a:[4 5]))"},
		{"r a", nil, "(r())"},
	} {
		var err error
		v, err = Set(v, path(c.steps), c.v)
		check(t, spell(v, err), c.want)
	}
}

func TestWhatIsSetIsReadAndNothingEarlierChanges(t *testing.T) {
	steps := rapid.SliceOfN(rapid.SampledFrom([]string{"line 0", "line 1", "note", "gone", "new", "qty"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		var v Value = order()
		versions := map[Value]string{}
		for i := range 6 {
			versions[v] = spell(v, nil)
			place := "order " + strings.Join(steps.Draw(t, "steps"), " ") + rapid.SampledFrom([]string{"", " @sku", " #text"}).Draw(t, "end")
			changed, err := Set(v, path(place), Int(i))
			if err != nil {
				if AsError(err).Code != BadArgument { // a position past the end
					t.Fatalf("%s: %v", place, err)
				}
				continue
			}
			v = changed
			read, _ := follow(v, place)
			if same, err := Equal(read, Int(i)); !same {
				t.Fatalf("%s reads as %s", place, spell(read, err))
			}
		}
		for version, was := range versions {
			if now := spell(version, nil); now != was {
				t.Fatalf("%s became %s", was, now)
			}
		}
	})
}
