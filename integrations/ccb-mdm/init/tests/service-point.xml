<?xml version="1.0" encoding="UTF-8"?>
<sendDetails xmlns="urn:weir:ccb-mdm:ccb">
  <syncRequestId>04417290035561</syncRequestId>
  <sourceSystem>CCB</sourceSystem>
  <createDateTime>2026-03-02T09:14:05-08:00</createDateTime>
  <initialLoad>false</initialLoad>
  <mo>SP</mo>
  <pkValue1>0731264418</pkValue1>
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
    </premiseInfo>
  </finalSnapshot>
</sendDetails>
