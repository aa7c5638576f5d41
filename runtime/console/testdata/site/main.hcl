queue "orders" {}
queue "bills" {}
queue "printed" {}

dvm "country" {
  description = "The countries that are billed."
  file        = "country.csv"
  columns     = ["code", "name"]
  key         = "code"
}

flow "billing" {
  description = "Makes a bill of each order."
  consume {
    queue    = queue.orders
    format   = "xml"
    id       = body.order.id
    order_by = body.order.account
    audit    = true
  }
  map {
    body = {
      bill = {
        id      = body.order.id
        country = dvm.country[body.order.country].name
        total   = body.order.quantity * 2
      }
    }
  }
  publish { queue = queue.bills }
}

flow "printing" {
  consume {
    queue  = queue.bills
    format = "xml"
    id     = body.bill.id
  }
  publish { queue = queue.printed }
}

# It stops at the first country that the table lacks.
flow "statements" {
  description = "Prints a statement for each country."
  param "last" {
    description = "The country that comes after US and CA."
    type        = string
    default     = "US"
    keep        = true
  }
  param "max_errors" {
    type    = number
    default = 0
  }
  health "complete" {
    map { body = { level = body.status == "complete" ? "Normal" : "Error", reason = body.error } }
  }
  for_each {
    in           = ["US", "CA", param.last]
    commit_every = 1
    max_errors   = param.max_errors
    publish {
      queue = queue.printed
      body  = { statement = dvm.country[item].name }
    }
  }
}

flow "reminders" {
  schedule { cron = "0 0 29 2 *" }
  retry_queue { queue = queue.bills }
}

notification "operations" {
  to    = ["operations@utility.example"]
  count = 3
  halt  = true
}
