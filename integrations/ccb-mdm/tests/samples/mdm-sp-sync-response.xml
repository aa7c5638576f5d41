<?xml version="1.0" encoding="UTF-8"?>
<syncResponse xmlns="urn:weir:ccb-mdm:mdm">
  <syncRequestId>77120458800213</syncRequestId>
  <externalReferenceId>04417290035561</externalReferenceId>
  <externalSystem>CCB</externalSystem>
  <productionPkValue>660214873390</productionPkValue>
  <statusDateTime>2026-03-02T09:15:04-08:00</statusDateTime>
</syncResponse>
