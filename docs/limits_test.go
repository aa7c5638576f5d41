package docs

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/format/fixed"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/format/flist"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/schema/xsd"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/connection"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/connection/sqldb"
	"github.com/weirflow/weir/runtime/connection/web"
	"github.com/weirflow/weir/runtime/console"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/job"
	"github.com/weirflow/weir/runtime/sitetest"
	"github.com/weirflow/weir/runtime/step"
	"github.com/weirflow/weir/runtime/trigger"
	"github.com/weirflow/weir/runtime/work"
)

// quantity reads "10,000", "255 bytes" or "16MB". It gives 0 for anything else.
func quantity(text string) int {
	digits := strings.TrimRight(text, " KMBbytes")
	n, _ := strconv.Atoi(strings.ReplaceAll(digits, ",", ""))
	return n * map[string]int{"": 1, "bytes": 1, "KB": 1 << 10, "MB": 1 << 20}[strings.TrimSpace(text[len(digits):])]
}

func defaultOf[Kind any](field string) int {
	found, _ := reflect.TypeFor[Kind]().FieldByName(field)
	return quantity(strings.Trim(found.Tag.Get("default"), `"`))
}

func TestTheLimitsAreThoseOfTheCode(t *testing.T) {
	limits := map[string]int{
		"A consumed message": defaultOf[trigger.Consume]("MaxSize"),
		"A message that is parsed or written, or one record of a file": format.MaxSize,
		"Headers that a flow sets, or takes from a request":            executor.MaxHeaderBytes,
		"All the headers and properties of a message":                  broker.MaxHeaderBytes,
		"A queue's name, a property or a header's name":                broker.MaxNameBytes,
		"Nesting in a header":                                          broker.MaxHeaderDepth,

		"Nesting of elements, objects, lists or fields": format.MaxDepth,
		"XML elements and attributes in a message":      format.MaxNodes,
		"XML attributes on one element":                 xml.MaxAttributes,
		"XML prefixes in scope at once":                 xml.MaxPrefixes,
		"The name of an XML namespace":                  xml.MaxNamespace,
		"JSON values in a message":                      json.MaxValues,
		"flist fields in a message":                     flist.MaxFields,
		"CSV or fixed-width records in a message":       format.MaxNodes,
		"CSV or fixed-width cells in a message":         flat.MaxCells,
		"One CSV record":                                flat.MaxRecord,
		"Delimiters in one CSV record":                  csv.MaxDelimiters,
		"Characters in a fixed-width record":            fixed.MaxWidth,

		"Digits of a number in arithmetic":                      value.MaxDigits,
		"Text that a function makes":                            funcs.MaxText,
		"Items that a function generates":                       funcs.MaxItems,
		"Items that the `for`s of one expression make together": eval.MaxMade,
		"The width that text is padded to":                      funcs.MaxWidth,
		"A regular expression":                                  funcs.MaxPattern,

		"A file of HCL":                       dsl.MaxSourceBytes,
		"Nesting of blocks and brackets":      dsl.MaxNesting,
		"Operators chained in one expression": dsl.MaxOperators,
		"Rows of a DVM":                       dvm.MaxRows,
		"Qualifiers of a DVM":                 dvm.MaxQualifiers,
		"Particles in an XSD content model":   xsd.MaxParticles,
		"Messages that one test follows":      sitetest.MaxFollowed,

		"A request's body, which may not be compressed": defaultOf[trigger.Receive]("MaxSize"),
		"Requests that wait for one flow":               host.MaxWaitingRequests,
		"A reply's body, once decompressed":             defaultOf[connection.HTTP]("MaxReplySize"),
		"A reply's headers":                             web.MaxHeaderBytes,
		"Redirects of one call":                         web.MaxRedirects,
		"A form or upload in the console":               console.MaxFormSize,

		"Turns of a `repeat`":                  defaultOf[step.Repeat]("Limit"),
		"Threads of a `for_each`":              job.MaxThreads,
		"Results that one thread collects":     job.MaxCollected,
		"Rows of a query that is not streamed": work.MaxRows,
		"Binds in one statement":               sqldb.MaxBinds,
		"Messages in one group":                defaultOf[step.Aggregate]("MaxItems"),
		"The bodies of one group":              defaultOf[step.Aggregate]("MaxSize"),
		"A file's name, with its folders":      files.MaxName,
		"One part of a file's name":            files.MaxPart,
	}
	table, _, _ := strings.Cut(pages(t)["limits.md"], "\n## ")
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \| (\d[^|]*) \|`).FindAllStringSubmatch(table, -1) {
		if want := limits[row[1]]; quantity(row[2]) != want || want == 0 {
			t.Errorf("%s: the page says %s, and the code %d", row[1], row[2], want)
		}
		delete(limits, row[1])
	}
	for what := range limits {
		t.Errorf("%s: the page lacks it", what)
	}
}
