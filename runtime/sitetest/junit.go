package sitetest

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/diag"
)

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Line      int           `xml:"line,attr"`
	Time      string        `xml:"time,attr"`
	Failure   *junitFailure `xml:"failure"`
	Log       string        `xml:"system-out,omitempty"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

// JUnit writes results as the XML that CI servers read, with a test suite for each file.
func JUnit(results []Result, printer diag.Printer) ([]byte, error) {
	var report struct {
		XMLName  xml.Name     `xml:"testsuites"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Suites   []junitSuite `xml:"testsuite"`
	}
	printer.Colour = false
	for _, result := range results {
		i := slices.IndexFunc(report.Suites, func(s junitSuite) bool { return s.Name == result.File() })
		if i < 0 {
			i, report.Suites = len(report.Suites), append(report.Suites, junitSuite{Name: result.File()})
		}
		suite := &report.Suites[i]
		c := junitCase{
			Name: result.Name(), Classname: result.File(), File: printer.Path(result.File()), Line: result.Test.Range.Start.Line,
			Time: fmt.Sprintf("%.3f", result.Elapsed.Seconds()), Log: result.Log,
		}
		if len(result.Failures) > 0 {
			var text strings.Builder
			if err := printer.Text(&text, result.Failures); err != nil {
				return nil, err
			}
			c.Failure = &junitFailure{result.Failures[0].Summary, text.String()}
			suite.Failures, report.Failures = suite.Failures+1, report.Failures+1
		}
		suite.Cases, suite.Tests, report.Tests = append(suite.Cases, c), suite.Tests+1, report.Tests+1
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}
