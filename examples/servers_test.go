//go:build servers

package examples_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestBankStatements(t *testing.T) {
	url := testserver.Postgres(t).Database(t)
	testserver.Exec(t, url, textOf(t, "bank-statements/tables.sql"))
	h, _ := serveExample(t, "bank-statements", "ledger_url="+url)
	statement := textOf(t, "bank-statements/tests/january.xml")
	// The last entry of the third has no such date, so its earlier rows must go too.
	impossible := strings.NewReplacer("2027-001", "2027-002", "2027-01-05T23", "2027-02-30T23").Replace(statement)
	for i, body := range []string{statement, statement, impossible} {
		orFatal(t, h.Broker.Publish(t.Context(), broker.Outgoing{Queue: "statements", Message: broker.Message{ID: strconv.Itoa(i), Body: []byte(body)}}))
	}
	if parked := firstOn(t, h, "statementsError"); parked.ID != "2" || parked.Headers["weir-error-code"] != "sql_data" {
		t.Errorf("parked %s with %v", parked.ID, parked.Headers)
	}

	ledger, err := pgx.Connect(t.Context(), url)
	orFatal(t, err)
	defer ledger.Close(t.Context())
	rows, _ := ledger.Query(t.Context(), `select concat_ws('|', account, id, closing, line, booked, amount, currency, reference)
		from statement left join entry using (account) order by id, line`)
	got, err := pgx.CollectRows(rows, pgx.RowTo[string])
	orFatal(t, err)
	if !slices.Equal(got, []string{
		"00417|2027-001|109.80|1|2027-01-04|120.10|EUR|Bill 7 O'Neill RF0008",
		"00417|2027-001|109.80|2|2027-01-05|-0.30|EUR|",
	}) {
		t.Errorf("the ledger holds %q", got)
	}
}

func TestNightlyFile(t *testing.T) {
	server := testserver.SSHD(t)
	folder, payments := server.Folder(t), textOf(t, "nightly-file/tests/payments.csv")
	for name, text := range map[string]string{"payments_1.csv": payments + "P-3;00417;31/02/2027;1,00\n", "payments_2.csv": payments} {
		orFatal(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	bank := fmt.Sprintf(`bank={ host = "127.0.0.1", port = %d, path = %q, username = %q, host_key = %q }`, server.Port, folder, server.Username, server.HostKey)
	h, _ := serveExample(t, "nightly-file", bank, "bank_key="+server.PrivateKey)
	for range 2 { // the second night finds nothing new
		_, err := h.Jobs().Start(t.Context(), job.Request{Flow: h.Plan.Flows[0], By: job.ByHand})
		orFatal(t, err)
	}
	if got := waitingOn(t, h, "payments"); !slices.Equal(got, []string{
		`{"reference":"P-1","account":"00417","paidOn":"2027-02-01","amount":1234.50}`,
		`{"reference":"P-2","account":"00932","paidOn":"2027-02-02","amount":-7.10}`,
	}) {
		t.Errorf("the queue holds %s", got)
	}
	for _, name := range []string{"failed/1-payments_1.csv", "done/1-payments_2.csv"} {
		_, err := os.Stat(filepath.Join(folder, name))
		orFatal(t, err)
	}
}
