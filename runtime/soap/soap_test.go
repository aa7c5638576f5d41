package soap

import (
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

func TestWrittenFaultsAreReadBack(t *testing.T) {
	for version := range namespaces {
		for blame := range faultCodes {
			envelope, err := Unwrap(version.Fault(blame, "a<b", "]]> & \x00"))
			if err != nil {
				t.Fatal(err)
			}
			fault := envelope.Fault()
			if (fault.Class() == value.Business) != (blame == Sender) || fault.Message != "]]> & \uFFFD" || text(fault.Detail, "code") != "a<b" {
				t.Errorf("%s, blame %d: got %+v", version, blame, fault)
			}
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(V11.Wrap(NewUserToken("me", "pw", true, time.Unix(0, 0)).Header(), []byte(`<a xmlns="urn:a"><b/></a>`)))
	f.Add(V11.Fault(Sender, "a", "b"))
	f.Add(V12.Fault(Credentials, "a", "b"))
	f.Fuzz(func(t *testing.T, data []byte) {
		envelope, err := Unwrap(data)
		if err != nil {
			if value.AsError(err).Code == value.Internal {
				t.Fatal(err)
			}
			return
		}
		envelope.UserToken()
		if fault := envelope.Fault(); fault != nil {
			fault.Class()
		}
		for entry := range envelope.Entries() {
			entry.Text()
		}
		payload, err := envelope.Payload()
		if err == nil && payload != nil {
			_, err = xml.Format{}.Parse(payload)
		}
		if err != nil {
			t.Fatalf("the payload %q: %v", payload, err)
		}
	})
}
