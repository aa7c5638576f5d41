package step

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/work"
)

// BadKey is the code of the error for a query whose key does not tell its rows apart.
const BadKey = "bad_key"

// Rows is the rows of a query, as a loop's items.
type Rows struct {
	Bound `weir:",inline"`
	Query string      `weir:"query,required" help:"The SQL, with named binds such as :account."`
	Key   value.Value `weir:"key" help:"The column, or list of columns, that tells rows apart, spelt as the rows have it. Rows come in its order. Without one, the loop commits only at its end."`
	Split string      `weir:"split" default:"count" oneof:"count,range" help:"How a job's threads share the rows: in equal numbers, or in equal ranges of a key that is one whole number."`

	key []string
}

// Check implements block.Checker.
func (r *Rows) Check(p block.Problems) {
	r.parse(p, "query", r.Query)
	columns, isList := r.Key.(value.List)
	if !isList && r.Key != nil {
		columns = value.List{r.Key}
	}
	for _, column := range columns {
		name, _ := column.(value.Text)
		r.key = append(r.key, string(name))
	}
	if slices.Contains(r.key, "") || isList && len(r.key) == 0 {
		p.Errorf("key", "Invalid key", "A key is the name of a column, or a list of such names.")
	}
	if r.Split == "range" && len(r.key) != 1 {
		p.Errorf("split", "Invalid split", `split = "range" needs a key of one column.`)
	}
	if r.statement != nil && changesData(r.statement) {
		p.Errorf("query", "Query changes data", "The query of rows may run more than once, so it must only read. Put the change in an sql step.")
	}
}

// rowSource reads each thread's range of keys in order, so that the last key
// committed says where to go on, even if the rows before it have gone.
type rowSource struct {
	*Rows
	ctx      context.Context // it lives as long as one loop
	database *connection.SQL
	binds    *value.Object
}

// heldRows are rows that are already in memory.
type heldRows struct {
	listSource
	rows *Rows
}

func (h heldRows) Place(item job.Item) string { return h.rows.place(item) }

func (r *Rows) open(f *executor.Frame, checkpoints bool) (job.Source, error) {
	if mocked, stoodIn, err := f.StandIn(&SQL{Bound: r.Bound, Query: r.Query}); stoodIn {
		rows, err := listOf(mocked, err)
		return heldRows{listSource{rows}, r}, err
	}
	database, call, err := r.bind(f)
	if err != nil {
		return nil, err
	}
	source := rowSource{r, f.Context(), database, call.Binds}
	if err := f.Await(); err != nil || f.Work().Database() != work.Database(database) || checkpoints && r.Key != nil {
		return source, err
	}
	// Only the open transaction sees its own changes, and it cannot stream while it makes more.
	if call.Execution, err = source.selection(nil, nil); err != nil {
		return nil, err
	}
	rows, err := f.Work().Query(f.Context(), database, call)
	return heldRows{listSource{rows}, r}, err
}

// columns gives the key's columns as SQL. They are qualified, or SQLite would read a wrong name as text.
func (s rowSource) columns() []string {
	quoted := make([]string, len(s.key))
	for i, name := range s.key {
		quoted[i] = "q." + s.database.DB().Dialect().Quote(name)
	}
	return quoted
}

func (s rowSource) from() string { return s.database.DB().Dialect().Subquery(s.statement, "q") }

func (s rowSource) execution(binds *value.Object, format string, args ...any) (sqldb.Execution, error) {
	statement, err := sqldb.Parse(fmt.Sprintf(format, args...))
	return sqldb.Execution{Statement: statement, Binds: binds}, err
}

// ask runs a query about the rows, and gives the values of each row of its answer.
func (s rowSource) ask(format string, args ...any) (answer []value.List, err error) {
	e, err := s.execution(s.binds, format, args...)
	if err != nil {
		return nil, err
	}
	rows, err := work.Rows(s.ctx, s.database.DB(), e)
	for _, row := range rows {
		answer = append(answer, row.(*value.Object).Values)
	}
	return answer, err
}

// Deal gives shares of two keys: rows come after the first, up to the second. Null is no bound.
func (s rowSource) Deal(threads int) (shares value.List, total int, err error) {
	// With fewer, the readers could hold every session while they wait for one to write with.
	if most := s.database.MaxConnections; threads > 1 && 2*threads > most {
		return nil, 0, value.Errorf(value.BadArgument, "%d threads need %d sessions, and the connection %s has max_connections = %d", threads, 2*threads, s.database.Address(), most)
	}
	columns := s.columns()
	asked := fmt.Sprintf("count(*) AS total, count(CASE WHEN %s IS NULL THEN 1 END) AS keyless", strings.Join(columns, " IS NULL OR "))
	if s.Split == "range" {
		asked += fmt.Sprintf(", min(%[1]s) AS low, max(%[1]s) AS high", columns[0])
	}
	answer, err := s.ask("SELECT %s FROM %s", asked, s.from())
	if err != nil {
		return nil, 0, err
	}
	counts := answer[0]
	if total = whole(counts[0]); whole(counts[1]) > 0 {
		return nil, 0, value.Errorf(BadKey, "the key %s is null in %d of the query's rows", strings.Join(s.key, ", "), whole(counts[1]))
	}
	var bounds []value.List
	switch threads = min(threads, total); {
	case threads <= 1:
	case s.Split == "range":
		bounds, err = evenRanges(counts[2], counts[3], threads)
	default:
		bounds, err = s.evenCounts(total, threads)
	}
	var after value.Value
	for _, bound := range bounds {
		shares, after = append(shares, value.List{after, bound}), bound
	}
	return append(shares, value.List{after, nil}), total, err
}

