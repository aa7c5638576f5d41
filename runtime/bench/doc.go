// Package bench measures weir beside its peers. `make bench` runs it, and
// docs/performance.md has the method and the figures.
package bench
