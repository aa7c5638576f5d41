# Three jobs on a sample database, one of each kind. Try them in this order:
#
#   weir job run F1-PDUPL
#   weir job run F1-PDBG
#   weir job run F1-PDBEX --param threads=2

variable "database" {
  description = "A postgres://, oracle:// or sqlite: URL."
  type        = string
  default     = "sqlite:sample.db"
  sensitive   = true
}

connection "sql" "billing" {
  url  = var.database
  seed = "sample.sql"
}

connection "dir" "inbox" { path = "inbox" }
connection "dir" "outbox" { path = "outbox" }
