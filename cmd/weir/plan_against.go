package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
)

// otherVersion is another version of the site.
type otherVersion struct {
	site string
	// What lies under the folder ours has its other version under theirs.
	ours, theirs string
}

// loadOther loads the site that --against names. Its files last until release is called.
func (a *app) loadOther(ctx context.Context, against string) (plan *dsl.Plan, release func(), err error) {
	ref, inGit := strings.CutPrefix(against, "git:")
	if !inGit {
		if _, err := os.Stat(against); err != nil {
			return nil, nil, fmt.Errorf("there is no folder %s. For a branch or a commit, write --against git:%[1]s", against)
		}
		plan, err = a.loadVersion(otherVersion{against, a.site, against}, against)
		return plan, func() {}, err
	}
	scratch, err := os.MkdirTemp("", "weir-plan-")
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = os.RemoveAll(scratch) } // the system clears what is left
	v, err := a.checkOut(ctx, ref, scratch)
	if entries, _ := os.ReadDir(v.site); err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return dsl.IsSource(e.Name()) }) {
		a.notef("The site does not exist at %s, so all of it is new.", against)
		return &dsl.Plan{}, release, nil
	}
	if err == nil {
		plan, err = a.loadVersion(v, against)
	}
	if err != nil {
		release()
	}
	return plan, release, err
}

func (a *app) loadVersion(v otherVersion, name string) (*dsl.Plan, error) {
	other := *a
	other.site, other.varFiles = v.site, collect(a.varFiles, v.fileFor)
	plan, diags, err := other.read(dsl.Options{Offline: true, Inputs: dsl.Inputs{Spare: true}})
	if err != nil || !diags.HasErrors() {
		return plan, err
	}
	if err := a.printer(plan.Sources).Text(a.stderr, diags); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("cannot compare with %s: the errors above are in that version of the site", name)
}

// fileFor is the other version of a file, if it has one, and else the file.
func (v otherVersion) fileFor(file string) string {
	inside, err := filepath.Rel(resolved(v.ours), resolved(file))
	if err != nil || !filepath.IsLocal(inside) {
		return file
	}
	if _, err := os.Stat(filepath.Join(v.theirs, inside)); err != nil {
		return file
	}
	return filepath.Join(v.theirs, inside)
}

// resolved is a path as git reports it, or "" if nothing is there.
func resolved(path string) string {
	absolute, _ := filepath.Abs(path)
	direct, _ := filepath.EvalSymlinks(absolute)
	return direct
}

// checkOut writes the whole repository as it is at ref, since bundles may lie beside
// the site. It has an index of its own, so the repository's is not touched.
func (a *app) checkOut(ctx context.Context, ref, scratch string) (v otherVersion, err error) {
	git := func(dir string, args ...string) string {
		if err != nil {
			return ""
		}
		var complaint bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", args...) // the ref cannot pass for an option
		cmd.Dir, cmd.Stderr, cmd.Env = dir, &complaint, append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		output, failure := cmd.Output()
		if failure != nil {
			err = fmt.Errorf("cannot read git:%s: %s", ref, cmp.Or(strings.TrimSpace(complaint.String()), failure.Error()))
		}
		return strings.TrimSuffix(string(output), "\n")
	}
	v.ours, v.theirs = git(a.site, "rev-parse", "--show-toplevel"), filepath.Join(scratch, "tree")
	v.site = filepath.Join(v.theirs, git(a.site, "rev-parse", "--show-prefix"))
	if err != nil {
		return v, err
	}
	commit := git(v.ours, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return v, fmt.Errorf("the repository has no commit %q. A shallow clone may lack it: fetch it first", ref)
	}
	git(v.ours, "read-tree", commit)
	git(v.ours, "checkout-index", "--all", "--prefix="+filepath.ToSlash(v.theirs)+"/")
	return v, err
}
