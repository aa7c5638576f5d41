package web_test

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/value"
)

const (
	soap11 = "http://schemas.xmlsoap.org/soap/envelope/"
	soap12 = "http://www.w3.org/2003/05/soap-envelope"
)

func envelope(namespace, payload string) string {
	return `<?xml version="1.0"?><e:Envelope xmlns:e="` + namespace + `"><e:Header><trace>t1</trace></e:Header><e:Body>` + payload + `</e:Body></e:Envelope>`
}

func TestSOAPRoundTrip(t *testing.T) {
	for version, c := range map[string]struct{ namespace, contentType, action string }{
		"1.1": {soap11, "text/xml; charset=utf-8", `"urn:find"`},
		"1.2": {soap12, `application/soap+xml; charset=utf-8; action="urn:find"`, ""},
	} {
		api := serve(t, answers(200, envelope(c.namespace, `<r:found xmlns:r="urn:r"><n>007</n></r:found>`)))
		s := newSite(t, api.URL, `soap = "`+version+`"`,
			call(`action = "urn:find";;soap_header = { tenant = "a<b" }`)+`;;map { body = { n = body["{urn:r}found"].n } }`)
		s.publishes("<?xml version='1.0' encoding='ISO-8859-1'?><find xmlns='urn:q'>\xe9</find>", "<n>007</n>")
		got := api.last()
		equal(t, "content type", got.Header.Get("Content-Type"), c.contentType)
		equal(t, "action", got.Header.Get("SOAPAction"), c.action)
		equal(t, "envelope", got.body, `<soap:Envelope xmlns:soap="`+c.namespace+`"><soap:Header><tenant>a&lt;b</tenant></soap:Header>`+
			`<soap:Body><find xmlns="urn:q">é</find></soap:Body></soap:Envelope>`)
		s.fails(envelope(c.namespace, "<a/>"), value.Business, "not_soap", "already a SOAP envelope")
	}
}

func TestSOAPReplies(t *testing.T) {
	const v11, v12 = `soap = "1.1"`, `soap = "1.2"`
	fault11 := func(code string) string {
		return envelope(soap11, "<e:Fault><faultcode>"+code+"</faultcode><faultstring>No.</faultstring><detail><id>9</id></detail></e:Fault>")
	}
	fault12 := func(code, subcode string) string {
		return envelope(soap12, "<e:Fault><e:Code><e:Value>e:"+code+"</e:Value><e:Subcode><e:Value>x:"+subcode+
			"</e:Value></e:Subcode></e:Code><e:Reason><e:Text>No.</e:Text></e:Reason></e:Fault>")
	}
	for _, c := range []struct {
		connection  string
		status      int
		body        string
		class       value.Class
		code, words string
	}{
		{v11, 500, fault11("e:Client.Account"), value.Business, "soap_fault", "Client.Account: No."},
		{v11, 200, fault11("e:Client"), value.Business, "soap_fault", "Client: No."},
		{v11, 401, fault11("e:Client"), value.Technical, "soap_fault", "Client: No."},
		{v11, 500, fault11("e:Server"), value.Technical, "soap_fault", "Server: No."},
		{v11, 500, fault11("wsse:FailedAuthentication"), value.Technical, "soap_fault", "No."},
		{v12, 400, fault12("Sender", "Account"), value.Business, "soap_fault", "Sender.Account: No."},
		{v12, 400, fault12("Sender", "FailedAuthentication"), value.Technical, "soap_fault", "No."},
		{v12, 500, fault12("Receiver", "Busy"), value.Technical, "soap_fault", "Receiver.Busy: No."},
		{v11 + `;;error {;;when = response.fault.detail.id == 9;;class = "business";;code = "no_account";;}`, 500, fault11("e:Server"), value.Business, "no_account", "No."},
		{v11, 200, envelope(soap11, "<a/><b/>"), value.Technical, "bad_reply", "more than one element"},
		{v11, 502, "<html><hr>", value.Technical, "http_502", "<html>"},
	} {
		bothWays(t, c.connection, call(""), reply(c.status, c.body), func(s *site) { s.fails("<a/>", c.class, c.code, c.words) })
	}
	bothWays(t, v11, call(""), reply(202, ""), func(s *site) { s.publishes("<a/>", "<a/>") })
	bothWays(t, v11, call(""), reply(200, envelope(soap11, "")), func(s *site) { s.publishes("<a/>", "<a/>") })
	bothWays(t, v11, call("result = { t = response.soap_header.trace }"), reply(200, envelope(soap11, "")), func(s *site) { s.publishes("<a/>", "<t>t1</t>") })
	newSite(t, serve(t, answers(200, "<html/>")).URL, v11, call("")).fails("<a/>", value.Technical, "bad_reply", "not a SOAP Envelope")
}

func TestUserToken(t *testing.T) {
	for _, digest := range []bool{false, true} {
		echo := func(w http.ResponseWriter, r seen) {
			answers(500, "bad "+r.body[strings.Index(r.body, "#Password"):])(w, r)
		}
		api, other := serve(t, echo), serve(t, answers(202, ""))
		connection := fmt.Sprintf(`soap = "1.1";;ws_security {;;username = "me";;password = var.secret;;digest = %t;;}`, digest)
		newSite(t, api.URL, connection, call("")).fails("<a/>", value.Technical, "http_500", "bad")
		var sent struct {
			Token struct{ Username, Password, Nonce, Created string } `xml:"Header>Security>UsernameToken"`
		}
		if err := xml.Unmarshal([]byte(api.last().body), &sent); err != nil {
			t.Fatal(err)
		}
		want := secret
		if digest {
			nonce, _ := base64.StdEncoding.DecodeString(sent.Token.Nonce)
			sum := sha1.Sum([]byte(string(nonce) + sent.Token.Created + secret))
			want = base64.StdEncoding.EncodeToString(sum[:])
		}
		equal(t, "token", sent.Token.Username+" "+sent.Token.Password, "me "+want)

		newSite(t, api.URL, connection, call(fmt.Sprintf("url = %q", other.URL))).publishes("<a/>", "<a/>")
		equal(t, "a token at another host", strings.Contains(other.last().body, "Security"), false)
	}
}
