//go:build servers

package examples_test

import (
	"os/exec"
	"testing"
)

func TestGitHubWorkflowPassesActionlint(t *testing.T) {
	if output, err := exec.CommandContext(t.Context(), "actionlint", "ci/github.yml").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
