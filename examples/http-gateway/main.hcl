# Two applications that know only HTTP, with a durable queue between them. The
# head-end posts meter reads; billing gets them in order, whenever it is up.

variable "head_end_token" {
  type      = string
  sensitive = true
}

variable "billing_url" {
  type    = string
  default = "https://billing.utility.example/api"
}

variable "billing_password" {
  type      = string
  sensitive = true
}

queue "reads" {}

flow "accept" {
  param "meter" { type = string }

  receive {
    path   = "/meters/{meter}/reads"
    format = "json"
    id     = param.meter
    bearer { token = var.head_end_token }
  }
  fail {
    when    = body.kwh < 0
    code    = "negative_read"
    message = "A read cannot be ${body.kwh}."
  }
  # The head-end sends again whatever it got no answer to.
  dedupe { key = [param.meter, required(body.at)] }
  publish {
    queue = queue.reads
    body  = { meter = param.meter, at = body.at, kwh = body.kwh }
  }
}

connection "http" "billing" {
  url        = var.billing_url
  format     = "json"
  rate_limit = "50/s"

  basic {
    username = "weir"
    password = var.billing_password
  }
}

flow "deliver" {
  consume {
    queue    = queue.reads
    format   = "json"
    id       = body.meter
    order_by = body.meter
  }
  http {
    connection = connection.billing
    path       = "/usage/${body.meter}"
    body       = { readAt = body.at, quantity = body.kwh }
  }
}
