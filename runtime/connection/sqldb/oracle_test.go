package sqldb

import (
	"database/sql/driver"
	"strings"
	"testing"
	"time"

	ora "github.com/sijms/go-ora/v2"

	"github.com/weirflow/weir/dsl/value"
)

// The driver must offer what driverSession asserts.
var (
	_ driverConn                            = (*ora.Connection)(nil)
	_ driverStmt                            = (*ora.Stmt)(nil)
	_ driver.RowsColumnTypePrecisionScale   = (*ora.DataSet)(nil)
	_ driver.RowsColumnTypeDatabaseTypeName = (*ora.DataSet)(nil)
)

func TestOracleText(t *testing.T) {
	for text, want := range map[string]string{
		"select :a, :b, :a from dual;":          "select :1, :2, :3 from dual",
		"select case when 1 = :a then 1 end;":   "select case when 1 = :1 then 1 end",
		"begin p(:a); -- why\nend;":             "begin p(:1); -- why\nend;",
		"DECLARE n int; BEGIN n := :a; END blk": "DECLARE n int; BEGIN n := :1; END blk;",
		"begin p; /* why */ end;":               "begin p; /* why */ end;",
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := (oracleFlavour{}).text(s, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOracleNumbers(t *testing.T) {
	for _, text := range []string{"0", "0.00", "-0.05", "100", "1.10", "0.001", "-12345678901234567890123.45"} {
		if _, err := oracleNumber(text); err != nil {
			t.Error(err)
		}
	}
	if _, err := oracleNumber(strings.Repeat("7", 60)); err == nil {
		t.Error("60 digits were accepted")
	}
}

func TestOracleCells(t *testing.T) {
	at := time.Date(2027, 1, 31, 14, 30, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		column ora.TNSType
		scale  int
		cell   driver.Value
		want   value.Value
	}{
		{ora.NUMBER, 2, "1.5", value.Number("1.50")},
		{ora.NUMBER, 255, "-.5", value.Number("-0.5")},
		{ora.NCHAR, 0, "007", value.Text("007")},
		{ora.DATE, 0, at, value.Text("2027-01-31T14:30:00")},
		{ora.TimeStampTZ_DTY, 0, at, value.Time{Time: at}},
		{ora.RAW, 0, []byte{0, 255}, value.Text("00ff")},
	} {
		if got, err := oracleReader(c.column.String(), c.scale)(c.cell); err != nil || got != c.want {
			t.Errorf("%v: got %#v and %v, want %#v", c.column, got, err, c.want)
		}
	}
}
