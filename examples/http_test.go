package examples_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/soap"
)

func TestSOAPExtension(t *testing.T) {
	fault, err := os.ReadFile("soap-extension/tests/unknown-postcode.xml")
	orFatal(t, err)
	crews := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		envelope, err := soap.Unwrap(data)
		if err != nil || envelope.UserToken().Proof != envelope.UserToken().ProofOf("sesame") {
			t.Errorf("the service got %s", data)
		}
		if strings.Contains(string(data), `<findCrew xmlns="urn:example:crews"><postcode>02134<`) {
			w.Write(soap.V11.Wrap(nil, []byte("<findCrewResponse><crew>North</crew></findCrewResponse>")))
			return
		}
		w.WriteHeader(http.StatusInternalServerError)
		w.Write(fault)
	}))
	defer crews.Close()
	h, _ := serveExample(t, "soap-extension", "crews_url="+crews.URL, "crews_password=sesame")
	for _, postcode := range []string{"99999", "02134"} {
		body := "<install><meter>M-1</meter><postcode>" + postcode + "</postcode></install>"
		orFatal(t, h.Broker.Publish(t.Context(), broker.Outgoing{Queue: "installs", Message: broker.Message{ID: postcode, Body: []byte(body)}}))
	}
	if got := string(firstOn(t, h, "work_orders").Body); got != "<workOrder><meter>M-1</meter><postcode>02134</postcode><crew>North</crew></workOrder>" {
		t.Errorf("the work order is %s", got)
	}
	if parked := firstOn(t, h, "installsError"); parked.ID != "99999" || parked.Headers["weir-error-code"] != "no_crew" {
		t.Errorf("parked %s with %v", parked.ID, parked.Headers)
	}
}

func TestHTTPGateway(t *testing.T) {
	billed := make(chan string, 8)
	billing := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		billed <- password + " " + r.RequestURI + " " + string(data)
	}))
	defer billing.Close()
	_, url := serveExample(t, "http-gateway", "billing_url="+billing.URL, "billing_password=sesame", "head_end_token=right")
	for _, c := range []struct {
		token, read string
		status      int
	}{
		{"wrong", `{"at":"0","kwh":1}`, 401},
		{"right", `{"at":"1","kwh":12.50}`, 202},
		{"right", `{"at":"1","kwh":12.50}`, 202},
		{"right", `{"at":"2","kwh":-1}`, 422},
		{"right", `{"at":"3","kwh":7}`, 202},
	} {
		request, _ := http.NewRequest(http.MethodPost, url+"/meters/M-1/reads", strings.NewReader(c.read))
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := http.DefaultClient.Do(request)
		orFatal(t, err)
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%s: got %d, want %d", c.read, response.StatusCode, c.status)
		}
	}
	for _, want := range []string{`{"readAt":"1","quantity":12.50}`, `{"readAt":"3","quantity":7}`} {
		select {
		case got := <-billed:
			if got != "sesame /usage/M-1 "+want {
				t.Errorf("billing got %s, want %s", got, want)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("billing never got %s", want)
		}
	}
}

func TestSOAPOrders(t *testing.T) {
	h, url := serveExample(t, "soap-orders", "portal_password=sesame")
	const number = "f654804d-d07a-577b-afcb-d828b102a5ca"
	order := textOf(t, "soap-orders/tests/order.xml")
	for _, c := range []struct {
		request, answer string
		status          int
	}{
		{order, "<number>" + number + "</number>", 200},
		{strings.Replace(order, "sesame", "barley", 1), "FailedAuthentication", 500},
		{strings.Replace(order, "urgent>1", "urgent>soon", 1), "/orderVisit/urgent", 500},
	} {
		response, err := http.Post(url+"/ws/visits", "text/xml", strings.NewReader(c.request))
		orFatal(t, err)
		answer, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != c.status || !strings.Contains(string(answer), c.answer) {
			t.Errorf("got %d %s, want %d with %s", response.StatusCode, answer, c.status, c.answer)
		}
	}
	want := `{"number":"` + number + `","account":"00417","urgent":true,"meters":[{"id":"M-1","task":"Read & seal"}]}`
	if got := waitingOn(t, h, "visits"); !slices.Equal(got, []string{want}) {
		t.Errorf("the queue holds %s", got)
	}
}
