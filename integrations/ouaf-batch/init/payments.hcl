# Upload: the bank's payment files.

bundle "payments" {
  source   = "builtin:ouaf-batch"
  template = "F1-PDUPL"
  folder   = connection.inbox
  glob     = "payments*.csv"
  format   = format.payments
}

format "csv" "payments" {
  columns = ["reference", "bill", "amount"]
}

extension "record_payment" {
  point = bundle.payments.extension_point.process_record
  sql {
    connection = connection.billing
    statement  = "insert into payment (reference, bill_id, amount) values (:reference, :bill, :amount)"
    params     = { reference = required(item.reference), bill = tonumber(item.bill), amount = tonumber(item.amount) }
  }
}
