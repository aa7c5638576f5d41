# Extract: every bill and its fee, in fixed widths, for the printer.

bundle "bills" {
  source    = "builtin:ouaf-batch"
  template  = "F1-PDBEX"
  database  = connection.billing
  select    = "select b.bill_id, b.customer, b.amount, f.amount as fee from bill b left join late_fee f on f.bill_id = b.bill_id"
  key       = "bill_id"
  folder    = connection.outbox
  format    = format.bills
  extension = "txt"
  header    = mapping.bills_header
  footer    = mapping.bills_footer
  totals    = mapping.bills_totals
}

format "fixed" "bills" {
  record "header" {
    fields    = { type = 1, run = { width = 6, decimals = 0 }, date = 10 }
    constants = { type = "H" }
  }
  record "bill" {
    fields    = { type = 1, id = 6, customer = 24, amount = { width = 10, decimals = 2 } }
    constants = { type = "B" }
  }
  record "fee" {
    fields    = { type = 1, id = 6, amount = { width = 10, decimals = 2 } }
    constants = { type = "F" }
  }
  record "footer" {
    fields    = { type = 1, records = { width = 6, decimals = 0 }, total = { width = 12, decimals = 2 } }
    constants = { type = "T" }
  }
}

extension "bill_records" {
  point = bundle.bills.extension_point.process_record
  map {
    body = concat(
      [{ bill = { id = item.bill_id, customer = item.customer, amount = item.amount } }],
      item.fee == null ? [] : [{ fee = { id = item.bill_id, amount = item.fee } }],
    )
  }
}

mapping "bills_header" {
  params = ["file", "batch"]
  value  = { header = { run = batch.run_number, date = batch.business_date } }
}

mapping "bills_totals" {
  params = ["record"]
  value  = { amount = try(record.bill.amount, record.fee.amount) }
}

mapping "bills_footer" {
  params = ["file", "batch"]
  value  = { footer = { records = file.records, total = file.totals.amount } }
}
