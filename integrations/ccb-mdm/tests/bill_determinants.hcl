test "repeats rate periods" {
  for_each = local.bd_repeats
  flow     = each.value.point.flow.request
  send { body = bundle::make::mapping::bd_request({}, each.value.n) }
  expect {
    queue = each.value.point.queue.target_request
    check = length(body["D2-UsageTransactionRequestInbound"].dateBreaks) == each.value.n
  }
}

test "passes on an unknown rate" {
  for_each = local.bds
  flow     = each.value.flow.request
  send { body = bundle::make::mapping::bd_request({ rate_info = "00X" }, 1) }
  expect {
    queue = each.value.queue.target_request
    check = [
      body["D2-UsageTransactionRequestInbound"].dateBreaks.rateSchedule == "00X",
      body["D2-UsageTransactionRequestInbound"].dateBreaks.rateCode == null,
    ]
  }
}

test "repeats periods, quantities and reads" {
  for_each = local.bd_repeats
  flow     = each.value.point.flow.response
  send { body = bundle::make::mapping::bd_response({}, each.value.n) }
  expect {
    queue = each.value.point.queue.initiator_response
    check = [
      length(body.updateUsage.usagePeriods.usagePeriodsList) == each.value.n,
      length(descendants(body, "serviceQuantitiesList")) == each.value.n * each.value.n,
      length(body.updateUsage.reads.readsList) == each.value.n,
      [for quantity in descendants(body, "quantity") : quantity == "10.50"],
    ]
  }
}

mapping "codes" {
  description = "The usage type, and the names and texts of the only quantity's codes."
  params      = ["doc"]
  value = join(" ", concat(
    descendants(doc, "usageType"),
    [for code in children(one(descendants(doc, "serviceQuantitiesList"))) : "${name(code)}=${code}" if name(code) != "quantity"],
  ))
}

test "passes on unknown units, and lets a BDI override them" {
  for_each = local.bds
  flow     = each.value.flow.response
  send { body = bundle::make::mapping::bd_response({ usage_type = "A", uom = "B", tou = "C" }, 1) }
  send { body = bundle::make::mapping::bd_response({ bdi = "PEAK_DEMAND" }, 1) }
  send { body = bundle::make::mapping::bd_response({ bdi = "BILLING_DAYS" }, 1) }
  send { body = bundle::make::mapping::bd_response({ bdi = "D" }, 1) }
  send { body = bundle::make::mapping::bd_response({ bdi = "", tou = null }, 1) }
  expect {
    queue = each.value.queue.initiator_response
    check = mapping::codes(body) == "A uom=B tou=C"
  }
  expect {
    queue = each.value.queue.initiator_response
    check = mapping::codes(body) == "SCLR uom=KW tou=ON sqi=MAXDMD"
  }
  expect {
    queue = each.value.queue.initiator_response
    check = mapping::codes(body) == "SCLR sqi=DAYS"
  }
  expect {
    queue = each.value.queue.initiator_response
    check = mapping::codes(body) == "SCLR sqi=D"
  }
  expect {
    queue = each.value.queue.initiator_response
    check = mapping::codes(body) == "SCLR uom=TH"
  }
}

test "passes on a refusal, and a request to bill later" {
  for_each = local.bds
  flow     = each.value.flow.response
  send { body = bundle::make::mapping::usage({ exceptionInfo = bundle::make::mapping::mdm_errors(["NO_USAGE_IN_PERIOD", "NEW_CODE"]) }) }
  send { body = bundle::make::mapping::usage({ skip = { reason = "NO_READ", nextScheduledReadDate = "2026-02-03" } }) }
  expect {
    queue = each.value.queue.initiator_response
    check = [body.updateUsage.usageId == "007", join(" ", body.updateUsage.exceptionInfo[*].messageNumber) == "11103 11001"]
  }
  expect {
    queue = each.value.queue.initiator_response
    check = [body.updateUsage.skip.skipReason == "NO_READ", body.updateUsage.skip.nextReadDate == "2026-02-03"]
  }
}
