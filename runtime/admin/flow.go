package admin

import (
	"fmt"
	"strconv"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/trigger"
)

// CheckPausable refuses flows on which a pause would have no effect.
func CheckPausable(flows ...*dsl.Flow) error {
	for _, flow := range flows {
		if trigger.Of(flow) == nil && trigger.ScheduleOf(flow) == nil && trigger.WatchOf(flow) == nil {
			return fmt.Errorf("the flow %s has no queue, schedule or watch, so it cannot be paused", flow.Name)
		}
	}
	return nil
}

// ParseCommitted reads an operator's word on which threads of a run committed, for job.Request.
func ParseCommitted(texts []string) (threads []int, _ error) {
	for _, text := range texts {
		thread, err := strconv.Atoi(text)
		if text == "none" {
			thread = -1
		} else if err != nil {
			return nil, fmt.Errorf("takes the numbers of threads, or none, not %q", text)
		}
		threads = append(threads, thread)
	}
	return threads, nil
}
