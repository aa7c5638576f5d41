// Package testserver starts private servers on loopback for tests. A server
// ends with its test, or with the test process if that is killed. A missing
// program fails the test.
package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Program finds a program on PATH, in the repository's .tools/bin, or where
// Debian puts it. The error tells the reader to install pkg.
func Program(name, pkg string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	postgres, _ := filepath.Glob("/usr/lib/postgresql/*/bin") // the pattern is well formed
	slices.Reverse(postgres)
	for _, dir := range append([]string{toolsDir(), "/usr/sbin"}, postgres...) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("this test needs the program %s: run `make tools`, or install %s", name, pkg)
}

// toolsDir is where `make tools` installs programs.
func toolsDir() string {
	dir := startDir
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, ".tools", "bin")
}

// startDir is the tested package's folder, noted before any test leaves it.
var startDir, _ = os.Getwd()
