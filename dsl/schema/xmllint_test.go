//go:build servers

package schema_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/schema/simple"
)

// texts lie on and around the edges of the simple types.
var texts = strings.Split("|0|-0|+1|1|-1|007|1.|.5|.|1.50|1.505|12345.6|123456.7|-999.99|-1000|127|128|-129|255|256|32768|65536|2147483648|4294967296|"+
	"9223372036854775807|9223372036854775808|18446744073709551616|1e3|1E-2|e3|INF|-INF|NaN|nan|0x10|1_0|true|TRUE|false|open|paid|last|home|USD|EURO|é|"+
	"AB-1234|AO-1234|123456789|1 2|1 2 3 4|a b|en-GB|toolongtag|_a|-a|a:b:c|xs:a|0aF1|abc|QUJD|QQ==|QR==|"+
	"2024-02-29|2023-02-29|1900-02-29|2026-04-31|2026-1-01|0000-01-01|12026-01-01|02026-01-01|2026-01-01Z|2026-01-01+14:00|2026-01-01+14:01|2026|2026-12|2026-13|"+
	"--02-29|--02-30|--12|---31|---32|23:59:59.5|24:00:00|24:00:01|12:60:00|12:00|2026-01-01T00:00:00Z|2026-01-01T00:00:00|2026-01-01T00:00:00.|"+
	"1999-12-31T23:59:59Z|1999-12-31T23:00:00-01:00|2026-01-01 00:00:00|P1Y2M3DT4H5M6.5S|-P1D|PT1M|P|PT|P1DT|P1S|P1M1Y", "|")

// knownDifferences are texts that xmllint accepts and weir does not. The standard
// forbids an empty list of these types and stray characters in base64, and lets
// each processor bound the digits of a year.
var knownDifferences = regexp.MustCompile(`^(NMTOKENS |IDREFS |base64Binary .*[^A-Za-z0-9+/= ].*|gYear \d{10,})$`)

// signedUnsigned is a refusal that libxml2 2.9 makes, and later versions do not.
var signedUnsigned = regexp.MustCompile(`unsigned\w+': '(-0|\+1)' is not|'(-0|\+1)' is not .*xs:unsigned`)

// agree runs xmllint once over all the messages, and compares each verdict.
func agree(t *testing.T, dir, name string, messages []string) {
	t.Helper()
	s, files := must(schema.Load(os.DirFS(dir), name)), t.TempDir()
	command := exec.CommandContext(t.Context(), "xmllint", "--nonet", "--noout", "--schema", must(filepath.Abs(filepath.Join(dir, name))))
	command.Dir = files
	for i, message := range messages {
		command.Args = append(command.Args, fmt.Sprint(i))
		if err := os.WriteFile(filepath.Join(files, fmt.Sprint(i)), []byte(message), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	output, err := command.CombinedOutput()
	verdicts := regexp.MustCompile(`(?m)^\d+ (validates|fails to validate)$`).FindAllStringSubmatch(string(output), -1)
	if len(verdicts) != len(messages) {
		t.Fatalf("xmllint judged %d of %d messages: %v\n%.2000s", len(verdicts), len(messages), err, output)
	}
	valid := 0
	for i, message := range messages {
		violations := s.Validate(parseXML(message))
		if violations == nil {
			valid++
		}
		if (violations == nil) != (verdicts[i][1] == "validates") {
			theirs := regexp.MustCompile(fmt.Sprintf(`(?m)^%d:.*`, i)).Find(output)
			if !signedUnsigned.Match(theirs) {
				t.Errorf("weir: %v\nxmllint: %s %s\n%s", violations, verdicts[i][1], theirs, message)
			}
		}
	}
	if t.Logf("%d of %d messages are valid", valid, len(messages)); valid == 0 || valid == len(messages) {
		t.Error("the messages must be of both kinds")
	}
}

// mutations changes a message, which has a tag or an element a line, in one place at a time.
func mutations(message string) []string {
	rows := strings.Split(message, "\n")
	mutated := []string{message}
	for i, row := range rows {
		with := func(replacement ...string) {
			mutated = append(mutated, strings.Join(slices.Concat(rows[:i], replacement, rows[i+1:]), "\n"))
		}
		with()
		with(row, row)
		with(row, row, row)
		with(row, "text")
		with(row, "<unknown/>")
		for _, other := range rows {
			with(row, other)
			with(other)
		}
		for _, attribute := range []string{
			`other="1"`, `rate="1"`, `p:rank="256"`, `p:other="1"`, `xmlns="urn:other"`, `xsi:nil="true"`, `xsi:nil="false"`, `xsi:nil="no"`,
			`xsi:type="Line"`, `xsi:type="FlatLine"`, `xsi:type="Nothing"`, `xsi:type="xs:token"`, `xsi:type="xs:byte"`,
		} {
			with(strings.Replace(row, ">", " "+attribute+">", 1))
		}
		for _, span := range regexp.MustCompile(` ([a-w][a-z:]*)="([^"]*)"|>([^<]*)</`).FindAllStringSubmatchIndex(row, -1) {
			from, to := max(span[4], span[6]), max(span[5], span[7])
			for _, text := range texts {
				with(row[:from] + text + row[to:])
			}
			with(row[:span[0]] + row[span[1]:])
		}
	}
	return slices.DeleteFunc(mutated, func(message string) bool {
		_, err := xml.Format{}.Parse([]byte(message))
		return err != nil
	})
}

func TestMutatedMessagesAgreeWithXmllint(t *testing.T) {
	agree(t, "testdata", "invoice.xsd", mutations(read("invoice.xml")))
}

func TestSimpleTypesAgreeWithXmllint(t *testing.T) {
	var definitions string
	var messages []string
	declare := func(name, definition string) {
		definitions += fmt.Sprintf(`<xs:element name="%s"><xs:simpleType>%s</xs:simpleType></xs:element>`, name, definition)
		for _, text := range texts {
			if !knownDifferences.MatchString(name + " " + text) {
				messages = append(messages, fmt.Sprintf(`<%s xmlns:xs="urn:xs">%s</%[1]s>`, name, text))
			}
		}
	}
	for name := range simple.Builtins() {
		// These depend on a DTD or cannot be restricted, and any text passes as a URI.
		if !slices.Contains([]string{"ENTITY", "ENTITIES", "NOTATION", "anySimpleType", "anyURI"}, name) {
			declare(name, `<xs:restriction base="xs:`+name+`"/>`)
		}
	}
	for i, pattern := range []string{`\w+`, `\W.*`, `[^\d\s]+`, `\i\c*`, `[+\-]?\d{1,3}`, `[a-z-[aeiou]]+.*`, `\p{Lu}+|\P{L}+`, `\p{IsBasicLatin}*`, `^?1$?`, `[-.0-9]+`, `(\S+ )+\S`} {
		declare(fmt.Sprint("pattern", i), `<xs:restriction base="xs:string"><xs:pattern value="`+pattern+`"/></xs:restriction>`)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "types.xsd"), []byte(xsdOf(definitions)), 0o600); err != nil {
		t.Fatal(err)
	}
	agree(t, dir, "types.xsd", messages)
}
