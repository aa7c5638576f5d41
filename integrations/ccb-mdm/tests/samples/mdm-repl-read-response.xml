<?xml version="1.0" encoding="UTF-8"?>
<replacementReadFailure xmlns="urn:weir:ccb-mdm:mdm">
  <notificationId>90551730026604</notificationId>
  <accountExternalId>0582930064</accountExternalId>
  <spExternalId>0731264418</spExternalId>
  <exceptionInfo>
    <sequence>1</sequence>
    <messageCategory>11114</messageCategory>
    <errorCode>NO_BILL_IN_PERIOD</errorCode>
    <messageText>11201: Account 0582930064 has no frozen bill segment in the period.</messageText>
    <messageParameters>
      <parameterSequence>1</parameterSequence>
      <messageParameterValue>0582930064</messageParameterValue>
    </messageParameters>
  </exceptionInfo>
</replacementReadFailure>
