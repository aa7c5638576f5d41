<?xml version="1.0" encoding="UTF-8"?>
<D1-SyncRequestInbound xmlns="urn:weir:ccb-mdm:mdm">
  <externalReferenceId>04417290035578</externalReferenceId>
  <externalSystem>CCB</externalSystem>
  <initialLoad>false</initialLoad>
  <targetMo>D1-US</targetMo>
  <externalPkValue1>0582937710</externalPkValue1>
  <requestDateTime>2026-03-02T09:14:05-08:00</requestDateTime>
  <transformed>
    <externalId>0582937710</externalId>
    <division>CALIFORNIA</division>
    <subscriptionType>ELECTRIC_COMMERCIAL</subscriptionType>
    <status>ACTIVE</status>
    <startDate>2026-03-02</startDate>
    <sic>RETAIL_BAKERY</sic>
    <account>
      <externalId>0582930064</externalId>
      <customerClass>COM</customerClass>
      <billCycle>07</billCycle>
    </account>
    <contact>
      <externalId>0093318275</externalId>
      <isBusiness>true</isBusiness>
      <name>Núñez &amp; Daughters Bakery</name>
      <email>accounts@nunez-bakery.example</email>
      <phone>
        <phoneType>BUSN</phoneType>
        <number>(707) 555-0142</number>
        <extension>12</extension>
      </phone>
      <address>
        <country>US</country>
        <addressFormat>US_STANDARD</addressFormat>
        <line>418 Alder Street</line>
        <line>Unit B</line>
        <city>Santa Rosa</city>
        <county>Sonoma</county>
        <region>CA</region>
        <postalCode>95404</postalCode>
      </address>
    </contact>
    <rate>
      <startDate>2026-03-02</startDate>
      <rateSchedule>COM_FLAT</rateSchedule>
      <rateCode>C1</rateCode>
      <rateFormCode>FLAT</rateFormCode>
      <jurisdiction>CPUC</jurisdiction>
    </rate>
    <rate>
      <startDate>2026-03-16</startDate>
      <rateSchedule>COM_TOU</rateSchedule>
      <rateCode>C6</rateCode>
      <rateFormCode>TOU</rateFormCode>
      <jurisdiction>CPUC</jurisdiction>
    </rate>
    <servicePoint>
      <externalId>0731264418</externalId>
      <startDateTime>2026-03-02T00:00:00-08:00</startDateTime>
      <usage>+</usage>
      <usePercent>100</usePercent>
    </servicePoint>
    <attribute>
      <name>NET-METER</name>
      <value>N</value>
      <startDate>2026-03-02</startDate>
    </attribute>
  </transformed>
</D1-SyncRequestInbound>
