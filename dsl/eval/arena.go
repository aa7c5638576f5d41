package eval

// arena makes many small allocations out of few. Nothing is ever handed out twice,
// so what it gives is as safe to keep as what make gives.
type arena[T any] struct {
	free  []T
	taken int
}

// largestBlock bounds how much one small survivor can keep alive.
const largestBlock = 128

func (a *arena[T]) take(count int) []T {
	if count > len(a.free) {
		a.free = make([]T, max(count, min(a.taken, largestBlock)))
	}
	taken := a.free[:count:count]
	a.free, a.taken = a.free[count:], a.taken+count
	return taken
}
