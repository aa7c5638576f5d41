package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/weirflow/weir/dsl/diff"
)

// A snapshot of another version does not compare, so each has a setting of its own.
var deploymentSetting = fmt.Sprint("deployment.", diff.Version)

// Deployment is a site as it was when a process started to run it.
type Deployment struct {
	Time time.Time      `json:"time"`
	Site *diff.Snapshot `json:"site"`
}

// RecordDeployment replaces the last deployment.
func (s *Store) RecordDeployment(ctx context.Context, d Deployment) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(packer).Encode(d), packer.Close()); err != nil {
		return err
	}
	return s.SetSetting(ctx, deploymentSetting, packed.Bytes())
}

// LastDeployment is nil if none is recorded.
func (s *Store) LastDeployment(ctx context.Context) (d *Deployment, err error) {
	packed, err := s.Setting(ctx, deploymentSetting)
	if packed == nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(unpacked).Decode(&d)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the record of the last deployment: %w", err)
	}
	return d, nil
}
