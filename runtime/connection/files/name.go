package files

import (
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/weirflow/weir/dsl/value"
)

// Limits on a name, in bytes: those of S3 keys and of common file systems.
const (
	MaxName = 1024
	MaxPart = 255
)

// CheckName refuses, as bad_file_name, a name that is not a plain path inside a folder.
func CheckName(name string) error {
	if strings.Contains(name, `\`) {
		return badName(name, `it holds a \; folders are separated by /`)
	}
	return checkPath(name)
}

// CheckGlob refuses, as bad_file_name, a malformed glob or one that leaves its folder.
func CheckGlob(glob string) error {
	for part := range strings.SplitSeq(glob, "/") {
		if _, err := path.Match(part, ""); err != nil {
			return badName(glob, "it is not a well-formed glob")
		}
		if strings.Contains(part, "**") {
			return badName(glob, "** is not supported; write a */ for each level of folders")
		}
	}
	return checkPath(glob)
}

func checkPath(name string) error {
	switch {
	case name == "." || !fs.ValidPath(name):
		return badName(name, `it must be a path inside the connection's folder, with no empty, "." or ".." part`)
	case strings.ContainsFunc(name, unicode.IsControl):
		return badName(name, "it holds a control character")
	case len(name) > MaxName:
		return badName(name, "it is too long")
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > MaxPart {
			return badName(name, "a part of it is too long")
		}
		if isTemporary(part) {
			return badName(name, "such names are kept for unfinished files")
		}
	}
	return nil
}

func badName(name, reason string) error {
	return value.Errorf(BadName, "%s cannot name a file: %s", value.Quote(name), reason)
}

// matches applies one part of a glob, which CheckGlob has passed, to one part of a name.
func matches(pattern, name string) bool {
	if isTemporary(name) || strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".") {
		return false
	}
	ok, _ := path.Match(pattern, name)
	return ok
}
