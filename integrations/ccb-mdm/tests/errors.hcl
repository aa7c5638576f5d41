locals {
  flows = merge([for name, sample in local.samples : {
    for way, flow in sample.point.flow : "${name}.${way}" => { flow = flow, answers = sample.point.queue.initiator_response }
  }]...)
}

test "answers what it cannot read" {
  for_each = local.flows
  flow     = each.value.flow
  send {
    body           = "<sendDetails><cut"
    correlation_id = "c1"
  }
  send { body = "" }
  send { body = "<a\u0001\uFFFE>" }
  send { body = "<other/>" }
  expect {
    queue = each.value.answers
    error { code = "unparsable" }
    check = [
      descendants(body, "messageCategory")[0] == 11114,
      one(concat(descendants(body, "messageNumber"), descendants(body, "errorCode"))) == 11001,
      message.correlation_id == "c1",
    ]
  }
  expect {
    queue = each.value.answers
    count = 2
    error { code = "unparsable" }
  }
  expect {
    queue = each.value.answers
    error { code = "wrong_root" }
  }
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
