// Package scenario tests whole integrations from outside: it runs the weir binary,
// stops and kills it, and plays the systems at both ends.
package scenario
