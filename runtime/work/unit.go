// Package work holds what one thread of a flow has under way outside weir: a
// database transaction, and the files that it is writing. Parts of that work
// nest, and each can be undone alone.
package work

import (
	"context"
	"errors"
	"os"
)

// Unit is the work of one message, or of one thread of a job. One goroutine uses
// it at a time.
type Unit struct {
	// Thread counts from 1.
	Thread int
	// Dir holds the files being written. If it is "", a temporary one is made.
	Dir string
	// Peers are the job's other threads, while they are idle. A transfer takes their files too.
	Peers []*Unit
	// Delivered are the files transferred since it was last cleared.
	Delivered []Delivered

	// BeforeBegin, if set, runs before each transaction.
	BeforeBegin func(context.Context, Database) error
	// Restartable is set while a lost transaction can be done again from a checkpoint.
	Restartable bool
	// Restart is set when that has become necessary.
	Restart bool
	// Item, if set, lets statements whose result nobody reads wait to be sent
	// together. It is the item that a late error belongs to.
	Item Blamer
	// Statements counts the statements that have joined a transaction.
	Statements int
	// Records counts those that loops have taken from files since it was last cleared.
	Records int

	tx        *transaction
	series    map[string]*Series
	parts     []part
	temporary bool
}

// Blamer adds to an error the item that caused it.
type Blamer interface{ Blame(error) error }

// part is what undoing a part of the work needs.
type part struct {
	savepoint bool
	before    []seriesMark
}

// Begin starts a part of the work, which Keep or Undo must end.
func (u *Unit) Begin(ctx context.Context) error {
	if err := u.Flush(ctx); err != nil {
		return err
	}
	u.parts = append(u.parts, part{})
	return nil
}

// Keep adds the innermost part to the work around it. After an error it is still to be undone.
func (u *Unit) Keep(ctx context.Context) error {
	if err := u.Flush(ctx); err != nil {
		return err
	}
	ended := u.pop()
	for _, mark := range ended.before {
		u.remember(mark)
	}
	if u.tx != nil {
		u.tx.release(len(u.parts), ended.savepoint)
	}
	return nil
}

// Undo takes back the innermost part. It reports false if the work around it was lost too.
func (u *Unit) Undo(ctx context.Context) bool {
	ended := u.pop()
	for _, mark := range ended.before {
		mark.restore()
	}
	switch {
	case u.tx == nil:
		return true
	case len(u.parts) < u.tx.depth: // the transaction began inside this part
		u.rollback()
		return true
	}
	return u.tx.undo(ctx, len(u.parts), ended.savepoint)
}

func (u *Unit) pop() part {
	last := u.parts[len(u.parts)-1]
	u.parts = u.parts[:len(u.parts)-1]
	return last
}

// Reset rolls back the transaction and forgets the files, which stay on disk.
func (u *Unit) Reset() {
	u.rollback()
	for _, series := range u.series {
		series.close()
	}
	u.series, u.parts, u.Peers, u.Item, u.Restartable, u.Restart = nil, nil, nil, nil, false, false
}

// Close is Reset, and removes a temporary folder.
func (u *Unit) Close() error {
	u.Reset()
	if !u.temporary {
		return nil
	}
	return os.RemoveAll(u.Dir)
}

// Finish ends the work of a flow that ran by itself.
func (u *Unit) Finish(ctx context.Context, flow string) error {
	if _, err := u.Leave(flow); err != nil {
		return err
	}
	return u.Commit(ctx)
}

// Sync sends the waiting statements, and makes the files durable.
func (u *Unit) Sync(ctx context.Context) error {
	if err := u.Flush(ctx); err != nil {
		return err
	}
	var err error
	for _, series := range u.series {
		err = errors.Join(err, series.sync())
	}
	return DiskError(err)
}
