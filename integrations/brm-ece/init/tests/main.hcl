test "publishes a change of status" {
  flow   = bundle.brm_ece.flow.collect.primary
  follow = [bundle.brm_ece.flow.publish.primary]
  send {
    file    = "status.flist"
    headers = { account = "1042", transaction = "1" }
  }
  expect {
    queue = bundle.brm_ece.queue.notification.primary
    check = body.PIN_FLD_NAME == "AccountStatusUpdate"
  }
}
