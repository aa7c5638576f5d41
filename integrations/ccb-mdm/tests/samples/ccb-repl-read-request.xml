<?xml version="1.0" encoding="UTF-8"?>
<replacementRead xmlns="urn:weir:ccb-mdm:ccb">
  <externalReferenceId>90551730026604</externalReferenceId>
  <externalSystem>MDM</externalSystem>
  <accountId>0582930064</accountId>
  <saId>0582937710</saId>
  <spId>0731264418</spId>
  <badgeNumber>E00482913</badgeNumber>
  <startDateTime>2026-03-16T00:00:00-07:00</startDateTime>
  <endDateTime>2026-04-01T00:00:00-07:00</endDateTime>
  <reason>ESTIMATE_REPLACED</reason>
</replacementRead>
