<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Body>
    <s:Fault>
      <faultcode>s:Server</faultcode>
      <faultstring>No crew serves that postcode.</faultstring>
      <detail><reason>UNKNOWN_POSTCODE</reason></detail>
    </s:Fault>
  </s:Body>
</s:Envelope>
