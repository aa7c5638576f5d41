test "repeats a service point's characteristics" {
  for_each = local.repeats
  flow     = local.sp.flow.request
  send { body = bundle::make::mapping::sp({}, each.value) }
  expect {
    queue = local.sp.queue.target_request
    check = [
      length(body["D1-SyncRequestInbound"].transformed.attribute) == each.value,
      join("|", body["D1-SyncRequestInbound"].transformed.location.address.line) == "1 Elm Row|Rear|Bell 2",
      body["D1-SyncRequestInbound"].externalSystem == "OU_CCB_01",
      body["D1-SyncRequestInbound"].original == null,
      body["D1-SyncRequestInbound"].transformed.customElements == null,
    ]
  }
}

test "repeats an agreement's parts" {
  for_each = local.repeats
  flow     = local.sa.flow.request
  send { body = bundle::make::mapping::sa({}, each.value) }
  expect {
    queue = local.sa.queue.target_request
    check = [for part in ["rate", "servicePoint", "attribute", "phone"] : length(descendants(body, part)) == each.value]
  }
}

test "passes on a service point's unknown codes" {
  flow = local.sp.flow.request
  send { body = bundle::make::mapping::sp({ country = "MEX", cis_division = "BC" }, 0) }
  expect {
    queue = local.sp.queue.target_request
    check = [
      body["D1-SyncRequestInbound"].transformed.division == "BC",
      body["D1-SyncRequestInbound"].transformed.location.address.country == "MEX",
      body["D1-SyncRequestInbound"].transformed.location.address.addressFormat == null,
    ]
  }
}

test "passes on an agreement's unknown code" {
  for_each = { country = "country", cis_division = "division", sa_type = "subscriptionType", sa_status = "status", sic = "sic", rate_info = "rateSchedule" }
  flow     = local.sa.flow.request
  send { body = bundle::make::mapping::sa({ (each.key) = "00X" }, 1) }
  expect {
    queue = local.sa.queue.target_request
    check = one(descendants(body, each.value)) == "00X"
  }
}

test "acknowledges with none, one and many errors" {
  for_each = local.syncs
  flow     = each.value.flow.response
  send { body = bundle::make::mapping::sync_ack([]) }
  send { body = bundle::make::mapping::sync_ack(["SP_NOT_FOUND"]) }
  send { body = bundle::make::mapping::sync_ack(["NEW_CODE", "US_NOT_FOUND"]) }
  expect {
    queue = each.value.queue.initiator_response
    check = [body.updateSyncRequest.syncRequestId == "007", length(body.updateSyncRequest.exceptionInfo) == 0]
  }
  expect {
    queue = each.value.queue.initiator_response
    check = body.updateSyncRequest.exceptionInfo.messageNumber == 11102
  }
  expect {
    queue = each.value.queue.initiator_response
    check = [
      join(" ", body.updateSyncRequest.exceptionInfo[*].messageNumber) == "11001 11101",
      body.updateSyncRequest.exceptionInfo[0].comments == "NEW_CODE: Refused.",
    ]
  }
}

test "keeps an empty characteristic, whose value MDM requires" {
  flow = local.sp.flow.request
  send { body = set(bundle::make::mapping::sp({}, 1).sendDetails.finalSnapshot.spInfo.characteristic[0].characteristicValue, "") }
  expect {
    queue = local.sp.queue.target_request
    check = body["D1-SyncRequestInbound"].transformed.attribute.value == ""
  }
}

test "keeps an empty parameter of an error, whose value CC&B requires" {
  flow = local.sp.flow.response
  send {
    body = set(bundle::make::mapping::sync_ack(["X"]).syncResponse.exceptionInfo[0].messageParameters, { parameterSequence = 1, messageParameterValue = "" })
  }
  expect {
    queue = local.sp.queue.initiator_response
    check = body.updateSyncRequest.exceptionInfo.messageParameters.messageParameterValue == ""
  }
}
