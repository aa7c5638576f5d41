package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/work"
)

// holdings is what a checkpoint knows of the work outside the store.
type holdings struct {
	// Files are by thread.
	Files map[int][]work.Series
	// Databases are the addresses of those that the run has changed.
	Databases []string
}

func (a *attempt) holdings(units ...*work.Unit) holdings {
	a.mu.Lock()
	defer a.mu.Unlock()
	h := holdings{Files: map[int][]work.Series{}, Databases: slices.Clone(a.databases)}
	for _, unit := range units {
		h.Files[unit.Thread] = unit.Saved()
	}
	return h
}

// proposal is a checkpoint with everything that must happen with it. Where some of
// that is outside the store, the proposal is stored first, so that whoever finds
// it after a crash can finish it or withdraw it. The database's commit decides which.
type proposal struct {
	Thread        int
	Progress      []byte
	Done, Dropped int
	Layer         string
	Effects       []byte
	Outputs       []byte
	Files         []store.RunFile
	Rename        *Rename
	// Database, if set, is the address of the one that commits with it, under Marker.
	Database, Marker string
}

// commit makes a frame's work durable, together with its progress.
func (a *attempt) commit(f *executor.Frame, p *proposal) error {
	unit, staged := f.Work(), f.Staged()
	if err := unit.Sync(a.ctx); err != nil {
		return err
	}
	if err := a.recordFailures(); err != nil {
		return err
	}
	effects := store.Effects{State: staged.TakeState(), DVM: staged.DVM}
	for _, handled := range staged.Handled {
		effects.Errors = append(effects.Errors, a.errorOf(store.NewID(), handled, store.Handled))
	}
	p.Layer, p.Effects, p.Outputs = staged.Layer, effects.Marshal(), store.MarshalOutgoing(staged.Outputs)
	for _, file := range unit.Delivered {
		p.Files = append(p.Files, store.RunFile(file))
	}
	database := unit.Database()
	if database != nil {
		p.Database, p.Marker = database.Address(), store.NewID()
	}
	outside := database != nil || p.Rename != nil || len(staged.Outputs) > 0
	staged.Layer, staged.DVM, staged.Handled, staged.Outputs, unit.Delivered = "", nil, nil, nil, nil
	if outside {
		if err := a.Store.Propose(a.ctx, a.run, p.Thread, encode(p)); err != nil {
			return lostStore(err)
		}
	}
	if database != nil {
		if err := a.commitDatabase(unit, p); err != nil {
			return err
		}
	}
	return a.finish(p)
}

func (a *attempt) commitDatabase(unit *work.Unit, p *proposal) error {
	err := a.mark(unit, p.Marker)
	if err == nil {
		err = unit.Commit(a.ctx)
	}
	if err != nil && value.AsError(err).Code != sqldb.CommitUnknown {
		// If this fails too, the marker or an operator tells that nothing was committed.
		_ = a.Store.Propose(a.lasting(), a.run, p.Thread, nil)
	}
	return err
}

// finish does what is left of a proposal that can no longer be withdrawn. It may be repeated.
func (a *attempt) finish(p *proposal) error {
	effects, effectsErr := store.UnmarshalEffects(p.Effects)
	outputs, outputsErr := store.UnmarshalOutgoing(p.Outputs)
	if err := errors.Join(effectsErr, outputsErr); err != nil {
		return lostStore(err)
	}
	if err := a.publish(outputs); err != nil {
		return err
	}
	if err := p.Rename.do(a.ctx, a.Plan); err != nil {
		return err
	}
	ctx, id := a.lasting(), a.run.ID
	return a.write(func(tx *store.Tx) error {
		err := tx.CountRun(ctx, a.run, p.Done, p.Dropped, p.Thread)
		if err == nil && p.Layer != "" {
			err = tx.MergeLayer(ctx, p.Layer, id)
		}
		if err != nil {
			return err
		}
		return errors.Join(
			tx.Stage(ctx, id, effects.State),
			tx.Apply(ctx, store.Effects{DVM: effects.DVM}),
			tx.AddRunFailures(ctx, id, effects.Errors),
			tx.AddRunFiles(ctx, id, p.Files),
			tx.SaveCheckpoint(ctx, id, p.Thread, p.Progress))
	})
}

func (a *attempt) publish(outputs []broker.Outgoing) error {
	if len(outputs) == 0 {
		return nil
	}
	err := a.Publish(a.ctx, outputs...)
	if _, refused := errors.AsType[*broker.Refusal](err); refused {
		return value.Technicalf("unroutable", "%v", err)
	} else if err != nil {
		return fmt.Errorf("%w: the broker: %w", executor.ErrInterrupted, err)
	}
	return nil
}

// settle finishes or withdraws the proposals that a crash left, and returns the checkpoints.
func (a *attempt) settle() ([]store.Checkpoint, error) {
	checkpoints, err := a.Store.Checkpoints(a.ctx, a.run.ID)
	if err != nil {
		return nil, lostStore(err)
	}
	if !slices.ContainsFunc(checkpoints, func(c store.Checkpoint) bool { return c.Proposed != nil }) {
		return checkpoints, nil
	}
	for _, checkpoint := range checkpoints {
		if checkpoint.Proposed == nil {
			continue
		}
		var p proposal
		if err := json.Unmarshal(checkpoint.Proposed, &p); err != nil {
			return nil, lostStore(err)
		}
		committed, err := a.committed(&p)
		switch {
		case err != nil:
		case committed:
			if p.Rename, err = p.Rename.ifUndone(a.ctx, a.Plan); err == nil {
				err = a.finish(&p)
			}
		default:
			err = lostStore(a.Store.Propose(a.ctx, a.run, p.Thread, nil))
		}
		if err != nil {
			return nil, err
		}
	}
	return a.settle()
}

// load reads the checkpoints: the position in the flow, each thread's progress, and what they hold.
func (a *attempt) load() (map[int]threadProgress, holdings, error) {
	checkpoints, err := a.settle()
	threads, all := map[int]threadProgress{}, holdings{Files: map[int][]work.Series{}}
	for _, checkpoint := range checkpoints {
		var held holdings
		switch {
		case checkpoint.Progress == nil:
		case checkpoint.Thread == 0:
			a.position = position{}
			err = errors.Join(err, json.Unmarshal(checkpoint.Progress, &a.position))
			held = a.position.holdings
		default:
			var progress threadProgress
			err = errors.Join(err, json.Unmarshal(checkpoint.Progress, &progress))
			threads[checkpoint.Thread], held = progress, progress.holdings
		}
		for thread, files := range held.Files {
			all.Files[thread] = files
		}
		all.Databases = append(all.Databases, held.Databases...)
	}
	a.databases = slices.Compact(slices.Sorted(slices.Values(append(a.databases, all.Databases...))))
	return threads, all, err
}

// recover takes the run back to its checkpoints.
func (a *attempt) recover() (map[int]threadProgress, error) {
	threads, held, err := a.load()
	if err != nil {
		return nil, err
	}
	for thread := range held.Files {
		a.unit(thread)
	}
	for _, unit := range a.units {
		if err := unit.Restore(held.Files[unit.Thread]); err != nil {
			return nil, err
		}
	}
	a.unit(1).Peers = a.units[1:]
	return threads, nil
}
