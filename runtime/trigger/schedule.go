package trigger

import (
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/job/cron"
)

var _ = declare[Schedule](block.Kind{
	Keyword: "schedule",
	Help: "Starts the flow as a job at set times, on one replica. Runs never overlap. " +
		"A time of day that daylight saving repeats fires once, and one that it skips fires as the clock jumps.",
	Example: `schedule {
  cron = "30 1 * * *"
  zone = "America/New_York"
}`,
})

// Schedule starts a job by the clock.
type Schedule struct {
	Cron    string `weir:"cron,required" help:"Minute, hour, day, month and weekday; six fields with seconds first; or a name such as @daily."`
	Zone    string `weir:"zone" default:"UTC" help:"The time zone, such as America/New_York."`
	CatchUp bool   `weir:"catch_up" default:"true" help:"Whether one run makes up for all the times that passed while weir was down or the job was still running. If false, they are skipped."`

	times *cron.Schedule
}

// Check implements block.Checker.
func (s *Schedule) Check(p block.Problems) {
	attribute := "cron"
	if _, err := cron.Parse("@daily", s.Zone); err != nil {
		attribute = "zone"
	}
	var err error
	if s.times, err = cron.Parse(s.Cron, s.Zone); err != nil {
		p.Errorf(attribute, "Invalid schedule", "%s", diag.Sentence(err.Error()))
	}
}

// CheckSite implements dsl.SiteChecker.
func (*Schedule) CheckSite(_ *dsl.Plan, flow *dsl.Flow, diags *diag.List) { needDefaults(flow, diags) }

// Next is the first time after the given one at which it fires.
func (s *Schedule) Next(after time.Time) time.Time { return s.times.Next(after) }

// ScheduleOf returns a flow's schedule, or nil.
func ScheduleOf(flow *dsl.Flow) *Schedule { return implOf[Schedule](flow) }

func implOf[T any](flow *dsl.Flow) *T {
	if flow.Trigger == nil {
		return nil
	}
	impl, _ := flow.Trigger.Impl.(*T)
	return impl
}

func needDefaults(flow *dsl.Flow, diags *diag.List) {
	for _, param := range flow.Params {
		if !param.Optional && !param.Keep {
			diags.Errorf(param.Range, "Param needs a default", "A %s trigger gives no params, so %s needs a default, or keep = true.", flow.Trigger.Kind.Keyword, param.Label)
		}
	}
}
