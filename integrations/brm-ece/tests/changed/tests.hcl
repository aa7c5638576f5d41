test "writes XML to its own schema's queue, by way of the policy" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "../events/status.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    queue = local.notification
    file  = "status.expected.xml"
    check = [message.headers.schema == "second", body.AccountStatusUpdate.PIN_FLD_EVENTS.PIN_FLD_DESCR == "seen by the policy"]
  }
}

test "lets the policy drop an event" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "../events/status.flist"
    headers = { account = "99", transaction = "1" }
  }
  expect {
    dropped = true
  }
}

test "sends an event of another opcode past the policy, and to two queues" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "../events/bill-now.flist"
    headers = { account = "99", transaction = "1" }
  }
  expect {
    queue = queue.crm
  }
  expect {
    queue = local.notification
    check = body.BillNow.PIN_FLD_EVENTS.PIN_FLD_DESCR == null
  }
}

test "makes the site's own business event" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "../events/login.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    queue = queue.crm
    check = body.Login.PIN_FLD_NAME == "Login"
  }
}

test "lets the nearest class choose the business event" {
  flow = local.collect
  send {
    file    = "../events/login.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    body    = "0 PIN_FLD_POID POID [0] 0.0.0.1 /event/session/logout 90500 0\n0 PIN_FLD_ACCOUNT_OBJ POID [0] 0.0.0.1 /account 1042 0\n"
    headers = { account = "1042", transaction = "2" }
  }
  expect {
    queue = bundle.brm_ece.queue.business_events.second
    check = message.headers.event == "Login"
  }
  expect {
    queue = bundle.brm_ece.queue.business_events.second
    check = message.headers.event == "Session"
  }
}

test "parks an event whose queue is unknown" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "../events/billinfo.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    parked = true
    error { code = "no_route" }
  }
}
