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

test "answers a message that breaks its schema" {
  flow = local.sp.flow.request
  send { body = bundle::make::mapping::sp({ cis_division = padleft("", 31, "X") }, 0) }
  expect {
    queue = local.sp.queue.initiator_response
    error {
      code    = "invalid"
      message = "cisDivision"
    }
  }
}
