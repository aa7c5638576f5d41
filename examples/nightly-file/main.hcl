# Each night, the files of payments on a bank's SFTP server become a message a line.
# The bank must upload under another name and then rename. If it does not, use the
# watch trigger, which waits until a file is complete.

variable "bank" {
  type = object({ host = string, port = optional(number, 22), path = string, username = string, host_key = string })
}

variable "bank_key" {
  type      = string
  sensitive = true
}

connection "sftp" "bank" {
  host        = var.bank.host
  port        = var.bank.port
  path        = var.bank.path
  username    = var.bank.username
  host_key    = var.bank.host_key
  private_key = var.bank_key
}

format "csv" "payments" {
  columns   = ["reference", "account", "paid_on", "amount"]
  delimiter = ";"
  encoding  = "windows-1252"
}

queue "payments" {}

flow "collect" {
  schedule {
    cron = "30 2 * * *"
    zone = "Europe/Brussels"
  }

  # A file is published whole or not at all, and is moved only afterwards.
  for_each {
    files {
      connection = connection.bank
      glob       = "payments_*.csv"
      done       = "done/${run.number}-${item.name}"
      failed     = "failed/${run.number}-${item.name}"
    }
    max_errors = 10
    for_each {
      records {
        connection = connection.bank
        file       = item.name
        format     = format.payments
      }
      publish {
        queue  = queue.payments
        format = "json"
        body = {
          reference = required(item.reference)
          account   = required(item.account)
          paidOn    = formatdate("YYYY-MM-DD", parsetime("DD/MM/YYYY", required(item.paid_on)))
          amount    = parsenumber(required(item.amount), ",", ".")
        }
      }
    }
  }
}
