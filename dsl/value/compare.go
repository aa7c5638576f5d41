package value

// Equal is the == of expressions. Two texts are equal byte for byte. Beside a
// number, a bool or a time, text is converted, and it is an error if it cannot
// be: a comparison is never false merely because of a type.
func Equal(a, b Value) (bool, error) {
	a, err := Scalar(a)
	if err != nil {
		return false, err
	}
	if b, err = Scalar(b); err != nil {
		return false, err
	}
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil, nil
	case either[Bool](a, b):
		x, y, err := both(AsBool, a, b)
		return x == y, err
	case either[Number](a, b), either[Time](a, b):
		order, err := Compare(a, b)
		return order == 0, err
	case either[Text](a, b):
		x, y, err := both(AsText, a, b)
		return x == y, err
	case either[List](a, b):
		return equalLists(a, b)
	case either[*Object](a, b):
		return equalObjects(a, b)
	case either[*Node](a, b):
		return false, Errorf(WrongType, "elements with children cannot be compared; compare their fields")
	}
	return a == b, nil // references
}

// Compare orders two times, or else two numbers.
func Compare(a, b Value) (int, error) {
	if either[Time](a, b) {
		x, y, err := both(AsTime, a, b)
		return x.Compare(y), err
	}
	x, y, err := both(AsNumber, a, b)
	if err != nil {
		return 0, err
	}
	return x.Cmp(y)
}

func equalLists(a, b Value) (bool, error) {
	x, y, err := both(AsList, a, b)
	if err != nil || len(x) != len(y) {
		return false, err
	}
	for i := range x {
		if equal, err := Equal(x[i], y[i]); !equal || err != nil {
			return false, err
		}
	}
	return true, nil
}

func equalObjects(a, b Value) (bool, error) {
	x, y, err := both(AsObject, a, b)
	if err != nil || x.Len() != y.Len() {
		return false, err
	}
	for name, v := range x.All() {
		other, ok := y.Lookup(name)
		if !ok {
			return false, nil
		}
		if equal, err := Equal(v, other); !equal || err != nil {
			return false, err
		}
	}
	return true, nil
}

func either[T Value](a, b Value) bool {
	_, first := a.(T)
	_, second := b.(T)
	return first || second
}

func both[T any](convert func(Value) (T, error), a, b Value) (x, y T, err error) {
	if x, err = convert(a); err == nil {
		y, err = convert(b)
	}
	return x, y, err
}
