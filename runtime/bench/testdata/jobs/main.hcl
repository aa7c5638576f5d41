variable "database" { type = string }
variable "folder" { type = string }

connection "sql" "db" { url = var.database }
connection "dir" "files" { path = var.folder }

bundle "extract" {
  source   = "builtin:ouaf-batch"
  template = "F1-PDBEX"
  database = connection.db
  select   = "select id, account, name, status, due, amount from bill"
  key      = "id"
  folder   = connection.files
}

extension "map" {
  point = bundle.extract.extension_point.process_record
  map {
    body = {
      id      = item.id
      account = "A-${item.account}"
      name    = upper(item.name)
      status  = item.status == "O" ? "open" : "paid"
      due     = item.due
      amount  = item.amount
    }
  }
}

bundle "upload" {
  source   = "builtin:ouaf-batch"
  template = "F1-PDUPL"
  folder   = connection.files
}

extension "insert" {
  point = bundle.upload.extension_point.process_record
  sql {
    connection = connection.db
    statement  = "insert into loaded values (:id, :account, :name, :status, :due, :amount)"
    params     = item
  }
}
