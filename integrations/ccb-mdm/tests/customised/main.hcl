# Each way in which a site can change the bundle without editing it.

bundle "ccb_mdm" {
  source = "../.."
  dvms   = "../../../../dvms/ccb-mdm"

  message_category      = 90000
  business_error_number = 1
  ccb_system_id         = "BILLING"
  custom                = { sp_request = mapping.feeder, bd_quantity = mapping.raw_unit }
  bill_determinants     = { request = mapping.usage_request, target_request = schema.usage_request }
}

bundle "make" { source = "../make" }

mapping "feeder" {
  params = ["snapshot"]
  value  = { circuit = snapshot.customElements.feeder }
}

mapping "raw_unit" {
  params = ["quantity"]
  value  = { mdmUnit = quantity.uom }
}

test "fills custom elements, and names its own system" {
  flow = bundle.ccb_mdm.sp_sync.flow.request
  send { body = bundle::make::mapping::sp({}, 0) }
  expect {
    queue = bundle.ccb_mdm.sp_sync.queue.target_request
    check = [
      body["D1-SyncRequestInbound"].transformed.customElements.circuit == "F1",
      body["D1-SyncRequestInbound"].externalSystem == "BILLING",
    ]
  }
}

test "fills the custom elements of each quantity" {
  flow = bundle.ccb_mdm.batch_bd.flow.response
  send { body = bundle::make::mapping::bd_response({}, 2) }
  expect {
    queue = bundle.ccb_mdm.batch_bd.queue.initiator_response
    check = join(" ", descendants(body, "mdmUnit")) == "THERM THERM THERM THERM"
  }
}

schema "usage_request" { file = "usage.xsd" }

mapping "usage_request" {
  params = ["doc"]
  value = {
    usageRequest = {
      id   = doc.sendDetails.usageId
      rate = [for period in doc.sendDetails.ratePeriod : bundle.ccb_mdm.dvm.rate_info[period.rateSchedule].OUMDM_RateCode]
    }
  }
}

test "uses the site's mapping, with the bundle's tables" {
  flow = bundle.ccb_mdm.online_bd.flow.request
  send { body = bundle::make::mapping::bd_request({}, 1) }
  expect {
    queue = bundle.ccb_mdm.online_bd.queue.target_request
    body  = { usageRequest = { id = "007", rate = "R1" } }
  }
}

extension "before_request" {
  point = bundle.ccb_mdm.sa_sync.extension_point.request_pre
  fail {
    when  = message.headers.fail != null
    class = coalesce(message.headers.fail, "business")
  }
  map { body = set(body.sendDetails.finalSnapshot.saInfo.cisDivision, "NV") }
}

extension "after_request" {
  point = bundle.ccb_mdm.sa_sync.extension_point.request_post
  map { body = set(body["D1-SyncRequestInbound"].transformed.customElements.was, source.sendDetails.finalSnapshot.saInfo.cisDivision) }
}

extension "before_response" {
  point = bundle.ccb_mdm.sa_sync.extension_point.response_pre
  map { body = set(body.syncResponse.exceptionInfo[0].errorCode, "SP_NOT_FOUND") }
}

extension "after_response" {
  point = bundle.ccb_mdm.sa_sync.extension_point.response_post
  map { body = set(body.updateSyncRequest.customElements.was, source.syncResponse.exceptionInfo[0].errorCode) }
}

test "extends a request before and after its mapping" {
  flow = bundle.ccb_mdm.sa_sync.flow.request
  send { body = bundle::make::mapping::sa({}, 0) }
  expect {
    queue = bundle.ccb_mdm.sa_sync.queue.target_request
    check = [body["D1-SyncRequestInbound"].transformed.division == "NEVADA", body["D1-SyncRequestInbound"].transformed.customElements.was == "CA"]
  }
}

test "extends a response before and after its mapping" {
  flow = bundle.ccb_mdm.sa_sync.flow.response
  send { body = bundle::make::mapping::sync_ack(["OLD_CODE"]) }
  expect {
    queue = bundle.ccb_mdm.sa_sync.queue.initiator_response
    check = [body.updateSyncRequest.exceptionInfo.messageNumber == 11102, body.updateSyncRequest.customElements.was == "OLD_CODE"]
  }
}

test "answers an extension's business error, with the site's numbers" {
  flow = bundle.ccb_mdm.sa_sync.flow.request
  send {
    body    = bundle::make::mapping::sa({}, 0)
    headers = { fail = "business" }
  }
  expect {
    queue = bundle.ccb_mdm.sa_sync.queue.initiator_response
    error { code = "failed" }
    check = [body.updateSyncRequest.exceptionInfo.messageCategory == 90000, body.updateSyncRequest.exceptionInfo.messageNumber == 1]
  }
}

test "parks an extension's technical error, and answers nothing" {
  flow = bundle.ccb_mdm.sa_sync.flow.request
  send {
    body    = bundle::make::mapping::sa({}, 0)
    headers = { fail = "technical" }
  }
  expect {
    queue  = bundle.ccb_mdm.sa_sync.queue.initiator_request.error_queue
    parked = true
  }
}

connection "http" "service" { url = "https://extensions.example" }

extension "service" {
  point = bundle.ccb_mdm.repl_read.extension_point.request_post
  http { connection = connection.service }
}

test "sends on what a service returns" {
  flow = bundle.ccb_mdm.repl_read.flow.request
  send { file = "../samples/mdm-repl-read-request.xml" }
  mock {
    headers = { content-type = "text/xml" }
    body    = xmlencode(set(body.replacementRead.reason, "SEEN"))
  }
  expect {
    queue = bundle.ccb_mdm.repl_read.queue.target_request
    check = body.replacementRead.reason == "SEEN"
  }
}

test "does not take a service's acknowledgement for the message" {
  for_each = { "text/xml" = "<ok/>", "application/json" = "{\"ok\":true,\"n\":1}", "text/plain" = "OK" }
  flow     = bundle.ccb_mdm.repl_read.flow.request
  send { file = "../samples/mdm-repl-read-request.xml" }
  mock {
    headers = { content-type = each.key }
    body    = each.value
  }
  expect {
    queue = bundle.ccb_mdm.repl_read.queue.initiator_response
    error {
      code    = "wrong_root"
      message = "the extension service left"
    }
  }
}
