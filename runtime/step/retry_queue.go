package step

import (
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

var _ = declare[RetryQueue](block.Kind{
	Keyword: "retry_queue", Effects: block.Remembers | block.HasResult,
	Help: "Moves the messages parked in a queue's error queue back to it, in their first order, as `weir queue retry` does. It acts at once, " +
		"and with a label gives their number. In a test no queue holds anything, so that is 0.",
	Example: `retry_queue { queue = queue.requests }`,
})

// RetryQueue retries parked messages.
type RetryQueue struct {
	Queue block.Choice[*dsl.Queue] `weir:"queue,required" help:"The queue, or its error queue."`
}

// Run implements executor.Step.
func (s *RetryQueue) Run(f *executor.Frame) (*executor.Body, error) {
	queue, err := s.Queue.Pick(f.Scope())
	if err != nil {
		return nil, err
	}
	retried, err := f.RetryQueue(queue)
	return executor.NewBody(value.Int(retried), f.Body().Format), err
}
