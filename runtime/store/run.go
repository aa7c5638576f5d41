package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirflow/weir/runtime/broker"
)

// RunStatus says what has become of a run.
type RunStatus string

// The statuses of a run.
const (
	RunRunning     RunStatus = "running"
	RunComplete    RunStatus = "complete"
	RunFailed      RunStatus = "failed"
	RunInterrupted RunStatus = "interrupted" // it was stopped or killed
	RunAbandoned   RunStatus = "abandoned"   // a later run took its place
)

// Unfinished reports whether a run could still be completed.
func (s RunStatus) Unfinished() bool { return s != RunComplete && s != RunAbandoned }

// ErrTakenOver says that another process has taken over a run.
var ErrTakenOver = errors.New("another process has taken over the run")

// Run is one run of a job, with all the attempts to finish it.
type Run struct {
	ID              string
	Flow            string // address
	Number, Attempt int
	Status          RunStatus
	StartedBy       string
	// Params and File, which is nil unless a file started it, are in the runner's own encoding.
	Params, File   []byte
	Started, Ended time.Time
	Threads        int
	// Done, Dropped and Failed count items.
	Done, Dropped, Failed int
	Error                 string
}

// RunFailure is an item that a run failed on.
type RunFailure struct {
	ID   string    `json:"id"` // of its Error
	Time time.Time `json:"time"`
	Item string    `json:"item"`
	Code string    `json:"code"`
	Text string    `json:"message"`
	At   string    `json:"at"`
}

// RunFile is a file that a run delivered.
type RunFile struct {
	Connection string `json:"connection"`
	Name       string `json:"name"`
	Records    int    `json:"records"`
	Size       int64  `json:"size"`
}

// RunFilter selects runs. Its zero fields select all.
type RunFilter struct {
	Flow   string
	Number int
	Status RunStatus
	Limit  int
}

// Runs lists runs, the newest first.
func (s *Store) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	var c conditions
	given(&c, "flow = ?", filter.Flow)
	given(&c, "number = ?", filter.Number)
	given(&c, "status = ?", string(filter.Status))
	order := " ORDER BY started DESC"
	if filter.Flow != "" {
		order = " ORDER BY number DESC"
	}
	if filter.Limit > 0 {
		order += fmt.Sprintf(" LIMIT %d", filter.Limit)
	}
	return List(ctx, s, `SELECT id, flow, number, attempt, status, started_by, params, file, started, ended, threads, done, dropped, error,
		(SELECT count(*) FROM weir_run_failures WHERE run = weir_runs.id) FROM weir_runs`+c.where()+order, c.args,
		func(r *Run) []any {
			return []any{&r.ID, &r.Flow, &r.Number, &r.Attempt, &r.Status, &r.StartedBy, &r.Params, &r.File,
				&r.Started, &r.Ended, &r.Threads, &r.Done, &r.Dropped, &r.Error, &r.Failed}
		})
}

// BeginRun records the start of an attempt. An earlier one can save nothing after it.
func (tx *Tx) BeginRun(ctx context.Context, r *Run) error {
	_, err := tx.Exec(ctx, `INSERT INTO weir_runs (id, flow, number, attempt, status, started_by, params, file, started) VALUES `+marks(9)+`
		ON CONFLICT (id) DO UPDATE SET attempt = excluded.attempt, status = excluded.status, params = excluded.params, ended = 0, error = ''`,
		r.ID, r.Flow, r.Number, r.Attempt, string(RunRunning), r.StartedBy, r.Params, r.File, r.Started)
	return err
}

// EndRun records the status, end and error of an attempt. Unless the run can be
// resumed, its checkpoints go, and what it staged takes effect or is dropped.
func (tx *Tx) EndRun(ctx context.Context, r *Run) error {
	err := tx.updateRun(ctx, r, `status = ?, ended = ?, error = ?`, string(r.Status), r.Ended, Clip(r.Error, MaxErrorText))
	if err != nil || r.Status.Unfinished() {
		return err
	}
	if r.Status == RunComplete {
		if err := tx.ApplyLayer(ctx, r.ID); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `DELETE FROM weir_run_checkpoints WHERE run = ?`, r.ID); err != nil {
		return err
	}
	return tx.DropLayers(ctx, r.ID)
}

func (tx *Tx) updateRun(ctx context.Context, r *Run, set string, args ...any) error {
	n, err := tx.Exec(ctx, `UPDATE weir_runs SET `+set+` WHERE id = ? AND attempt = ?`, append(args, r.ID, r.Attempt)...)
	if err == nil && n == 0 {
		return ErrTakenOver
	}
	return err
}

