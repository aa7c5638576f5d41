<?xml version="1.0" encoding="UTF-8"?>
<syncResponse xmlns="urn:weir:ccb-mdm:mdm">
  <syncRequestId>77120458800247</syncRequestId>
  <externalReferenceId>04417290035578</externalReferenceId>
  <externalSystem>CCB</externalSystem>
  <statusDateTime>2026-03-02T09:15:06-08:00</statusDateTime>
  <exceptionInfo>
    <sequence>1</sequence>
    <errorCode>SP_NOT_FOUND</errorCode>
    <messageText>Service point 0731264418 does not exist.</messageText>
    <messageParameters>
      <parameterSequence>1</parameterSequence>
      <messageParameterValue>0731264418</messageParameterValue>
    </messageParameters>
  </exceptionInfo>
</syncResponse>
