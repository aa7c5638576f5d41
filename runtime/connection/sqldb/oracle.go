package sqldb

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	ora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/connection/link"
)

const (
	// oracleFormats lets the text that weir reads from a date be bound to one again.
	oracleFormats = `ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD"T"HH24:MI:SS'` +
		` NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD"T"HH24:MI:SS.FF' NLS_NUMERIC_CHARACTERS = '.,'`
	zonelessLayout   = "2006-01-02T15:04:05.999999999"
	maxOracleVarchar = 4000
	maxOracleDigits  = 38
	maxOracleScale   = 127
)

type oracleFlavour struct{}

func dialOracle(c *link.Call, u *url.URL, password string, secure *tls.Config) (session, error) {
	if password != "" {
		u.User = url.UserPassword(u.User.Username(), password)
	}
	// The driver fetches and commits without a context, so its socket has the time limit too.
	options := u.Query()
	options.Set("TIMEOUT", strconv.Itoa(int(math.Ceil(c.Timeout().Seconds()))))
	if secure != nil {
		options.Set("SSL", "true")
	}
	u.RawQuery = options.Encode()
	connector := ora.NewConnector(u.String()).(*ora.OracleConnector)
	if secure != nil {
		secure.ServerName = u.Hostname()
		connector.WithTLSConfig(secure)
	}
	conn, err := connectOracle(c, connector)
	if err != nil {
		return nil, err
	}
	s := newDriverSession(conn, oracleFlavour{})
	if _, err := s.exec(c, []Execution{{Statement: &Statement{text: oracleFormats}}}); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// connectOracle gives up by closing the socket. The driver's own way races with its reads.
func connectOracle(ctx context.Context, connector *ora.OracleConnector) (driver.Conn, error) {
	life, cut := context.WithCancel(context.Background())
	connector.Dialer(socketsOf{life})
	keep := context.AfterFunc(ctx, cut)
	conn, err := connector.Connect(context.WithoutCancel(ctx))
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		cut()
		return nil, err
	}
	return conn, nil
}

// socketsOf dials sockets that close when life ends.
type socketsOf struct{ life context.Context }

func (s socketsOf) DialContext(_ context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(s.life, network, address)
	if err == nil {
		context.AfterFunc(s.life, func() { _ = socket.Close() })
	}
	return socket, err
}

func (oracleFlavour) attempt(_ *link.Call, do func() error) error { return do() }

// plsqlEnd is the end of a block, which, unlike SQL, needs its final semicolon.
var plsqlEnd = regexp.MustCompile(`(?i);(\s|--.*\n|/\*(?s:.*?)\*/)*END(\s+\w+)?$`)

func (oracleFlavour) text(s *Statement, _ bool) (string, error) {
	text := s.rewrite(func(place, _ int) string { return ":" + strconv.Itoa(place) })
	if plsqlEnd.MatchString(text) {
		text += ";"
	}
	return text, nil
}

func (oracleFlavour) adapt(s *Statement, _ []value.Value) (*Statement, error) { return s, nil }

func (oracleFlavour) argument(v value.Value) (driver.Value, error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case value.Bool:
		if v {
			return int64(1), nil
		}
		return int64(0), nil
	case value.Time:
		return ora.TimeStampTZ(v.Time), nil
	}
	text, err := value.AsText(v)
	if err != nil {
		return nil, err
	}
	if _, ok := v.(value.Number); ok {
		return oracleNumber(text)
	}
	if len(text) > maxOracleVarchar {
		return ora.Clob{String: text, Valid: true}, nil
	}
	return text, nil
}

// oracleNumber refuses a number that does not survive Oracle's encoding.
func oracleNumber(text string) (driver.Value, error) {
	if number, err := ora.NewNumberFromString(text); err == nil {
		back, _ := number.String()
		same, _ := value.Equal(value.Number(text), value.Text(back))
		if same && len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= maxOracleDigits {
			return number, nil
		}
	}
	return nil, value.Errorf(BadData, "%s does not fit an Oracle NUMBER", value.Quote(text))
}

func (oracleFlavour) reader(rows driver.Rows, column int) cellReader {
	_, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(column)
	return oracleReader(columnType(rows, column), int(scale))
}

func oracleReader(typeName string, scale int) cellReader {
	zoned := strings.Contains(typeName, "TZ")
	return func(cell driver.Value) (value.Value, error) {
		switch cell := cell.(type) {
		case time.Time:
			if zoned {
				return value.Time{Time: cell}, nil
			}
			return value.Text(cell.Format(zonelessLayout)), nil
		case string:
			if typeName == "NUMBER" {
				return withScale(cell, scale)
			}
		}
		return readCell(cell)
	}
}

// withScale restores the trailing zeros of a column's scale, which Oracle does not store.
func withScale(text string, scale int) (value.Value, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	if scale <= maxOracleScale && len(fraction) < scale {
		text = whole + "." + fraction + strings.Repeat("0", scale-len(fraction))
	}
	return value.ParseNumber(text)
}

// ORA- numbers by what they blame.
var (
	oracleConstraints = []int{1, 1400, 1402, 1407, 2091, 2290, 2291, 2292}
	oracleBadData     = []int{1401, 1403, 1422, 1426, 1427, 1438, 1465, 1476, 1722, 6502, 12899}
	oracleLost        = []int{28, 1012, 1013, 1033, 1034, 1089, 1092, 2396, 3113, 3114, 3135, 12537, 12547, 25408}
)

func (oracleFlavour) explain(c *link.Call, err error) *value.Error {
	said, ok := errors.AsType[*network.OracleError](err)
	if !ok || slices.Contains(oracleLost, said.ErrCode) {
		return nil
	}
	code := Failed
	switch n := said.ErrCode; {
	case slices.Contains(oracleConstraints, n):
		code = Constraint
	case slices.Contains(oracleBadData, n), 1830 <= n && n <= 1865, 20000 <= n && n <= 20999: // dates; a procedure's own
		code = BadData
	}
	return refusal(c, code, fmt.Sprintf("ORA-%05d", said.ErrCode), strings.TrimSpace(said.Error()))
}
