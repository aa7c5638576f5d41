package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/runtime/preview"
)

var _ = register(func(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "plan", GroupID: authoring, Args: operands(0, 0),
		Short: "Describe the site",
		RunE: func(*cobra.Command, []string) error {
			plan, err := a.load(offline)
			if err != nil {
				return err
			}
			site := preview.Describe(plan)
			if asJSON {
				return a.printJSON(struct {
					preview.Site
					Changes []string `json:"changes"`
				}{site, []string{}})
			}
			return printList(a, false, site.Flows, []any{"FLOW", "ADDRESS", "TRIGGER", "PUBLISHES TO"}, func(f preview.Flow) []any {
				return []any{f.Name, f.Address, f.Trigger + " " + f.On, strings.Join(f.Publishes, ", ")}
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
})
