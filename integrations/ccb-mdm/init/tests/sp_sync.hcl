# This runs against the site's own code tables, so change it when you replace their rows.

test "translates a service point's country" {
  flow = bundle.ccb_mdm.sp_sync.flow.request
  send { file = "service-point.xml" }
  expect {
    queue = bundle.ccb_mdm.sp_sync.queue.target_request
    check = body["D1-SyncRequestInbound"].transformed.location.address.country == "US"
  }
}
