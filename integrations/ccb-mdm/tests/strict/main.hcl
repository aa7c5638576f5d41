# Every ThrowException flag is on.

bundle "ccb_mdm" {
  source = "../.."
  dvms   = "../../../../dvms/ccb-mdm"
  throw_exception = {
    country = true, cis_division = true, sa_type = true, sa_status = true, sic = true, rate_info = true
    bdi     = true, tou = true, uom = true, usage_type = true
  }
}

bundle "make" { source = "../make" }

locals {
  sp  = bundle.ccb_mdm.sp_sync
  sa  = bundle.ccb_mdm.sa_sync
  bds = { batch_bd = bundle.ccb_mdm.batch_bd, online_bd = bundle.ccb_mdm.online_bd }

  misses = concat(
    [for table in ["country", "cis_division"] :
    { point = local.sp, way = "request", table = table, body = bundle::make::mapping::sp({ (table) = "00X" }, 1) }],
    [for table in ["country", "cis_division", "sa_type", "sa_status", "sic", "rate_info"] :
    { point = local.sa, way = "request", table = table, body = bundle::make::mapping::sa({ (table) = "00X" }, 1) }],
    [for point in local.bds :
    { point = point, way = "request", table = "rate_info", body = bundle::make::mapping::bd_request({ rate_info = "00X" }, 1) }],
    flatten([for point in local.bds : [for table in ["uom", "tou", "bdi", "usage_type"] :
    { point = point, way = "response", table = table, body = bundle::make::mapping::bd_response({ (table) = "00X" }, 1) }]]),
  )
}

test "answers a DVM miss" {
  for_each = { for miss in local.misses : "${miss.point.queue.initiator_request.name}.${miss.table}" => miss }
  flow     = each.value.point.flow[each.value.way]
  send { body = each.value.body }
  expect {
    queue = each.value.point.queue.initiator_response
    error { code = "dvm_miss" }
    check = [
      children(children(body)[0])[0] == "007",
      one(descendants(body, "messageCategory")) == 11114,
      one(descendants(body, "messageNumber")) == 11401,
      endswith(lower(error.dvm), replace(each.value.table, "_", "")),
      join(" ", descendants(body, "messageParameterValue")) == "${error.dvm} 00X",
    ]
  }
}

test "reads neither the UOM nor the TOU table beside a BDI" {
  for_each = local.bds
  flow     = each.value.flow.response
  send { body = bundle::make::mapping::bd_response({ bdi = "PEAK_DEMAND", uom = "00X", tou = "00X" }, 1) }
  expect {
    queue = each.value.queue.initiator_response
    check = one(descendants(body, "sqi")) == "MAXDMD"
  }
}

test "takes an absent code for no miss" {
  flow = local.sa.flow.request
  send { body = bundle::make::mapping::sa({ sic = null }, 1) }
  expect {
    queue = local.sa.queue.target_request
    check = body["D1-SyncRequestInbound"].transformed.sic == null
  }
}
