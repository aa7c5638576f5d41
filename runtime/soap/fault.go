package soap

import (
	"cmp"
	stdxml "encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// Fault is a SOAP fault.
type Fault struct {
	// Code is its code and any subcodes, without prefixes and joined by dots: Sender.BadAccount.
	Code    string
	Message string
	Detail  *value.Node // nil if there is none
}

// securityCodes are the faults of WS-Security. They blame the sender, but for its
// credentials and not for its message.
var securityCodes = []string{
	"FailedAuthentication", "FailedCheck", "InvalidSecurity", "InvalidSecurityToken", "MessageExpired",
	"SecurityTokenUnavailable", "UnsupportedAlgorithm", "UnsupportedSecurityToken",
}

// Fault returns the fault in the envelope, or nil.
func (e *Envelope) Fault() *Fault {
	n := e.content
	if !e.Version.names(n, "Fault") {
		return nil
	}
	if e.Version == V11 {
		return &Fault{localName(text(n, "faultcode")), strings.TrimSpace(text(n, "faultstring")), child(n, "detail")}
	}
	var codes []string
	for code := child(n, "Code"); code != nil; code = child(code, "Subcode") {
		codes = append(codes, localName(text(code, "Value")))
	}
	return &Fault{strings.Join(codes, "."), strings.TrimSpace(text(n, "Reason", "Text")), child(n, "Detail")}
}

func localName(qualified string) string {
	return strings.TrimSpace(qualified[strings.IndexByte(qualified, ':')+1:])
}

// Class is business where the fault blames the message.
func (f *Fault) Class() value.Class {
	codes := strings.Split(f.Code, ".")
	ofCredentials := slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(securityCodes, code) })
	if (codes[0] == "Client" || codes[0] == "Sender") && !ofCredentials {
		return value.Business
	}
	return value.Technical
}

// Blame is what a fault that weir writes puts the failure down to.
type Blame uint8

// What can be blamed.
const (
	Sender Blame = iota
	Receiver
	Credentials
	UnknownHeader
	WrongVersion
)

var faultCodes = map[Blame]struct{ v11, v12, subcode string }{
	Sender:        {"soap:Client", "soap:Sender", ""},
	Receiver:      {"soap:Server", "soap:Receiver", ""},
	Credentials:   {"wsse:FailedAuthentication", "soap:Sender", "<soap:Subcode><soap:Value>wsse:FailedAuthentication</soap:Value></soap:Subcode>"},
	UnknownHeader: {"soap:MustUnderstand", "soap:MustUnderstand", ""},
	WrongVersion:  {"soap:VersionMismatch", "soap:VersionMismatch", ""},
}

// Fault writes an envelope that holds a fault, with the error's code as its detail.
func (v Version) Fault(blame Blame, code, message string) []byte {
	codes, detail := faultCodes[blame], "<code>"+escape(code)+"</code>"
	message = escape(cmp.Or(message, code))
	content := fmt.Sprintf("<faultcode>%s</faultcode><faultstring>%s</faultstring><detail>%s</detail>", codes.v11, message, detail)
	if v == V12 {
		content = fmt.Sprintf(`<soap:Code><soap:Value>%s</soap:Value>%s</soap:Code>`+
			`<soap:Reason><soap:Text xml:lang="en">%s</soap:Text></soap:Reason><soap:Detail>%s</soap:Detail>`,
			codes.v12, codes.subcode, message, detail)
	}
	declaration := ""
	if blame == Credentials {
		declaration = ` xmlns:wsse="` + securityNamespace + `"`
	}
	return v.Wrap(nil, []byte("<soap:Fault"+declaration+">"+content+"</soap:Fault>"))
}

func escape(text string) string {
	var b strings.Builder
	_ = stdxml.EscapeText(&b, []byte(text)) // a Builder never fails
	return b.String()
}
