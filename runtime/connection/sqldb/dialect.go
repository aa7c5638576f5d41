package sqldb

import (
	"fmt"
	"strings"
)

// Dialect is a kind of database, with what differs in the SQL that weir writes for it.
type Dialect string

// The dialects.
const (
	PostgreSQL Dialect = "postgres"
	SQLite     Dialect = "sqlite"
	Oracle     Dialect = "oracle"
)

// Quote makes an identifier of a name, such as that of a column in a row. Its
// case then counts: Oracle gives unquoted names in capitals, PostgreSQL in small letters.
func (Dialect) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Subquery is a statement as it may follow FROM. Its binds keep their names.
func (Dialect) Subquery(s *Statement, alias string) string {
	return "(\n" + s.text + "\n) " + alias
}

// TextType is the column type for text of at most size bytes, up to 4000. Oracle
// stores empty text as null.
func (d Dialect) TextType(size int) string {
	if d == Oracle {
		return fmt.Sprintf("VARCHAR2(%d)", size)
	}
	return "TEXT"
}

// IntegerType is the column type for 64-bit whole numbers.
func (d Dialect) IntegerType() string {
	if d == Oracle {
		return "NUMBER(19)"
	}
	return "BIGINT"
}

// CreateTable is the statement that makes a table unless it exists. Run it
// outside a transaction: Oracle commits around it.
func (d Dialect) CreateTable(name, columns string) string {
	if d != Oracle {
		return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", name, columns)
	}
	create := strings.ReplaceAll(fmt.Sprintf("CREATE TABLE %s (%s)", name, columns), "'", "''")
	return "BEGIN EXECUTE IMMEDIATE '" + create + "'; EXCEPTION WHEN OTHERS THEN IF SQLCODE != -955 THEN RAISE; END IF; END;"
}
