test "the fee is one and a half percent" {
  flow = bundle.late_fees.flow.job
  mock {
    when = request.query != null
    body = [{ bill_id = 1002, amount = "88.15" }]
  }
  mock { check = body.bill == 1002 && body.fee == 1.32 }
}

test "a bill's fee follows it, and counts in the total" {
  flow = bundle.bills.flow.job
  mock {
    connection = connection.billing
    body       = [{ bill_id = 1002, customer = "Ada Okafor", amount = "88.15", fee = "1.32" }]
  }
  mock {
    connection = connection.outbox
    check      = body[2].fee.amount == 1.32 && body[3].footer.total == 89.47
  }
}

test "a payment is recorded, and its file is renamed" {
  flow = bundle.payments.flow.job
  mock {
    connection = connection.billing
    check      = body.reference == "P-1" && body.amount == 88.15
  }
  mock {
    when = request.action == "list"
    body = ["payments.csv"]
  }
  mock {
    when = request.action == "read"
    body = "reference,bill,amount\nP-1,1002,88.15\n"
  }
  mock {
    when  = request.action == "rename"
    check = request.to == "payments.csv.1.done"
  }
}
