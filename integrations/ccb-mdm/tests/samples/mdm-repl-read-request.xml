<?xml version="1.0" encoding="UTF-8"?>
<replacementReadNotification xmlns="urn:weir:ccb-mdm:mdm">
  <notificationId>90551730026604</notificationId>
  <sourceSystem>MDM</sourceSystem>
  <accountExternalId>0582930064</accountExternalId>
  <usExternalId>0582937710</usExternalId>
  <spExternalId>0731264418</spExternalId>
  <meterId>E00482913</meterId>
  <startDateTime>2026-03-16T00:00:00-07:00</startDateTime>
  <stopDateTime>2026-04-01T00:00:00-07:00</stopDateTime>
  <reason>ESTIMATE_REPLACED</reason>
</replacementReadNotification>
