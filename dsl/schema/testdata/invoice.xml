<invoice xmlns="urn:invoice" xmlns:p="urn:party" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:xs="http://www.w3.org/2001/XMLSchema" version="2" copy="0">
  <number>AB-0042</number>
  <issued>2026-02-28</issued>
  <due xsi:nil="true"></due>
  <status>paid</status>
  <p:customer xmlns="" p:rank="7">
    <p:since>2019-05-01T08:00:00-07:00</p:since>
    <name>Ada Park</name>
    <kind>home</kind>
  </p:customer>
  <card>4000000000000002</card>
  <expires>2029-11</expires>
  <line position="1">
    <amount currency="USD">12.50</amount>
    <tiers>1 2 3</tiers>
  </line>
  <line position="last" xsi:type="MeteredLine">
    <amount currency="USD">-3</amount>
    <read>1.5e3</read>
    <read>1620</read>
    <at>2026-02-27T24:00:00Z</at>
  </line>
  <remark>Thank you</remark>
  <warning>en-GB</warning>
  <section>Terms <section>apply</section></section>
  <paid></paid>
  <extra p:rank="1">
    <p:score>12</p:score>
    <anything xmlns="">goes</anything>
    <remark>again</remark>
  </extra>
</invoice>
