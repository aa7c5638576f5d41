locals {
  read = { at = "2027-01-31T00:00:00Z", kwh = 12.50 }
}

test "a read that is sent twice reaches billing once" {
  flow   = flow.accept
  follow = [flow.deliver]
  params = { meter = "M/001" }
  send { body = local.read }
  send { body = local.read }
  mock {
    count = 1
    check = [request.path == "/usage/M%2F001", body.quantity == 12.50]
  }
  expect { dropped = true }
}

test "a negative read is refused" {
  flow   = flow.accept
  params = { meter = "M-001" }
  send { body = merge(local.read, { kwh = -1 }) }
  expect {
    error { code = "negative_read" }
  }
}

test "a read that billing refuses is parked" {
  flow = flow.deliver
  send { body = merge(local.read, { meter = "M-404" }) }
  mock {
    status = 422
    body   = { error = "The account is closed." }
  }
  expect {
    parked = true
    error {
      class   = "business"
      message = "The account is closed."
    }
  }
}