func evenRanges(low, high value.Value, threads int) (bounds []value.List, _ error) {
	first, lowErr := value.AsInt(low)
	last, highErr := value.AsInt(high)
	if _, isNumber := low.(value.Number); !isNumber || lowErr != nil || highErr != nil {
		return nil, value.Errorf(BadKey, `split = "range" needs a key that is a whole number, but it runs from %s to %s`, value.Show(low), value.Show(high))
	}
	width := max(1, last/threads-first/threads)
	for i := 1; i < threads; i++ {
		bounds = append(bounds, value.List{value.Int(first + i*width - 1)})
	}
	return bounds, nil
}

func (s rowSource) evenCounts(total, threads int) ([]value.List, error) {
	columns := s.columns()
	inner, outer, ends := make([]string, len(columns)), make([]string, len(columns)), make([]string, threads-1)
	for i, column := range columns {
		outer[i] = fmt.Sprint("k", i)
		inner[i] = column + " AS " + outer[i]
	}
	for i := range ends {
		ends[i] = fmt.Sprint((i + 1) * total / threads)
	}
	return s.ask("SELECT %s FROM (SELECT %s, row_number() OVER (ORDER BY %s) AS n FROM %s) numbered WHERE n IN (%s) ORDER BY n",
		strings.Join(outer, ", "), strings.Join(inner, ", "), strings.Join(columns, ", "), s.from(), strings.Join(ends, ", "))
}

// selection is the query for the rows after one key, up to another.
func (s rowSource) selection(after, upTo value.Value) (sqldb.Execution, error) {
	if s.Key == nil {
		return sqldb.Execution{Statement: s.statement, Binds: s.binds}, nil
	}
	columns, binds, where := s.columns(), s.binds, "1 = 1"
	// Oracle cannot compare rows, so a key of several columns is spelt out.
	bound := func(name string, key value.Value, before, last string) {
		parts, given := key.(value.List)
		if !given {
			return
		}
		var condition string
		for i, part := range slices.Backward(parts) {
			bind := fmt.Sprint("weir_", name, i)
			binds = binds.With(bind, part)
			if condition == "" {
				condition = fmt.Sprintf("%s %s :%s", columns[i], last, bind)
			} else {
				condition = fmt.Sprintf("%[1]s %[2]s= :%[3]s AND (%[1]s %[2]s :%[3]s OR %[4]s)", columns[i], before, bind, condition)
			}
		}
		where += " AND " + condition
	}
	bound("after", after, ">", ">")
	bound("to", upTo, "<", "<=")
	return s.execution(binds, "SELECT * FROM %s WHERE %s ORDER BY %s", s.from(), where, strings.Join(columns, ", "))
}

func (s rowSource) Read(share, after value.Value) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		var upTo value.Value
		if bounds, dealt := share.(value.List); dealt {
			if upTo = bounds[1]; after == nil {
				after = bounds[0]
			}
		}
		e, err := s.selection(after, upTo)
		if err != nil {
			yield(job.Item{}, err)
			return
		}
		// A row waits for the next, so that no checkpoint falls between two of one key.
		var held job.Item
		for row, err := range s.database.DB().Query(s.ctx, e.Statement, e.Binds) {
			if err == nil {
				err = s.checkKey(held, row)
			}
			if err != nil {
				yield(job.Item{}, err)
				return
			}
			if held.Value != nil && !yield(held, nil) {
				return
			}
			held = job.Item{Value: row, Number: held.Number + 1}
		}
		if held.Value != nil {
			yield(held, nil)
		}
	}
}

func (s rowSource) checkKey(previous job.Item, row *value.Object) error {
	before, same := previous.Value.(*value.Object)
	for _, column := range s.key {
		part := row.Get(column)
		if part == nil {
			return value.Errorf(BadKey, "a row has no value for the key %s. Its columns are %s", column, strings.Join(row.Names(), ", "))
		}
		if same {
			same, _ = value.Equal(before.Get(column), part)
		}
	}
	if same && s.Key != nil {
		return value.Errorf(BadKey, "two rows have %s. Add a column to the key, so that it tells them apart", s.place(previous))
	}
	return nil
}

func (s rowSource) Position(item job.Item) value.Value {
	key := make(value.List, len(s.key))
	for i, column := range s.key {
		key[i] = item.Value.(*value.Object).Get(column)
	}
	return key
}

func (s rowSource) Place(item job.Item) string { return s.place(item) }

func (r *Rows) place(item job.Item) string {
	row, ok := item.Value.(*value.Object)
	if !ok || r.Key == nil {
		return fmt.Sprint("row ", item.Number)
	}
	parts := make([]string, len(r.key))
	for i, column := range r.key {
		text, _ := value.AsText(row.Get(column))
		parts[i] = column + "=" + text
	}
	return strings.Join(parts, " ")
}
