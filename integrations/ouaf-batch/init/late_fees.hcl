# Ad hoc: charge a fee on each bill that is overdue and unpaid.

bundle "late_fees" {
  source   = "builtin:ouaf-batch"
  template = "F1-PDBG"
  database = connection.billing
  key      = "bill_id"
  select   = <<-SQL
    select bill_id, amount from bill
    where due_date < :business_date
      and bill_id not in (select bill_id from payment)
      and bill_id not in (select bill_id from late_fee)
  SQL
}

extension "charge_fee" {
  point = bundle.late_fees.extension_point.process_record
  sql {
    connection = connection.billing
    statement  = "insert into late_fee (bill_id, charged_on, amount) values (:bill, :day, :fee)"
    params     = { bill = item.bill_id, day = body.batch.business_date, fee = round(item.amount * 0.015, 2) }
  }
}
