connection "sql" "db" { url = "sqlite:unused.db" }
connection "dir" "folder" { path = "unused" }
queue "told" {}

bundle "ad_hoc" {
  source     = ".."
  template   = "F1-PDBG"
  database   = connection.db
  select     = "select id from account where opened < :business_date and region = :region"
  key        = "id"
  extra      = { region = "north" }
  max_errors = 1
}

extension "close" {
  point = bundle.ad_hoc.extension_point.process_record
  fail {
    when    = item.id < 0
    code    = "negative"
    message = "no such account"
  }
  publish { queue = queue.told }
}

extension "after" {
  point = bundle.ad_hoc.extension_point.post_processing
  start { flow = bundle.delimited.flow.job }
}

extension "on_error" {
  point = bundle.ad_hoc.extension_point.error_post_processing
  publish {
    queue  = queue.told
    format = "json"
  }
}

bundle "delimited" {
  source      = ".."
  template    = "F1-PDBEX"
  database    = connection.db
  select      = "select id, amount from bill"
  key         = "id"
  folder      = connection.folder
  max_records = 2
  totals      = mapping.totals
  footer      = mapping.footer
}

mapping "totals" {
  params = ["record"]
  value  = { amount = record.amount }
}

mapping "footer" {
  params = ["file", "batch"]
  value  = { label = "total", amount = file.totals.amount }
}

format "xml" "bills" { root = "bills" }

bundle "xml" {
  source     = ".."
  template   = "F1-PDBEX"
  batch_code = "CM-XML"
  database   = connection.db
  select     = "select id from bill"
  key        = "id"
  folder     = connection.folder
  format     = format.bills
  extension  = "xml"
}

extension "xml" {
  point = bundle.xml.extension_point.process_record
  map { body = { bill = { "@id" = body.selectedFields.id, "@first" = body.isFirst, "@last" = body.isLast } } }
}

bundle "upload" {
  source        = ".."
  template      = "F1-PDUPL"
  folder        = connection.folder
  file_required = true
}

extension "stage" {
  point = bundle.upload.extension_point.process_record
  sql {
    connection = connection.db
    statement  = "insert into staging values (:file, :qty)"
    params     = { file = body.fileName, qty = tonumber(item.qty) }
  }
}
