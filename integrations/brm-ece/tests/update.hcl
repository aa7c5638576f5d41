test "acknowledges what ECE has applied" {
  flow   = local.collect
  follow = [local.publish, local.update, local.acknowledge]
  send {
    file    = "events/status.flist"
    headers = { account = "1042", transaction = "1" }
  }
  mock {
    connection = connection.ece
    check      = [endswith(request.path, "/AccountStatusUpdate"), body.PIN_FLD_EVENTS.PIN_FLD_STATUSES[1].PIN_FLD_STATUS == 10102]
  }
  expect {
    queue = local.acknowledgement
    check = [body.PIN_FLD_NAME == "AccountStatusUpdate", body.PIN_FLD_CORRELATION_ID == message.correlation_id]
  }
}

test "suspends what ECE refuses, and the later events of that account" {
  flow   = local.collect
  follow = [local.publish, local.update]
  send {
    file    = "events/status.flist"
    headers = { account = "1042", transaction = "1" }
  }
  send {
    file    = "events/billinfo.flist"
    headers = { account = "1042", transaction = "2" }
  }
  send {
    file    = "events/billinfo.flist"
    headers = { account = "2077", transaction = "3" }
  }
  mock {
    connection = connection.ece
    count      = 2
    reply { status = 422 }
    reply { status = 200 }
  }
  expect {
    parked = true
    error { class = "business" }
  }
  expect {
    error { code = "held" }
  }
  expect {
    queue = local.acknowledgement
    check = message.headers.account == "2077"
  }
}

test "takes a business event that is published again to ECE once" {
  flow = local.update
  send {
    file    = "expected/cust-create.flist"
    headers = { account = "1042", event = "CustCreate", schema = "primary" }
    id      = "b1"
  }
  send {
    file    = "expected/cust-create.flist"
    headers = { account = "1042", event = "CustCreate", schema = "primary" }
    id      = "b1"
  }
  mock {
    connection = connection.ece
    count      = 1
  }
  expect {
    queue = local.acknowledgement
  }
  expect {
    dropped = true
  }
}
