//go:build servers

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirflow/weir/runtime/testserver"
)

func TestGitHubWorkflowPassesActionlint(t *testing.T) {
	if output, err := exec.CommandContext(t.Context(), "actionlint", "ci/github.yml").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

var weirCommand = regexp.MustCompile(`(?m)^ *(?:- )?(?:run: )?(weir .*)$`)

// The pull request changes a row of a DVM that the site's test does not read.
const pullRequest = `
weir init ccb-mdm .
git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm 'Add the site'
git update-ref refs/remotes/origin/main HEAD
sed -i.old '$d' dvms/ccb-mdm/OUMDM_OUCCB_TOU.csv && rm dvms/ccb-mdm/*.old
`

func TestThePipelinesCommandsRun(t *testing.T) {
	for _, name := range []string{"github.yml", "gitlab.yml"} {
		t.Run(name, func(t *testing.T) {
			pipeline, err := os.ReadFile(filepath.Join("ci", name))
			if err != nil {
				t.Fatal(err)
			}
			script := pullRequest
			for _, match := range weirCommand.FindAllStringSubmatch(string(pipeline), -1) {
				script += match[1] + "\n"
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script+"cat report.xml")
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "PATH="+filepath.Dir(testserver.Weir(t))+":"+os.Getenv("PATH"),
				"GITHUB_BASE_REF=main", "GITHUB_STEP_SUMMARY=summary.md", "CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD")
			output, err := cmd.CombinedOutput()
			for _, want := range []string{" 0 failed.", "Changes: 1 changed", "Replay: 0 of ", "<testcase "} {
				if err != nil || !strings.Contains(string(output), want) {
					t.Fatalf("%v, and want %q in:\n%s", err, want, output)
				}
			}
		})
	}
}
