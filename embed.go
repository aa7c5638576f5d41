// Package weir holds the files that are built into the binary.
package weir

import "embed"

// Files holds the shipped bundles in integrations/<bundle>, and their starter
// rows in dvms/<bundle>.
//
//go:embed integrations dvms
var Files embed.FS
