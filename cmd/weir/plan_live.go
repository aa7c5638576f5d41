package main

import (
	"context"
	"errors"

	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/broker/connect"
	"github.com/weirflow/weir/runtime/preview"
	"github.com/weirflow/weir/runtime/store"
)

// survey adds the live environment to a report. The embedded broker and store
// are part of it only if embedded is set: beside a real one, they are a developer's leftovers.
func (a *app) survey(ctx context.Context, survey *preview.Survey, site *diff.Snapshot, report *preview.Report, embedded bool) error {
	brokerURL, brokerErr := a.brokerURL()
	storeURL, storeErr := a.storeURL()
	err := errors.Join(brokerErr, storeErr)
	if err != nil {
		return err
	}
	if brokerURL != "" || embedded {
		if survey.Broker, err = connect.Survey(brokerURL, a.dataDir()); err != nil {
			return err
		}
		defer survey.Broker.Close()
	}
	var deployed *store.Deployment
	if storeURL != "" || embedded {
		if survey.Store, err = store.OpenReadOnly(ctx, storeURL, a.dataDir()); err == nil {
			defer survey.Store.Close()
			deployed, err = survey.Store.LastDeployment(ctx)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	if deployed != nil {
		survey.Running, survey.Changes = deployed.Site, diff.Compare(deployed.Site, site)
		if report.Against == "" {
			report.Against, report.Changes = "the deployed site", survey.Changes
		}
	}
	if report.Live, err = survey.Run(ctx); err != nil {
		return err
	}
	if report.Live.Store = storeURL != "" || embedded; deployed != nil {
		report.Live.Deployed = deployed.Time.UTC()
	}
	return nil
}
