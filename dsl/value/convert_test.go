package value

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestConversions(t *testing.T) {
	lines, _ := follow(order(), "order line")
	null, parent := &Node{Nil: true}, element("a", element("b"))
	for _, c := range [][2]string{
		{spell(AsText(element("a", " 07 "))), " 07 "},
		{spell(AsText(Number("1e2"))), "100"},
		{spell(AsText(Bool(true))), "true"},
		{spell(AsText(Time{time.Unix(1, 5e8).UTC()})), "1970-01-01T00:00:01.5Z"},
		{spell(AsText(nil)), "missing_value: there is no value where text is needed"},
		{spell(AsText(null)), "missing_value: there"},
		{spell(AsText(parent)), "wrong_type: text is needed, but this is an element with children"},
		{spell(AsText(lines)), "not_single: /order/line occurs 2 times"},
		{spell(AsNumber(element("a", " 07 "))), "7"},
		{spell(AsNumber(Bool(true))), "not_number: a number is needed, but this is a bool"},
		{spell(AsNumber(null)), "missing_value: there"},
		{spell(AsInt(Number("-12.00"))), "-12"},
		{spell(AsInt(Number("1.5"))), "not_number: 1.5 is not a whole number"},
		{spell(AsInt(Number("1e30"))), "not_number: 1000"},
		{spell(AsBool(Text(" 1 "))), "true"},
		{spell(AsBool(Text("false"))), "false"},
		{spell(AsBool(Text("Y"))), `not_bool: "Y" is not true or false`},
		{spell(AsBool(Int(1))), "not_bool: true or false is needed"},
		{spell(AsTime(Text("2027-01-31T14:30:00Z"))), "2027-01-31 14:30:00 +0000 UTC"},
		{spell(AsTime(Text("2027-01-31T14:30:00"))), "not_time: "},
		{spell(AsList(nil)), "[]"},
		{spell(AsList(parent)), "[a(b())]"},
		{spell(AsList(Text("x"))), "wrong_type: a list is needed, but this is text"},
		{spell(AsObject(List{})), "wrong_type: an object is needed, but this is a list"},
		{spell(Scalar(null)), "null"},
		{spell(Scalar(element("a"))), `""`},
		{spell(Scalar(lines)), "not_single: /order/line"},
	} {
		check(t, c[0], c[1])
	}
}

func TestEmptyAndNull(t *testing.T) {
	for _, c := range []struct {
		v           Value
		null, empty bool
	}{
		{nil, true, true}, {&Node{Nil: true}, true, true},
		{Text(""), false, true}, {element("a"), false, true}, {List{}, false, true}, {ObjectOf(), false, true},
		{Text(" "), false, false}, {Int(0), false, false}, {Bool(false), false, false}, {element("a", element("b")), false, false},
	} {
		if IsNull(c.v) != c.null || IsEmpty(c.v) != c.empty {
			t.Errorf("%s: null is %t, empty is %t", spell(c.v, nil), IsNull(c.v), IsEmpty(c.v))
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b Value
		want string
	}{
		{Text("1"), Text("1.0"), "false"},
		{Text("é"), Text("e\u0301"), "false"},
		{element("status", "1"), Int(1), "true"},
		{Number("1.0"), Number("1.00"), "true"},
		{Number("9007199254740992"), Number("9007199254740993"), "false"},
		{Text("x"), Int(1), `not_number: "x"`},
		{Text("1"), Bool(true), "true"},
		{Text("Y"), Bool(true), `not_bool: "Y"`},
		{Time{time.Unix(0, 0)}, Text("1970-01-01T01:00:00+01:00"), "true"},
		{nil, &Node{Nil: true}, "true"},
		{nil, Text(""), "false"},
		{List{Int(1)}, List{Text("1")}, "true"},
		{List{Int(1)}, List{}, "false"},
		{ObjectOf(Field{"a", nil}, Field{"b", Int(1)}), ObjectOf(Field{"b", Int(1)}, Field{"a", nil}), "true"},
		{ObjectOf(Field{"a", nil}), ObjectOf(Field{"b", nil}), "false"},
		{List{}, Text(""), "wrong_type: text is needed"},
		{order(), order(), "wrong_type: elements with children cannot be compared"},
	} {
		check(t, spell(Equal(c.a, c.b)), c.want)
		check(t, spell(Equal(c.b, c.a)), c.want)
	}
	check(t, spell(Compare(Text("9"), Text("10"))), "-1")
	check(t, spell(Compare(nil, Int(1))), "missing_value: there")
}

func TestObjectKeepsOrderAtAnySize(t *testing.T) {
	var b Builder
	const size = 3 * indexFrom
	for i := size; i > 0; i-- {
		b.Set(fmt.Sprint(i), nil)
		b.Set(fmt.Sprint(size), Int(i))
	}
	object := b.Object()
	changed := object.With("1", Text("x"))
	if _, found := object.Lookup("0"); found || object.Len() != size || object.Names()[size-1] != "1" ||
		object.Values[0] != Int(1) || object.Get("1") != nil || changed.Get("1") != Text("x") {
		t.Errorf("got %s and %s", spell(object, nil), spell(changed, nil))
	}
}

func TestError(t *testing.T) {
	plain := Errorf(NotSingle, "two")
	e := plain.With("path", Text("/a")).With("code", Text("other")).Locate("a.hcl:1").Locate("b.hcl:2")
	check(t, spell(e.Object(), nil), `{class="business" code="not_single" message="two" at="a.hcl:1" path="/a"}`)
	if plain.At != "" || plain.Details != nil || e.Catchable() || !Errorf(MissingValue, "").Catchable() {
		t.Errorf("got %+v", plain)
	}
	if bug := AsError(errors.New("oops")); bug.Class != Technical || bug.Code != Internal || AsError(fmt.Errorf("in: %w", e)) != e {
		t.Errorf("got %+v", bug)
	}
	check(t, Quote("x"+strings.Repeat("é", 100)), `"x`+strings.Repeat("é", 39)+`"…`)
}
