test "an order is queued and answered" {
  flow = flow.order_visit
  send { file = "order.xml" }
  expect {
    queue = queue.visits
    file  = "order.expected.json"
  }
  expect { file = "reply.expected.xml" }
}

test "an order with no meter is refused" {
  flow = flow.order_visit
  send { body = { orderVisit = { "@xmlns" = "urn:example:visits", reference = "R-8", account = "00417" } } }
  expect {
    error {
      code    = "invalid"
      message = "meter"
    }
  }
}
