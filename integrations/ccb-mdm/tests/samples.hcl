# A full message through each of the ten flows.

locals {
  samples = {
    sp_sync   = { point = local.sp, from = "ccb-sp-sync", to = "mdm-sp-sync" }
    sa_sync   = { point = local.sa, from = "ccb-sa-sync", to = "mdm-sa-sync" }
    batch_bd  = { point = local.bds.batch_bd, from = "ccb-bd", to = "mdm-bd" }
    online_bd = { point = local.bds.online_bd, from = "ccb-bd", to = "mdm-bd" }
    repl_read = { point = local.reads, from = "mdm-repl-read", to = "ccb-repl-read" }
  }
}

test "maps a request" {
  for_each = local.samples
  flow     = each.value.point.flow.request
  send { file = "samples/${each.value.from}-request.xml" }
  expect {
    queue = each.value.point.queue.target_request
    file  = "samples/${each.value.to}-request.xml"
  }
}

test "maps a response" {
  for_each = local.samples
  flow     = each.value.point.flow.response
  send { file = "samples/${each.value.to}-response.xml" }
  expect {
    queue = each.value.point.queue.initiator_response
    file  = "samples/${each.value.from}-response.xml"
  }
}
