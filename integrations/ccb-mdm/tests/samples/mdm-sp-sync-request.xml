<?xml version="1.0" encoding="UTF-8"?>
<D1-SyncRequestInbound xmlns="urn:weir:ccb-mdm:mdm">
  <externalReferenceId>04417290035561</externalReferenceId>
  <externalSystem>CCB</externalSystem>
  <initialLoad>false</initialLoad>
  <targetMo>D1-SP</targetMo>
  <externalPkValue1>0731264418</externalPkValue1>
  <requestDateTime>2026-03-02T09:14:05-08:00</requestDateTime>
  <original>
    <externalId>0731264418</externalId>
    <servicePointType>E-COM</servicePointType>
    <status>R</status>
    <sourceStatus>D</sourceStatus>
    <division>CALIFORNIA</division>
    <startDate>2014-06-17</startDate>
    <stopDate>2026-12-31</stopDate>
    <measurementCycle>
      <cycle>07</cycle>
      <route>0712</route>
      <routeSequence>140</routeSequence>
    </measurementCycle>
    <location>
      <externalPremiseId>0731260952</externalPremiseId>
      <premiseType>COMM</premiseType>
      <timeZone>US/PACIFIC</timeZone>
      <lifeSupport>false</lifeSupport>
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
      <latitude>38.445120</latitude>
      <longitude>-122.709870</longitude>
      <directions>North wall, behind the gate</directions>
    </location>
    <attribute>
      <name>VOLTAGE</name>
      <value>120/208</value>
      <startDate>2014-06-17</startDate>
    </attribute>
    <attribute>
      <name>FEEDER</name>
      <value>SR-1104</value>
      <startDate>2021-10-01</startDate>
    </attribute>
  </original>
  <transformed>
    <externalId>0731264418</externalId>
    <servicePointType>E-COM</servicePointType>
    <status>R</status>
    <sourceStatus>C</sourceStatus>
    <division>CALIFORNIA</division>
    <startDate>2014-06-17</startDate>
    <measurementCycle>
      <cycle>07</cycle>
      <route>0712</route>
      <routeSequence>140</routeSequence>
    </measurementCycle>
    <location>
      <externalPremiseId>0731260952</externalPremiseId>
      <premiseType>COMM</premiseType>
      <timeZone>US/PACIFIC</timeZone>
      <lifeSupport>false</lifeSupport>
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
      <latitude>38.445120</latitude>
      <longitude>-122.709870</longitude>
      <directions>North wall, behind the gate</directions>
    </location>
    <attribute>
      <name>VOLTAGE</name>
      <value>120/208</value>
      <startDate>2014-06-17</startDate>
    </attribute>
    <attribute>
      <name>FEEDER</name>
      <value>SR-1104</value>
      <startDate>2021-10-01</startDate>
    </attribute>
  </transformed>
</D1-SyncRequestInbound>
