package main

import "os"

// heapFloor makes the collector wait for this much more garbage. A flow's live
// heap is a few megabytes, so Go's default would collect hundreds of times a
// second. The floor itself is never touched, and so takes no real memory.
var heapFloor []byte

func init() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		heapFloor = make([]byte, 16<<20)
	}
}
