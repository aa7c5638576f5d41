package executor

import (
	"encoding/base64"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/weirflow/weir/dsl/value"
)

// Limits of AMQP: a name is a short string, and all headers share one frame.
const (
	MaxShortText   = 255
	MaxHeaderBytes = 64 << 10
)

// HeadersValue is AMQP headers as expressions see them, in the order of their names.
func HeadersValue(headers amqp091.Table) *value.Object {
	var b value.Builder
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		b.Set(name, headerValue(headers[name]))
	}
	return b.Object()
}

func headerValue(header any) value.Value {
	switch h := header.(type) {
	case nil:
		return nil
	case string:
		return headerValue([]byte(h))
	case []byte:
		if !utf8.Valid(h) {
			return value.Text(base64.StdEncoding.EncodeToString(h))
		}
		return value.Text(h)
	case bool:
		return value.Bool(h)
	case time.Time:
		return value.Time{Time: h.UTC()}
	case amqp091.Decimal:
		return value.Number(apd.New(int64(h.Value), -int32(h.Scale)).Text('f'))
	case amqp091.Table:
		return HeadersValue(h)
	case []any:
		items := make(value.List, len(h))
		for i, item := range h {
			items[i] = headerValue(item)
		}
		return items
	}
	switch number := reflect.ValueOf(header); {
	case number.CanInt():
		return value.Int(number.Int())
	case number.CanUint():
		return value.Number(strconv.FormatUint(number.Uint(), 10))
	case number.CanFloat():
		text := strconv.FormatFloat(number.Float(), 'f', -1, number.Type().Bits())
		if math.IsNaN(number.Float()) || math.IsInf(number.Float(), 0) {
			return value.Text(text)
		}
		return value.Number(text)
	}
	return nil
}

// SetHeaders returns headers with changes applied; a null removes its header.
func SetHeaders(headers amqp091.Table, changes *value.Object) (amqp091.Table, error) {
	if changes.Len() == 0 {
		return headers, nil
	}
	if size := len(value.Show(changes)); size > MaxHeaderBytes {
		return nil, value.Errorf(value.TooLarge, "the headers take %d bytes, and the limit is %d", size, MaxHeaderBytes)
	}
	changed := make(amqp091.Table, len(headers)+changes.Len())
	maps.Copy(changed, headers)
	for name, v := range changes.All() {
		header, err := asHeader(v)
		switch {
		case err != nil:
			return nil, value.Errorf(value.AsError(err).Code, "the header %s: %s", value.Quote(name), value.AsError(err).Message)
		case len(name) > MaxShortText:
			return nil, value.Errorf(value.TooLarge, "the name of the header %s is over %d bytes", value.Quote(name), MaxShortText)
		case header == nil:
			delete(changed, name)
		default:
			changed[name] = header
		}
	}
	return changed, nil
}

// asHeader writes as text whatever AMQP has no exact type for.
func asHeader(v value.Value) (any, error) {
	v, err := value.Scalar(v)
	switch v := v.(type) {
	case nil:
		return nil, err
	case value.Bool:
		return bool(v), nil
	case value.Number:
		if whole, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return whole, nil
		}
	case *value.Object:
		return SetHeaders(amqp091.Table{}, v)
	case value.List:
		items := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			items[i], err = asHeader(v[i])
		}
		return items, err
	}
	return value.AsText(v)
}
