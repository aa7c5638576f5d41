test "collects a new customer" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/customer-begun.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/service-created.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/product-purchased.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/customer-complete.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    queue = local.notification
    file  = "expected/cust-create.flist"
    check = message.headers.event == "CustCreate"
  }
}

test "makes four business events of one event each" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/status.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/billinfo.flist"
    headers = { account = "1042", transaction = "2" }
  }
  send {
    file    = "events/bill-now.flist"
    headers = { account = "1042", transaction = "3" }
  }
  send {
    file    = "events/balance.flist"
    headers = { account = "1042", transaction = "4" }
  }
  expect {
    queue = local.notification
    check = [body.PIN_FLD_NAME == "AccountStatusUpdate", length(body.PIN_FLD_EVENTS) == 1]
  }
  expect {
    queue = local.notification
    check = [body.PIN_FLD_NAME == "BillInfoUpdate", length(body.PIN_FLD_EVENTS) == 1]
  }
  expect {
    queue = local.notification
    check = [body.PIN_FLD_NAME == "BillNow", length(body.PIN_FLD_EVENTS) == 1]
  }
  expect {
    queue = local.notification
    check = [body.PIN_FLD_NAME == "ModifyBalanceGroup", length(body.PIN_FLD_EVENTS) == 1]
  }
}

test "keeps transactions apart" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/services-begun.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/status.flist"
    headers = { account = "1042", transaction = "2" }
  }
  send {
    file    = "events/balance.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/services-complete.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    queue = local.notification
    check = body.PIN_FLD_NAME == "AccountStatusUpdate"
  }
  expect {
    queue = local.notification
    check = [body.PIN_FLD_NAME == "UpdateServices", length(body.PIN_FLD_EVENTS) == 3]
  }
}

test "counts a repeated event once" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/status.flist"
    headers = { account = "1042", transaction = "1" }
    id      = "e1"
  }
  send {
    file    = "events/status.flist"
    headers = { account = "1042", transaction = "1" }
    id      = "e1"
  }
  expect {
    queue = local.notification
  }
  expect {
    dropped = true
  }
}

test "drops an event that is not listed" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/login.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    dropped = true
  }
}

test "parks an event of no business event" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/service-created.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    parked = true
    error { code = "no_group" }
  }
}

test "parks an event that would make a business event of no account" {
  flow = local.collect
  send {
    body    = "0 PIN_FLD_POID POID [0] 0.0.0.1 /event/customer/status 90402 0\n"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    parked = true
    error { code = "no_account" }
  }
}

test "parks a transaction that never ends" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/customer-begun.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/service-created.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/status.flist"
    headers = { account = "2077", transaction = "2" }
    after   = "6m"
  }
  expect {
    parked = true
    count  = 2
    error { code = "group_timeout" }
  }
  expect {
    queue = local.notification
    check = message.headers.account == "2077"
  }
}

test "parks a malformed flist with its line, and holds back the rest" {
  flow   = local.collect
  follow = [local.publish]
  send {
    file    = "events/customer-begun.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/malformed.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/customer-complete.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    error {
      code    = "unparsable"
      message = "line 5"
    }
  }
  expect {
    error { code = "held" }
  }
}
