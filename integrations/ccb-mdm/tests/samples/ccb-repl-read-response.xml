<?xml version="1.0" encoding="UTF-8"?>
<replacementReadResponse xmlns="urn:weir:ccb-mdm:ccb">
  <externalReferenceId>90551730026604</externalReferenceId>
  <accountId>0582930064</accountId>
  <spId>0731264418</spId>
  <exceptionInfo>
    <sequence>1</sequence>
    <messageCategory>11114</messageCategory>
    <messageNumber>11201</messageNumber>
    <comments>Account 0582930064 has no frozen bill segment in the period.</comments>
    <messageParameters>
      <parameterSequence>1</parameterSequence>
      <messageParameterValue>0582930064</messageParameterValue>
    </messageParameters>
  </exceptionInfo>
</replacementReadResponse>
