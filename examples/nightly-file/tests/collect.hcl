test "each line becomes a message" {
  flow = flow.collect
  mock {
    when = request.action == "list"
    body = ["payments_1.csv"]
  }
  mock {
    when = request.action == "read"
    file = "payments.csv"
  }
  mock { check = request.to == "done/1-payments_1.csv" }
  expect {
    queue = queue.payments
    body  = { reference = "P-1", account = "00417", paidOn = "2027-02-01", amount = 1234.50 }
  }
  expect {
    queue = queue.payments
    check = body.amount == -7.10
  }
}

test "a file with a bad line is set aside, and none of it is published" {
  flow = flow.collect
  mock {
    when = request.action == "list"
    body = ["payments_2.csv"]
  }
  mock {
    when = request.action == "read"
    body = "reference;account;paid_on;amount\nP-3;00417;03/02/2027;5,00\nP-4;00417;03/02/2027;five\n"
  }
  mock { check = request.to == "failed/1-payments_2.csv" }
  expect {
    error { code = "not_number" }
  }
}
