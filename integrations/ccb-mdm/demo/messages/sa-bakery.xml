<?xml version="1.0" encoding="UTF-8"?>
<sendDetails xmlns="urn:weir:ccb-mdm:ccb">
  <syncRequestId>04417290035578</syncRequestId>
  <sourceSystem>CCB</sourceSystem>
  <bo>C1-MDM1SASyncRequest</bo>
  <boStatus>SENDREQUEST</boStatus>
  <createDateTime>2026-03-02T09:14:05-08:00</createDateTime>
  <statusDateTime>2026-03-02T09:15:00-08:00</statusDateTime>
  <version>3</version>
  <initialLoad>false</initialLoad>
  <mo>SA</mo>
  <pkValue1>0582937710</pkValue1>
  <finalSnapshot>
    <saInfo>
      <saId>0582937710</saId>
      <cisDivision>CA</cisDivision>
      <saType>E-COM</saType>
      <saStatus>20</saStatus>
      <startDate>2026-03-02</startDate>
      <sicCode>5461</sicCode>
      <rateHistory>
        <effectiveDate>2026-03-02</effectiveDate>
        <rateSchedule>EC-FLAT</rateSchedule>
      </rateHistory>
      <rateHistory>
        <effectiveDate>2026-03-16</effectiveDate>
        <rateSchedule>EC-TOU</rateSchedule>
      </rateHistory>
      <saSp>
        <saSpId>0582931146</saSpId>
        <spId>0731264418</spId>
        <startDateTime>2026-03-02T00:00:00-08:00</startDateTime>
        <usageFlag>+</usageFlag>
        <usePercent>100</usePercent>
      </saSp>
      <characteristic>
        <characteristicType>NET-METER</characteristicType>
        <effectiveDate>2026-03-02</effectiveDate>
        <characteristicValue>N</characteristicValue>
      </characteristic>
    </saInfo>
    <accountInfo>
      <accountId>0582930064</accountId>
      <customerClass>COM</customerClass>
      <billCycle>07</billCycle>
      <setUpDate>2026-02-24</setUpDate>
    </accountInfo>
    <personInfo>
      <personId>0093318275</personId>
      <personOrBusiness>B</personOrBusiness>
      <name>Núñez &amp; Daughters Bakery</name>
      <email>accounts@nunez-bakery.example</email>
      <phone>
        <phoneType>BUSN</phoneType>
        <phoneNumber>(707) 555-0142</phoneNumber>
        <extension>12</extension>
      </phone>
      <mailingAddress>
        <country>USA</country>
        <address1>418 Alder Street</address1>
        <address2>Unit B</address2>
        <city>Santa Rosa</city>
        <county>Sonoma</county>
        <state>CA</state>
        <postal>95404</postal>
      </mailingAddress>
    </personInfo>
  </finalSnapshot>
</sendDetails>
