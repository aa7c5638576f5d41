// Command weir checks and runs integrations that are written as HCL.
//
// Each command is a file that registers itself. Results go to app.stdout, and all
// else to app.stderr.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	_ "time/tzdata" // zones must not depend on what a machine has installed

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/host"
)

// exitCode ends weir with that code. Whoever returns one has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

const failure exitCode = 1

func main() {
	host.RaiseHeapFloor()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends weir at once
	a := &app{stdin: os.Stdin, stdout: newStandardOutput(ctx), stderr: os.Stderr}
	err := a.root().ExecuteContext(ctx)
	if a.log != nil {
		a.log.Flush()
	}
	code, said := errors.AsType[exitCode](err)
	if err != nil && !said {
		text := err.Error()
		if ctx.Err() != nil { // the rest may say what was left half done
			text = strings.ReplaceAll(text, context.Canceled.Error(), "interrupted")
		}
		fmt.Fprintf(a.stderr, "%s: %s\n", colour(a.stderr).Paint(diag.Red, "Error"), diag.Printable(text))
		code = failure
	}
	os.Exit(int(code))
}
