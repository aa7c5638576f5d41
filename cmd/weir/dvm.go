package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/store"
)

var _ = register(func(a *app) *cobra.Command {
	return group(operating, "dvm", "Look at DVMs, and edit them while the site runs",
		a.operateOn(offline, &cobra.Command{
			Use: "show [DVM]", Args: operands(0, 1), ValidArgsFunction: a.completeFirst(dvmNames),
			Short: "Show a DVM's rows with its overrides, or list the DVMs",
		}, showDVM),
		a.dvmSet(),
		a.onTable(&cobra.Command{
			Use: "delete DVM KEY|COLUMN=VALUE...", Short: "Hide a row, by an override", Args: operands(2, -1),
		}, deleteRow),
		a.dvmReset(),
		a.dvmMisses(),
		a.dvmExport(),
	)
})

// onTable is operate for a command whose first operand is a DVM.
func (a *app) onTable(cmd *cobra.Command, work func(context.Context, *operation, *admin.Table, []string) error) *cobra.Command {
	cmd.ValidArgsFunction = a.completeFirst(dvmNames)
	return a.operateOn(offline, cmd, func(ctx context.Context, o *operation, args []string) error {
		table, err := admin.OpenTable(ctx, o.Engine, args[0])
		if err != nil {
			return err
		}
		return work(ctx, o, table, args[1:])
	})
}

// tables opens the DVMs named, or all.
func (o *operation) tables(ctx context.Context, names []string) ([]*admin.Table, error) {
	if len(names) == 0 {
		names = collect(o.Plan.DVMs, (*dsl.DVM).Address)
	}
	return findAll(names, func(name string) (*admin.Table, error) { return admin.OpenTable(ctx, o.Engine, name) })
}

type dvmJSON struct {
	Name      string `json:"name"`
	Address   string `json:"address"`
	Rows      int    `json:"rows"`
	Overrides int    `json:"overrides"`
	Lapsed    int    `json:"lapsed"`
	File      string `json:"file"`
}

func showDVM(ctx context.Context, o *operation, names []string) error {
	tables, err := o.tables(ctx, names)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return printList(o.app, o.json, collect(tables, func(t *admin.Table) dvmJSON {
			return dvmJSON{t.Name, t.Path, len(t.Live().Table().Rows()), t.Overrides(), len(t.Live().Lapsed()), t.File.Name}
		}), []any{"DVM", "ROWS", "OVERRIDES", "LAPSED", "FILE"}, func(d dvmJSON) []any { return []any{d.Name, d.Rows, d.Overrides, d.Lapsed, d.File} })
	}
	columns := tables[0].Columns
	headings := append(collect(columns, func(column string) any { return column }), "OVERRIDE")
	return printList(o.app, o.json, tables[0].Rows(), headings, func(row admin.Row) []any {
		override := ""
		if row.Origin != admin.FromFile {
			override = fmt.Sprintf("%s (%s, %s)", row.Origin, row.Who, row.Time.UTC().Format(time.RFC3339))
		}
		return append(collect(columns, func(column string) any { return row.Cells[column] }), override)
	})
}

// cellsOf reads COLUMN=VALUE operands. The first may be just the key.
func cellsOf(table *admin.Table, texts []string) (map[string]string, error) {
	cells := map[string]string{}
	for i, text := range texts {
		column, cell, paired := strings.Cut(text, "=")
		if !paired && (i > 0 || table.Key == "") {
			return nil, fmt.Errorf("write COLUMN=VALUE, not %q", text)
		} else if !paired {
			column, cell = table.Key, text
		}
		if _, twice := cells[column]; twice {
			return nil, fmt.Errorf("the column %s is given twice", column)
		}
		cells[column] = cell
	}
	return cells, nil
}

func findRow(table *admin.Table, texts []string) (string, error) {
	cells, err := cellsOf(table, texts)
	if err != nil {
		return "", err
	}
	return table.Find(cells)
}

func (a *app) dvmSet() *cobra.Command {
	var where []string
	cmd := a.onTable(&cobra.Command{
		Use: "set DVM [KEY] COLUMN=VALUE...", Args: operands(2, -1),
		Short: "Add or change a row, by an override",
		Long:  "Add or change a row, by an override in the store that reaches every replica within a few seconds.\nThe key, with any qualifiers, says which row. Its other cells stay as they are.",
	}, func(ctx context.Context, o *operation, table *admin.Table, texts []string) error {
		cells, err := cellsOf(table, texts)
		id := ""
		if err == nil && len(where) > 0 {
			id, err = findRow(table, where)
		}
		if err != nil {
			return err
		}
		changed, err := table.Set(ctx, id, cells, operator())
		return o.edited(table, changed, err, "Set a row of %s.", "%s already has that row.")
	})
	cmd.Flags().StringArrayVar(&where, "where", nil, "change the one row that has this `COLUMN=VALUE`, as a DVM with no key needs")
	return cmd
}

func deleteRow(ctx context.Context, o *operation, table *admin.Table, texts []string) error {
	id, err := findRow(table, texts)
	if err != nil {
		return err
	}
	changed, err := table.Delete(ctx, id, operator())
	return o.edited(table, changed, err, "Deleted a row of %s.", "That row of %s is already deleted.")
}

func (o *operation) edited(table *admin.Table, changed bool, err error, did, needless string) error {
	if err != nil {
		return err
	}
	if !changed {
		did = needless
	}
	return o.done(map[string]any{"dvm": table.Name, "changed": changed}, did, table.Name)
}

