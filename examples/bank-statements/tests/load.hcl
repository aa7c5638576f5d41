locals {
  statement = {
    Id   = "2027-002"
    Acct = { Id = { IBAN = "XX00BANK00417" } }
    Bal = [for type, amount in { PRCD = 1, CLBD = 2 } : {
      Tp = { CdOrPrtry = { Cd = type } }, Amt = { "@Ccy" = "EUR", "#text" = amount }, CdtDbtInd = "CRDT"
    }]
  }
}

test "booked entries become rows" {
  flow = flow.load
  send { file = "january.xml" }
  mock {
    step  = "stored"
    check = [body.account == "00417", body.opening == -10, body.closing == 109.80]
  }
  mock {
    count = 2
    reply { check = [body.amount == 120.10, body.reference == "Bill 7 O'Neill RF0008"] }
    reply { check = [body.amount == -0.30, body.booked == "2027-01-05", body.line == 2] }
  }
}

test "a statement that is stored already adds no entry" {
  flow = flow.load
  send { file = "january.xml" }
  mock {
    step = "stored"
    body = { changed = 0 }
  }
}

test "a statement in two currencies is parked" {
  flow = flow.load
  send { body = { Document = { BkToCstmrStmt = { Stmt = merge(local.statement, { Ntry = { Amt = { "@Ccy" = "SEK" }, Sts = "PDNG" } }) } } } }
  expect {
    parked = true
    error { code = "mixed_currencies" }
  }
}

test "a statement that does not add up is parked" {
  flow = flow.load
  send { body = { Document = { BkToCstmrStmt = { Stmt = local.statement } } } }
  expect {
    parked = true
    error { message = "The entries of 2027-002 do not lead from 1 to 2." }
  }
}
