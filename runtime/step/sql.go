package step

import (
	"regexp"
	"slices"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/work"
)

var _ = declare[SQL](block.Kind{
	Keyword: "sql", Effects: block.HasResult | block.Reaches | block.Holds,
	Help: "Runs SQL, whose text is fixed at load: values reach it only as named binds. The statements of one message, or of one item of a job, " +
		"commit or roll back together, on one database. A query gives the list of its rows, and a statement `changed`, the number of rows.",
	Example: `sql {
  connection = connection.billing
  statement  = "update account set status = :status where id = :id"
  params     = { id = body.order.account, status = "open" }
}`,
})

// SQL runs a query or a statement.
type SQL struct {
	Bound     `weir:",inline"`
	Query     string `weir:"query" help:"SQL that gives rows. It sees what earlier statements have changed."`
	Statement string `weir:"statement" help:"SQL that changes something, the call of a procedure included."`

	changes bool
}

// Bound is SQL with its database and the values of its binds.
type Bound struct {
	Connection block.Choice[*connection.SQL] `weir:"connection,required" help:"An sql connection."`
	Params     *eval.Expr                    `weir:"params" help:"An object with a value for each bind. Its other fields are ignored."`

	statement *sqldb.Statement
	at        string
}

func (b *Bound) parse(p block.Problems, attribute, text string) {
	var err error
	if b.statement, err = sqldb.Parse(text); err != nil {
		p.Errorf(attribute, "Invalid SQL", "%s", diag.Sentence(err.Error()))
		return
	}
	b.at = diag.At(p.Range(attribute))
	given, known := namesOf(b.Params)
	for _, bind := range b.statement.Binds() {
		if known && !slices.Contains(given, bind) {
			p.Errorf(attribute, "Bind has no value", "The SQL has the bind :%s, and params has no %[1]s.%s", bind, diag.Suggest(bind, given))
		}
	}
}

func (b *Bound) bind(f *executor.Frame) (database *connection.SQL, s work.Statement, err error) {
	s.Statement, s.At = b.statement, b.at
	if database, err = b.Connection.Pick(f.Scope()); err == nil {
		s.Binds, err = b.Params.Object(f.Scope())
	}
	return database, s, err
}

var (
	notSQL   = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|:\w+`)
	changing = regexp.MustCompile(`(?i)\b(insert|update|delete|merge|replace\s+into|call)\b`)
)

// changesData reports whether a query writes or locks, and so belongs in the transaction.
func changesData(s *sqldb.Statement) bool {
	return changing.MatchString(notSQL.ReplaceAllString(s.Text(), " "))
}

// Check implements block.Checker.
func (s *SQL) Check(p block.Problems) {
	switch {
	case p.Has("query") == p.Has("statement"):
		p.Errorf("", "Query or statement", "An sql step needs either query, for SQL that gives rows, or statement, for SQL that changes something.")
	case p.Has("query"):
		s.parse(p, "query", s.Query)
		s.changes = s.statement != nil && changesData(s.statement)
	default:
		s.parse(p, "statement", s.Statement)
	}
}

// Run implements executor.Step.
func (s *SQL) Run(f *executor.Frame) (*executor.Body, error) {
	database, call, err := s.bind(f)
	if err != nil {
		return nil, err
	}
	ctx, unit := f.Context(), f.Work()
	var rows value.List
	switch {
	case s.Statement != "" && !f.Labelled():
		return nil, unit.Later(ctx, database, call)
	case s.Statement != "":
		changed, err := unit.Exec(ctx, database, call)
		return changedRows(changed), err
	case s.changes || unit.Database() == work.Database(database):
		rows, err = unit.Query(ctx, database, call)
	default:
		rows, err = work.Rows(ctx, database.DB(), call.Execution)
	}
	return executor.NewBody(rows, json.Format{}), err
}

func changedRows(n int64) *executor.Body {
	return executor.NewBody(value.ObjectOf(value.Field{Name: "changed", Value: value.Int(n)}), json.Format{})
}

// Request implements executor.Caller.
func (s *SQL) Request(f *executor.Frame) (executor.Request, error) {
	database, call, err := s.bind(f)
	if err != nil {
		return executor.Request{}, err
	}
	var binds value.Builder
	for _, name := range call.Statement.Binds() {
		v, given := call.Binds.Lookup(name)
		if !given {
			return executor.Request{}, value.Errorf(value.MissingValue, "the bind :%s has no value", name)
		}
		if v, err = value.Scalar(v); err != nil {
			return executor.Request{}, err
		}
		binds.Set(name, v)
	}
	params := binds.Object()
	return executor.Request{Connection: database, Body: executor.NewBody(params, json.Format{}), Fields: value.ObjectOf(
		value.Field{Name: "query", Value: value.TextOrNull(s.Query)},
		value.Field{Name: "statement", Value: value.TextOrNull(s.Statement)},
		value.Field{Name: "params", Value: params},
	)}, nil
}

// Reply implements executor.Caller. By default a statement changes one row, and a query finds none.
func (s *SQL) Reply(_ *executor.Frame, reply executor.Reply) (*executor.Body, error) {
	if s.Statement == "" {
		rows, err := listOf(mockedValue(reply), nil)
		return executor.NewBody(append(value.List{}, rows...), json.Format{}), err
	}
	if reply.Raw == nil && reply.Value == nil {
		return changedRows(1), nil
	}
	return mockedValue(reply), nil
}
