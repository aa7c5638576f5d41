# Takes meter reads over HTTP, and queues their usage for billing.

variable "head_end_token" {
  type      = string
  sensitive = true
}

queue "reads" { name = "MeterReads" }
queue "usage" { name = "BillingUsage" }

dvm "unit" {
  columns = ["meter", "billing"]
  key     = "meter"
}

flow "accept" {
  receive {
    path   = "/reads"
    format = "json"
    id     = body.meter
    bearer { token = var.head_end_token }
  }
  publish { queue = queue.reads }
}

flow "to_billing" {
  consume {
    queue    = queue.reads
    format   = "json"
    id       = body.meter
    order_by = body.meter
  }
  map {
    body = {
      meter    = body.meter
      unit     = dvm.unit[required(body.unit)].billing
      quantity = body.quantity
      day      = formatdate("YYYY-MM-DD", inzone(required(body.at), "America/Los_Angeles"))
    }
  }
  publish { queue = queue.usage }
}
