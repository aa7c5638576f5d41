# With no check against the schemas, the mappings still refuse what they cannot do without.

bundle "ccb_mdm" {
  source            = "../.."
  dvms              = "../../../../dvms/ccb-mdm"
  validate_messages = false
}

bundle "make" { source = "../make" }

locals {
  sp    = bundle.ccb_mdm.sp_sync
  reads = bundle.ccb_mdm.repl_read
  syncs = { sp_sync = local.sp, sa_sync = bundle.ccb_mdm.sa_sync }
  bds   = { batch_bd = bundle.ccb_mdm.batch_bd, online_bd = bundle.ccb_mdm.online_bd }
}

test "names the sync request that lacks a value" {
  for_each = local.syncs
  flow     = each.value.flow.request
  send { body = { sendDetails = { syncRequestId = "007", pkValue1 = "01" } } }
  expect {
    queue = each.value.queue.initiator_response
    error { code = "missing_value" }
    check = [body.updateSyncRequest.syncRequestId == "007", body.updateSyncRequest.exceptionInfo.messageNumber == 11001]
  }
}

test "names the usage request that lacks a value" {
  for_each = local.bds
  flow     = each.value.flow.request
  send { body = { sendDetails = { usageId = "007" } } }
  expect {
    queue = each.value.queue.initiator_response
    error { message = "saId" }
    check = [body.updateUsage.usageId == "007", matches("^missing_value: .*saId", body.updateUsage.exceptionInfo.comments)]
  }
}

test "tells MDM which notice lacks a value" {
  flow = local.reads.flow.request
  send { body = { replacementReadNotification = { notificationId = "007" } } }
  expect {
    queue = local.reads.queue.initiator_response
    error { message = "accountExternalId" }
    check = [
      body.replacementReadFailure.notificationId == "007",
      body.replacementReadFailure.exceptionInfo.errorCode == 11001,
      matches("^missing_value: .*accountExternalId", body.replacementReadFailure.exceptionInfo.messageText),
    ]
  }
}

test "bills nothing of a response with a bad quantity" {
  for_each = local.bds
  flow     = each.value.flow.response
  send { body = bundle::make::mapping::bd_response({ quantity = "1,5" }, 1) }
  expect {
    queue = each.value.queue.initiator_response
    error { code = "not_number" }
    check = [body.updateUsage.usageId == "007", body.updateUsage.usagePeriods == null]
  }
}

test "cuts an error's text to what CC&B holds" {
  flow = local.sp.flow.response
  send { body = { syncResponse = { externalReferenceId = "007", exceptionInfo = { errorCode = "X", messageText = padleft("", 300, "é") } } } }
  expect {
    queue = local.sp.queue.initiator_response
    check = strlen(body.updateSyncRequest.exceptionInfo.comments) == 254
  }
}
