<?xml version="1.0" encoding="UTF-8"?>
<sendDetails xmlns="urn:weir:ccb-mdm:ccb">
  <usageId>058293771059</usageId>
  <sourceSystem>CCB</sourceSystem>
  <saId>0582937710</saId>
  <accountId>0582930064</accountId>
  <billSegmentId>058293779915</billSegmentId>
  <billMode>ONLINE</billMode>
  <user>MRIVERA</user>
  <intervalPeriod>
    <startDateTime>2026-03-02T00:00:00-08:00</startDateTime>
    <endDateTime>2026-04-01T00:00:00-07:00</endDateTime>
  </intervalPeriod>
  <ratePeriod>
    <startDateTime>2026-03-02T00:00:00-08:00</startDateTime>
    <endDateTime>2026-03-16T00:00:00-07:00</endDateTime>
    <rateSchedule>EC-FLAT</rateSchedule>
  </ratePeriod>
  <ratePeriod>
    <startDateTime>2026-03-16T00:00:00-07:00</startDateTime>
    <endDateTime>2026-04-01T00:00:00-07:00</endDateTime>
    <rateSchedule>EC-TOU</rateSchedule>
  </ratePeriod>
</sendDetails>
