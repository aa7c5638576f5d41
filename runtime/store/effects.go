package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/internal/wire"
)

// Effects are what one message leaves behind. They are applied after its outputs
// are confirmed, and before its input is acknowledged.
type Effects struct {
	Errors []Error
	// Resolved has the ids of errors whose retry has now succeeded.
	Resolved []string
	State    []StateWrite
	DVM      []DVMEdit
}

// IsZero reports whether there is nothing to apply.
func (f *Effects) IsZero() bool { return len(f.Errors)+len(f.Resolved)+len(f.State)+len(f.DVM) == 0 }

// Apply makes effects durable, in order, in one transaction. Applying them again
// is harmless: it adds no error or edit, and reopens nothing.
func (s *Store) Apply(ctx context.Context, effects ...Effects) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.Apply(ctx, effects...) })
}

// Apply is Store.Apply as part of a larger transaction.
func (tx *Tx) Apply(ctx context.Context, effects ...Effects) error {
	var all Effects
	for _, f := range effects {
		all.Errors = append(all.Errors, f.Errors...)
		all.Resolved = append(all.Resolved, f.Resolved...)
		all.State = append(all.State, f.State...)
		all.DVM = append(all.DVM, f.DVM...)
	}
	if len(all.Errors)+len(all.Resolved) > 0 {
		locked, err := tx.lockErrors(ctx)
		if err != nil {
			return err
		}
		if err := locked.record(ctx, all.Errors); err != nil {
			return err
		}
		if _, err := locked.setStatus(ctx, all.Resolved, Resolved, ""); err != nil {
			return err
		}
	}
	if err := tx.writeState(ctx, all.State); err != nil {
		return err
	}
	_, err := tx.editDVMs(ctx, all.DVM)
	return err
}

// effectsFormat is the first byte of marshalled effects. A journal may outlive an
// upgrade, so a new format needs a new number, and the old one must stay readable.
const effectsFormat = 1

// Marshal gives bytes for UnmarshalEffects: the format's number, then each list as
// a count and its items. Numbers are varints, and text follows its length.
func (f *Effects) Marshal() []byte {
	e := append(make(encoder, 0, 256), effectsFormat)
	e.count(len(f.Errors))
	for i := range f.Errors {
		e.error(&f.Errors[i])
	}
	e.count(len(f.Resolved))
	e.text(f.Resolved...)
	e.count(len(f.State))
	for _, w := range f.State {
		e.text(w.State, w.Key)
		e.bytes(w.Value)
		e.time(w.Expires)
	}
	e.count(len(f.DVM))
	for i := range f.DVM {
		e.dvmEdit(&f.DVM[i])
	}
	return e
}

// UnmarshalEffects reads what Marshal wrote. The result shares data's memory.
func UnmarshalEffects(data []byte) (f Effects, err error) {
	if len(data) == 0 || data[0] != effectsFormat {
		return Effects{}, errors.New("reading effects: they are not in a format that this version of weir knows")
	}
	d := decoderOf(data[1:])
	d.each(func() { f.Errors = append(f.Errors, d.error()) })
	d.each(func() { f.Resolved = append(f.Resolved, d.Text()) })
	d.each(func() {
		f.State = append(f.State, StateWrite{State: d.Text(), Key: d.Text(), Value: d.bytes(), Expires: d.time()})
	})
	d.each(func() { f.DVM = append(f.DVM, d.dvmEdit()) })
	if d.Err != nil || d.More() {
		return Effects{}, fmt.Errorf("reading effects: %w", wire.ErrDamaged)
	}
	return f, nil
}

func (e *encoder) error(x *Error) {
	e.text(x.ID, x.Flow, x.FlowName, x.Queue, x.ErrorQueue, x.BusinessID, x.Code, x.Text, x.At, x.OrderKey, x.RetryOf, x.Before)
	e.text(string(x.Class), string(x.Status))
	e.time(x.Time)
	e.texts(x.Details)
	e.properties(&x.Message)
	e.bytes(x.Message.Body)
}

func (d *decoder) error() (x Error) {
	d.text(&x.ID, &x.Flow, &x.FlowName, &x.Queue, &x.ErrorQueue, &x.BusinessID, &x.Code, &x.Text, &x.At, &x.OrderKey, &x.RetryOf, &x.Before)
	x.Class, x.Status = value.Class(d.Text()), Status(d.Text())
	x.Time = d.time()
	x.Details = d.texts()
	d.properties(&x.Message)
	x.Message.Body = d.bytes()
	return x
}
