<?xml version="1.0" encoding="UTF-8"?>
<updateSyncRequest xmlns="urn:weir:ccb-mdm:ccb">
  <syncRequestId>04417290035561</syncRequestId>
  <externalSystem>OU_MDM_01</externalSystem>
  <externalId>660214873390</externalId>
</updateSyncRequest>
