package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/work"
)

// MarkerTable is where a job notes each commit, in the same transaction, in a database that it changes.
const MarkerTable = "weir_checkpoints"

var (
	probeMarkers  = statement("SELECT committed FROM " + MarkerTable + " WHERE 1 = 0")
	insertMarker  = statement("INSERT INTO " + MarkerTable + " (id, run_id, committed) VALUES (:id, :run_id, :committed)")
	selectMarker  = statement("SELECT committed FROM " + MarkerTable + " WHERE id = :id AND committed = 1")
	deleteMarkers = statement("DELETE FROM " + MarkerTable + " WHERE run_id = :run_id")
	markerKeys    = value.NewKeys("id", "run_id", "committed")
)

// statement parses SQL of this package's own.
func statement(text string) *sqldb.Statement {
	s, err := sqldb.Parse(text)
	if err != nil {
		panic(err)
	}
	return s
}

func (a *attempt) marker(id string, committed int) *value.Object {
	return &value.Object{Keys: markerKeys, Values: []value.Value{value.Text(id), value.Text(a.run.ID), value.Int(committed)}}
}

func keepsMarkers(database work.Database) bool { return database.(*connection.SQL).Checkpoints }

// prepareDatabase makes the table of markers, unless it exists: a site may make it for a user who cannot.
func (a *attempt) prepareDatabase(ctx context.Context, database work.Database) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if slices.Contains(a.databases, database.Address()) {
		return nil
	}
	db := database.DB()
	if keepsMarkers(database) {
		probe := sqldb.Execution{Statement: probeMarkers}
		if _, err := work.Rows(ctx, db, probe); err != nil && value.AsError(err).Code != sqldb.Failed {
			return err
		} else if err != nil {
			d := db.Dialect()
			create := d.CreateTable(MarkerTable, fmt.Sprintf("id %[1]s PRIMARY KEY, run_id %[1]s NOT NULL, committed %[2]s NOT NULL", d.TextType(32), d.IntegerType()))
			if _, err := db.Exec(ctx, statement(create), nil); err != nil {
				failure := *value.AsError(err)
				failure.Message += fmt.Sprintf(". A job notes its commits in the table %s: have it made, or set checkpoints = false on the connection", MarkerTable)
				return &failure
			}
		}
	}
	a.databases = append(a.databases, database.Address())
	return nil
}

func (a *attempt) mark(unit *work.Unit, id string) error {
	if !keepsMarkers(unit.Database()) {
		return nil
	}
	_, err := unit.Exec(a.ctx, unit.Database(), work.Statement{Execution: sqldb.Execution{Statement: insertMarker, Binds: a.marker(id, 1)}, At: diag.At(a.flow.Range)})
	return err
}

// committed finds out whether the database committed with a proposal.
func (a *attempt) committed(p *proposal) (bool, error) {
	if p.Database == "" {
		return true, nil
	}
	load := loader{plan: a.Plan}
	database, ok := load.ref("connection", p.Database).(*connection.SQL)
	switch {
	case !ok:
		return false, changed("the site no longer has the sql connection %s", p.Database)
	case !database.Checkpoints && a.answers != nil:
		return slices.Contains(a.answers, p.Thread), nil
	case !database.Checkpoints:
		return false, value.Final(value.Technicalf(sqldb.CommitUnknown,
			"thread %[1]d of run %[2]d stopped as it committed to %[3]s, which keeps no checkpoints, so weir cannot tell whether it did. "+
				"Look in the database, then resume with --committed and the threads that did, or with --committed none", p.Thread, a.run.Number, p.Database))
	}
	// This waits for a commit that is still under way, and else keeps it from ever happening.
	_, err := database.DB().Exec(a.ctx, insertMarker, a.marker(p.Marker, 0))
	if err != nil && value.AsError(err).Code != sqldb.Constraint {
		return false, err
	}
	rows, err := work.Rows(a.ctx, database.DB(), sqldb.Execution{Statement: selectMarker, Binds: a.marker(p.Marker, 1)})
	return len(rows) > 0, err
}

// dropMarkers tidies up after a run that cannot be resumed.
func (a *attempt) dropMarkers() {
	load := loader{plan: a.Plan}
	for _, address := range a.databases {
		if database, ok := load.ref("connection", address).(*connection.SQL); ok && database.Checkpoints {
			if _, err := database.DB().Exec(a.ctx, deleteMarkers, a.marker("", 0)); err != nil {
				a.log.Warn("rows that are no longer needed stay in "+MarkerTable, "error", err)
			}
		}
	}
}