func (a *app) dvmReset() *cobra.Command {
	var all, lapsed bool
	cmd := a.onTable(&cobra.Command{
		Use: "reset DVM [KEY|COLUMN=VALUE...]", Short: "Remove overrides, so that the file has the last word", Args: operands(1, -1),
	}, func(ctx context.Context, o *operation, table *admin.Table, texts []string) error {
		if (len(texts) > 0) == (all || lapsed) {
			return errors.New("name one row, or else pass --all or --lapsed")
		}
		rows := slices.DeleteFunc(table.Rows(), func(row admin.Row) bool { return row.Origin == admin.FromFile || lapsed && row.Origin != admin.Lapsed })
		ids := collect(rows, func(row admin.Row) string { return row.ID })
		if len(texts) > 0 {
			id, err := findRow(table, texts)
			if err != nil {
				return err
			}
			ids = []string{id}
		}
		removed, err := table.Reset(ctx, ids, operator())
		if err != nil {
			return err
		}
		return o.done(map[string]any{"dvm": table.Name, "removed": removed}, "Removed %s of %s.", diag.Plural(removed, "override"), table.Name)
	})
	cmd.Flags().BoolVar(&all, "all", false, "every override")
	cmd.Flags().BoolVar(&lapsed, "lapsed", false, "the overrides that the file has overtaken")
	cmd.MarkFlagsMutuallyExclusive("all", "lapsed")
	return cmd
}

type missJSON struct {
	DVM    string    `json:"dvm"`
	Column string    `json:"column"`
	Code   string    `json:"code"`
	Count  int64     `json:"count"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

func (a *app) dvmMisses() *cobra.Command {
	var forget bool
	cmd := a.operateOn(offline, &cobra.Command{
		Use: "misses [DVM...]", Short: "List the codes that look-ups did not find, the most frequent first", ValidArgsFunction: a.completeFirst(dvmNames),
	}, func(ctx context.Context, o *operation, names []string) error {
		tables, err := o.tables(ctx, names)
		if err != nil {
			return err
		}
		var misses []missJSON
		for _, table := range tables {
			found, err := o.Store.Misses(ctx, table.Path, store.MaxMissedCodes)
			if err == nil && forget {
				err = table.ForgetMisses(ctx, operator())
			}
			if err != nil {
				return err
			}
			for _, m := range found {
				misses = append(misses, missJSON{table.Name, m.Column, m.Code, m.Count, m.First.UTC(), m.Last.UTC()})
			}
		}
		if len(misses) == 0 {
			o.notef("No look-up has missed.")
		}
		slices.SortStableFunc(misses, func(a, b missJSON) int { return cmp.Compare(b.Count, a.Count) })
		return printList(o.app, o.json, misses, []any{"DVM", "COLUMN", "CODE", "MISSES", "FIRST", "LAST"}, func(m missJSON) []any {
			return []any{m.DVM, m.Column, m.Code, m.Count, m.First, m.Last}
		})
	})
	cmd.Flags().BoolVar(&forget, "clear", false, "forget them once they are listed")
	return cmd
}

func (a *app) dvmExport() *cobra.Command {
	var toStdout bool
	cmd := a.operateOn(offline, &cobra.Command{
		Use: "export [DVM...]", ValidArgsFunction: a.completeFirst(dvmNames),
		Short: "Fold overrides into the DVMs' files",
		Long: "Fold overrides into the DVMs' files, to be committed; by default, for every DVM that has any.\n" +
			"The overrides lapse wherever the new file is deployed. weir run removes them a day later, and weir dvm reset --lapsed at once.",
	}, func(ctx context.Context, o *operation, names []string) error {
		tables, err := o.tables(ctx, names)
		switch {
		case err != nil:
			return err
		case !toStdout:
			return o.fold(tables)
		case len(names) != 1:
			return errors.New("--stdout needs the name of one DVM")
		}
		data, err := tables[0].Export()
		if err != nil {
			return err
		}
		return o.printExactly(data)
	})
	cmd.Flags().BoolVar(&toStdout, "stdout", false, "print one DVM's new file instead of writing it")
	cmd.MarkFlagsMutuallyExclusive("stdout", "json")
	return cmd
}

func (o *operation) fold(tables []*admin.Table) error {
	tables = slices.DeleteFunc(tables, func(t *admin.Table) bool { return t.Overrides() == 0 })
	if len(tables) == 0 {
		o.notef("There are no overrides to fold in.")
	}
	for _, table := range tables {
		// Each would write its own view of the file over the other's, and change the other's rows.
		if i := slices.IndexFunc(o.Plan.DVMs, func(d *dsl.DVM) bool { return d != table.DVM && d.File.Path == table.File.Path }); i >= 0 {
			return fmt.Errorf("the DVMs %s and %s share the file %s. Use --stdout, and merge by hand", table.Path, o.Plan.DVMs[i].Path, table.File.Name)
		}
	}
	for _, table := range tables {
		if err := table.Fold(); err != nil {
			return err
		}
		result := map[string]any{"dvm": table.Name, "file": table.File.Name, "overrides": table.Overrides()}
		if err := o.done(result, "Folded %s into %s.", diag.Plural(table.Overrides(), "override"), table.File.Name); err != nil {
			return err
		}
	}
	return nil
}
