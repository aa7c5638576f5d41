test "translates CC&B's message numbers for MDM" {
  flow = local.reads.flow.response
  send { body = bundle::make::mapping::repl_read_refusal([11201, 404]) }
  expect {
    queue = local.reads.queue.initiator_response
    check = [
      join(" ", body.replacementReadFailure.exceptionInfo[*].errorCode) == "NO_BILL_IN_PERIOD 11001",
      body.replacementReadFailure.exceptionInfo[1].messageText == "404",
    ]
  }
}

test "reports no failure to MDM for a response with no error" {
  flow = local.reads.flow.response
  send { body = bundle::make::mapping::repl_read_refusal([]) }
  expect { dropped = true }
}
