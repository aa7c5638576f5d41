<?xml version="1.0" encoding="UTF-8"?>
<sendDetails xmlns="urn:weir:ccb-mdm:ccb">
  <syncRequestId>04417290035561</syncRequestId>
  <sourceSystem>CCB</sourceSystem>
  <bo>C1-MDM1SPSyncRequest</bo>
  <boStatus>SENDREQUEST</boStatus>
  <createDateTime>2026-03-02T09:14:05-08:00</createDateTime>
  <statusDateTime>2026-03-02T09:15:00-08:00</statusDateTime>
  <version>3</version>
  <initialLoad>false</initialLoad>
  <mo>SP</mo>
  <pkValue1>0731264418</pkValue1>
  <initialSnapshot>
    <spInfo>
      <spId>0731264418</spId>
      <spType>E-COM</spType>
      <spStatus>R</spStatus>
      <spSourceStatus>D</spSourceStatus>
      <installDate>2014-06-17</installDate>
      <abolishDate>2026-12-31</abolishDate>
      <meterReadCycle>07</meterReadCycle>
      <meterReadRoute>0712</meterReadRoute>
      <meterReadSequence>140</meterReadSequence>
      <meterLocationDetails>North wall, behind the gate</meterLocationDetails>
      <characteristic>
        <characteristicType>VOLTAGE</characteristicType>
        <effectiveDate>2014-06-17</effectiveDate>
        <characteristicValue>120/208</characteristicValue>
      </characteristic>
      <characteristic>
        <characteristicType>FEEDER</characteristicType>
        <effectiveDate>2021-10-01</effectiveDate>
        <characteristicValue>SR-1104</characteristicValue>
      </characteristic>
    </spInfo>
    <premiseInfo>
      <premiseId>0731260952</premiseId>
      <premiseType>COMM</premiseType>
      <cisDivision>CA</cisDivision>
      <timeZone>US/PACIFIC</timeZone>
      <lifeSupport>false</lifeSupport>
      <address>
        <country>USA</country>
        <address1>418 Alder Street</address1>
        <address2>Unit B</address2>
        <city>Santa Rosa</city>
        <county>Sonoma</county>
        <state>CA</state>
        <postal>95404</postal>
      </address>
      <latitude>38.445120</latitude>
      <longitude>-122.709870</longitude>
    </premiseInfo>
  </initialSnapshot>
  <finalSnapshot>
    <spInfo>
      <spId>0731264418</spId>
      <spType>E-COM</spType>
      <spStatus>R</spStatus>
      <spSourceStatus>C</spSourceStatus>
      <installDate>2014-06-17</installDate>
      <meterReadCycle>07</meterReadCycle>
      <meterReadRoute>0712</meterReadRoute>
      <meterReadSequence>140</meterReadSequence>
      <meterLocationDetails>North wall, behind the gate</meterLocationDetails>
      <characteristic>
        <characteristicType>VOLTAGE</characteristicType>
        <effectiveDate>2014-06-17</effectiveDate>
        <characteristicValue>120/208</characteristicValue>
      </characteristic>
      <characteristic>
        <characteristicType>FEEDER</characteristicType>
        <effectiveDate>2021-10-01</effectiveDate>
        <characteristicValue>SR-1104</characteristicValue>
      </characteristic>
    </spInfo>
    <premiseInfo>
      <premiseId>0731260952</premiseId>
      <premiseType>COMM</premiseType>
      <cisDivision>CA</cisDivision>
      <timeZone>US/PACIFIC</timeZone>
      <lifeSupport>false</lifeSupport>
      <address>
        <country>USA</country>
        <address1>418 Alder Street</address1>
        <address2>Unit B</address2>
        <city>Santa Rosa</city>
        <county>Sonoma</county>
        <state>CA</state>
        <postal>95404</postal>
      </address>
      <latitude>38.445120</latitude>
      <longitude>-122.709870</longitude>
    </premiseInfo>
  </finalSnapshot>
</sendDetails>
