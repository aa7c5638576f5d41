// Package soap wraps and unwraps the envelopes of SOAP 1.1 and 1.2, for callers
// and for services alike.
package soap

import (
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

// Version is a version of SOAP. The zero Version is no SOAP at all.
type Version string

// The versions of SOAP.
const (
	V11 Version = "1.1"
	V12 Version = "1.2"
)

// NotEnvelope is the code of the error for XML that is not one payload in an envelope.
const NotEnvelope = "not_soap"

var namespaces = map[Version]string{
	V11: "http://schemas.xmlsoap.org/soap/envelope/",
	V12: "http://www.w3.org/2003/05/soap-envelope",
}

// ContentType is the media type of an envelope.
func (v Version) ContentType() string {
	if v == V12 {
		return "application/soap+xml; charset=utf-8"
	}
	return "text/xml; charset=utf-8"
}

// Describe sets the HTTP headers that give a request's media type and action.
func (v Version) Describe(header http.Header, action string) {
	header.Set("Content-Type", v.ContentType())
	if v == V11 {
		header["SOAPAction"] = []string{strconv.Quote(action)} // some servers want this spelling
	} else if action != "" {
		header.Set("Content-Type", v.ContentType()+"; action="+strconv.Quote(action))
	}
}

// Wrap puts header entries and a payload, each XML with no declaration, in an envelope.
func (v Version) Wrap(header, payload []byte) []byte {
	out := make([]byte, 0, len(header)+len(payload)+160)
	out = append(out, `<soap:Envelope xmlns:soap="`+namespaces[v]+`">`...)
	if len(header) > 0 {
		out = append(append(append(out, "<soap:Header>"...), header...), "</soap:Header>"...)
	}
	return append(append(append(out, "<soap:Body>"...), payload...), "</soap:Body></soap:Envelope>"...)
}

// PayloadOf writes a body as Wrap takes it. Text is taken to be XML already.
func PayloadOf(body *executor.Body) (payload []byte, err error) {
	if body.Format.Kind() != "text" && body.Format.Kind() != "xml" {
		if body, err = body.As(xml.Format{}); err != nil {
			return nil, err
		}
	}
	data, err := body.Bytes()
	if err != nil {
		return nil, err
	}
	// Parsing drops the declaration, and lets no text break out of the envelope.
	document, err := xml.Format{}.Parse(data)
	if err != nil {
		return nil, err
	}
	if versionOf(document.(*value.Node).First) != "" {
		return nil, value.Errorf(NotEnvelope, "the body is already a SOAP envelope; give only what belongs inside its Body")
	}
	return xml.Format{}.Append(nil, document)
}

// Envelope is an envelope that has been read.
type Envelope struct {
	Version Version
	Header  *value.Node // nil if there is none
	content *value.Node // nil if the Body is empty
}

// Unwrap reads an envelope of either version.
func Unwrap(data []byte) (*Envelope, error) {
	document, err := xml.Format{}.Parse(data)
	if err != nil {
		return nil, err
	}
	root := document.(*value.Node).First
	version := versionOf(root)
	if version == "" {
		return nil, value.Errorf(NotEnvelope, "the root is %s, not a SOAP Envelope", value.Quote("{"+root.URI()+"}"+root.Local))
	}
	envelope := &Envelope{Version: version}
	body := root.First
	if version.names(body, "Header") {
		envelope.Header, body = body, body.Next
	}
	switch {
	case !version.names(body, "Body"):
		return nil, value.Errorf(NotEnvelope, "the SOAP Envelope has no Body")
	case body.Next != nil:
		return nil, value.Errorf(NotEnvelope, "the SOAP Envelope has <%s> after its Body", body.Next.Local)
	case body.First != nil && body.First.Next != nil:
		return nil, value.Errorf(NotEnvelope, "the SOAP Body holds more than one element")
	}
	envelope.content = body.First
	return envelope, nil
}

// Payload is the element in the Body as a document of its own, or nil.
func (e *Envelope) Payload() ([]byte, error) {
	if e.content == nil {
		return nil, nil
	}
	return xml.Format{}.Append(nil, e.content)
}

// Entry is an element of an envelope's header.
type Entry struct {
	Name           string // local
	MustUnderstand bool
	node           *value.Node
}

// Entries visits the elements of the header.
func (e *Envelope) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if e.Header == nil {
			return
		}
		for n := e.Header.First; n != nil; n = n.Next {
			must, _ := value.AsBool(value.Text(attribute(n, "mustUnderstand"))) // absent is false
			if !yield(Entry{n.Local, must, n}) {
				return
			}
		}
	}
}

// Text is the entry's text or, if it has children, its XML.
func (e Entry) Text() string {
	if e.node.IsLeaf() {
		return strings.Clone(e.node.Text)
	}
	data, _ := xml.Format{}.Append(nil, e.node) // what was parsed can be written
	return string(data)
}

func versionOf(root *value.Node) Version {
	for version := range namespaces {
		if version.names(root, "Envelope") {
			return version
		}
	}
	return ""
}

// names reports whether n is the element of SOAP itself with that name.
func (v Version) names(n *value.Node, local string) bool {
	return n != nil && n.Local == local && n.URI() == namespaces[v]
}

// child follows local names down from n, and gives nil where they lead nowhere.
func child(n *value.Node, path ...string) *value.Node {
	for _, local := range path {
		if n == nil {
			break
		}
		for n = n.First; n != nil && n.Local != local; {
			n = n.Next
		}
	}
	return n
}

func text(n *value.Node, path ...string) string {
	if n = child(n, path...); n == nil {
		return ""
	}
	return n.Text
}

func attribute(n *value.Node, local string) string {
	for a := n.Attr; a != nil; a = a.Next {
		if a.Kind == value.Attribute && a.Local == local {
			return a.Text
		}
	}
	return ""
}
