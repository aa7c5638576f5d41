package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// printExactly writes bytes as they are, but to a terminal without what could command it.
func (a *app) printExactly(data []byte) error {
	if isTerminal(a.stdout) {
		data = []byte(diag.Printable(string(data)))
	}
	_, err := a.stdout.Write(data)
	return err
}

// printBody is printExactly, ending in a line end.
func (a *app) printBody(data []byte) error {
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(slices.Clip(data), '\n')
	}
	return a.printExactly(data)
}

// readOperand reads a file, or standard input for "-".
func (a *app) readOperand(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(a.stdin)
	}
	return os.ReadFile(name)
}

// pairs reads the NAME=VALUE texts given with a flag.
func pairs(flag string, texts []string) (*value.Object, error) {
	var fields value.Builder
	for _, text := range texts {
		name, v, paired := strings.Cut(text, "=")
		if !paired || name == "" {
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %q", flag, text)
		}
		fields.Set(name, value.Text(v))
	}
	return fields.Object(), nil
}
