<?xml version="1.0" encoding="UTF-8"?>
<updateSyncRequest xmlns="urn:weir:ccb-mdm:ccb">
  <syncRequestId>04417290035578</syncRequestId>
  <externalSystem>OU_MDM_01</externalSystem>
  <exceptionInfo>
    <sequence>1</sequence>
    <messageCategory>11114</messageCategory>
    <messageNumber>11102</messageNumber>
    <comments>SP_NOT_FOUND: Service point 0731264418 does not exist.</comments>
    <messageParameters>
      <parameterSequence>1</parameterSequence>
      <messageParameterValue>0731264418</messageParameterValue>
    </messageParameters>
  </exceptionInfo>
</updateSyncRequest>
