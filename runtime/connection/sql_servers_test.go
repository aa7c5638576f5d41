//go:build servers

package connection

import (
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/testserver"
)

func postgresURL(t testing.TB) string { return testserver.SharedPostgres(t).Database(t) }

func TestPostgres(t *testing.T) { testSQL(t, postgresURL) }

func TestPostgresValues(t *testing.T) {
	db := database(t, &SQL{URL: postgresURL(t) + "&timezone=Asia/Kolkata"})
	wantRows(t, db, `12345678901234567890123.10 1.50 "00ff" @2027-01-31T20:00:00.000001+05:30 "2027-01-31T09:30:00.000001" "NaN" "infinity" "{1}"`,
		"select :a::numeric a, :b::numeric(5,2) b, :c::bytea c, :d::timestamptz d, :e::timestamp e, 'NaN'::numeric f, 'infinity'::timestamptz g, (array[1,2])[1:1] h",
		value.Number("12345678901234567890123.10"), value.Text("1.5"), value.Text("00ff"),
		value.Time{Time: time.Date(2027, 1, 31, 9, 30, 0, 1000, time.FixedZone("", -5*3600))}, value.Text("2027-01-31T09:30:00.000001"))
	wantError(t, execute(t, db, insertID, value.Number("1.5")), value.Business, sqldb.BadData, "1.5")
}

func TestPostgresDeferredConstraint(t *testing.T) {
	db := database(t, &SQL{URL: postgresURL(t)})
	noError(t, execute(t, db, "create table child (id bigint references t deferrable initially deferred)"))
	const orphan = "insert into child values (1)"
	wantError(t, execute(t, db, orphan), value.Business, sqldb.Constraint, "child")
	tx := begin(t, db)
	noError(t, execute(t, tx, orphan))
	wantError(t, tx.Commit(t.Context()), value.Business, sqldb.Constraint, "child")
}

func TestPostgresRetryFollowsAnAlteredTable(t *testing.T) {
	db := database(t, &SQL{URL: postgresURL(t)})
	noError(t, execute(t, db, insertID, value.Int(1)))
	wantRows(t, db, "1", "select * from t")
	noError(t, execute(t, db, "alter table t add note text"))
	_, err := selected(t, db, "select * from t")
	wantError(t, err, value.Technical, sqldb.Failed, "0A000")
	wantRows(t, db, "1 <nil>", "select * from t")
}

func TestPostgresOutage(t *testing.T) {
	server := testserver.Postgres(t)
	db := database(t, &SQL{URL: server.URL})
	tx := begin(t, db)
	noError(t, execute(t, tx, insertID, value.Int(1)))
	server.Stop()
	wantError(t, tx.Commit(t.Context()), value.Technical, sqldb.CommitUnknown, "")
	wantError(t, execute(t, db, insertID, value.Int(2)), value.Technical, link.Unreachable, "refused")
	server.Start(t)
	noError(t, execute(t, db, insertID, value.Int(3)))
	wantRows(t, db, "3", allIDs)
}

func BenchmarkPostgresRow(b *testing.B) {
	db := database(b, &SQL{URL: postgresURL(b)})
	query := statement(b, `select i, 'account ' || i as name, (i / 100.0)::numeric(12,2) as amount, i % 2 = 0 as even,
		date '2027-01-01' as day, timestamptz '2027-01-01 10:00Z' as at from generate_series(1, :a) i`)
	b.ReportAllocs()
	b.ResetTimer()
	for _, err := range db.Query(b.Context(), query, binds(value.Int(b.N))) {
		if err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPostgresBatchedInsert(b *testing.B) {
	tx, insert := begin(b, database(b, &SQL{URL: postgresURL(b)})), statement(b, insertID)
	keys := value.NewKeys("a")
	var batch []sqldb.Execution
	b.ReportAllocs()
	b.ResetTimer()
	for i := range b.N {
		batch = append(batch, sqldb.Execution{Statement: insert, Binds: &value.Object{Keys: keys, Values: []value.Value{value.Int(i)}}})
		if len(batch) == 1000 || i == b.N-1 {
			_, err := tx.Batch(b.Context(), batch)
			noError(b, err)
			batch = batch[:0]
		}
	}
	noError(b, tx.Commit(b.Context()))
}
