package host

import "os"

var heapFloor []byte

// RaiseHeapFloor makes the collector wait for more garbage, unless the operator has
// tuned it. A flow's live heap is a few megabytes, so by default it would run
// hundreds of times a second. The floor is never touched, and takes no real memory.
func RaiseHeapFloor() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" && heapFloor == nil {
		heapFloor = make([]byte, 16<<20)
	}
}