// CountRun adds to a run's counts, and notes that it has used so many threads.
func (tx *Tx) CountRun(ctx context.Context, r *Run, done, dropped, threads int) error {
	return tx.updateRun(ctx, r, `done = done + ?, dropped = dropped + ?, threads = CASE WHEN threads < ? THEN ? ELSE threads END`, done, dropped, threads, threads)
}

// Checkpoint is how far one thread of a run has come, in the runner's own encoding.
type Checkpoint struct {
	// Thread is 0 for the flow's own steps.
	Thread   int
	Progress []byte
	// Proposed is the next checkpoint, while something outside the store commits.
	Proposed []byte
}

// Checkpoints lists a run's checkpoints by thread.
func (s *Store) Checkpoints(ctx context.Context, run string) ([]Checkpoint, error) {
	return List(ctx, s, `SELECT thread, progress, proposed FROM weir_run_checkpoints WHERE run = ? ORDER BY thread`, []any{run},
		func(c *Checkpoint) []any { return []any{&c.Thread, &c.Progress, &c.Proposed} })
}

// Propose records a thread's next checkpoint. Nil withdraws it.
func (s *Store) Propose(ctx context.Context, r *Run, thread int, proposed []byte) error {
	return s.Write(ctx, func(tx *Tx) error {
		if err := tx.CountRun(ctx, r, 0, 0, 0); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO weir_run_checkpoints (run, thread, proposed) VALUES (?, ?, ?)
			ON CONFLICT (run, thread) DO UPDATE SET proposed = excluded.proposed`, r.ID, thread, proposed)
		return err
	})
}

// SaveCheckpoint records a thread's progress. That of thread 0 replaces all the others'.
func (tx *Tx) SaveCheckpoint(ctx context.Context, run string, thread int, progress []byte) error {
	if _, err := tx.Exec(ctx, `DELETE FROM weir_run_checkpoints WHERE run = ? AND (thread = ? OR ? = 0)`, run, thread, thread); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `INSERT INTO weir_run_checkpoints (run, thread, progress) VALUES (?, ?, ?)`, run, thread, progress)
	return err
}

// AddRunFailures records errors as a run's failed items, each once.
func (tx *Tx) AddRunFailures(ctx context.Context, run string, failures []Error) error {
	rows := make([][]any, len(failures))
	for i, e := range failures {
		rows[i] = []any{run, e.ID, e.Time, Clip(e.BusinessID, maxIndexed), e.Code, Clip(e.Text, MaxErrorText), e.At}
	}
	if err := tx.Insert(ctx, `INSERT INTO weir_run_failures (run, id, time, item, code, text, place) VALUES {rows} ON CONFLICT DO NOTHING`, rows); err != nil {
		return err
	}
	return tx.Apply(ctx, Effects{Errors: failures})
}

// RunFailures lists a run's first failed items.
func (s *Store) RunFailures(ctx context.Context, run string, limit int) ([]RunFailure, error) {
	return List(ctx, s, `SELECT id, time, item, code, text, place FROM weir_run_failures WHERE run = ? ORDER BY time, id LIMIT ?`, []any{run, limit},
		func(f *RunFailure) []any { return []any{&f.ID, &f.Time, &f.Item, &f.Code, &f.Text, &f.At} })
}

// AddRunFiles records files that a run delivered.
func (tx *Tx) AddRunFiles(ctx context.Context, run string, files []RunFile) error {
	for _, f := range files {
		_, err := tx.Exec(ctx, `INSERT INTO weir_run_files (run, connection, name, records, size) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (run, connection, name) DO UPDATE SET records = excluded.records, size = excluded.size`, run, f.Connection, f.Name, f.Records, f.Size)
		if err != nil {
			return err
		}
	}
	return nil
}

// RunFiles lists the files that a run delivered, by name.
func (s *Store) RunFiles(ctx context.Context, run string) ([]RunFile, error) {
	return List(ctx, s, `SELECT connection, name, records, size FROM weir_run_files WHERE run = ? ORDER BY connection, name`, []any{run},
		func(f *RunFile) []any { return []any{&f.Connection, &f.Name, &f.Records, &f.Size} })
}

// MarshalOutgoing gives bytes for UnmarshalOutgoing.
func MarshalOutgoing(messages []broker.Outgoing) []byte {
	var e encoder
	e.count(len(messages))
	for i := range messages {
		e.text(messages[i].Queue)
		e.properties(&messages[i].Message)
		e.bytes(messages[i].Body)
	}
	return e
}

// UnmarshalOutgoing reads what MarshalOutgoing wrote. The result shares data's memory.
func UnmarshalOutgoing(data []byte) (messages []broker.Outgoing, err error) {
	d := decoderOf(data)
	d.each(func() {
		m := broker.Outgoing{Queue: d.Text()}
		d.properties(&m.Message)
		m.Body = d.bytes()
		messages = append(messages, m)
	})
	return messages, d.Err
}
