<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:v="urn:example:visits">
  <s:Header>
    <Security xmlns="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd" s:mustUnderstand="1">
      <UsernameToken><Username>portal</Username><Password>sesame</Password></UsernameToken>
    </Security>
  </s:Header>
  <s:Body>
    <v:orderVisit>
      <v:reference>R-7</v:reference>
      <v:account>00417</v:account>
      <v:urgent>1</v:urgent>
      <v:meter id="M-1">Read &amp; seal</v:meter>
    </v:orderVisit>
  </s:Body>
</s:Envelope>
