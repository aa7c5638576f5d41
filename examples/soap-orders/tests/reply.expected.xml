<orderVisitResponse xmlns="urn:example:visits">
  <number>f654804d-d07a-577b-afcb-d828b102a5ca</number>
</orderVisitResponse>
