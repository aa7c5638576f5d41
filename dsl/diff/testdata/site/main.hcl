variable "division" {
  type    = string
  default = "CA"
}

variable "token" {
  type      = string
  sensitive = true
}

variable "host" { type = string }

locals {
  limit  = 100
  routes = { north = queue.target, south = queue.replies }
}

queue "requests" { name = "Requests" }

queue "replies" {}

queue "target" { error_queue = "Failures" }

state "seen" { keep = "90d" }

dvm "country" {
  file    = "dvms/country.csv"
  columns = ["from", "to"]
  key     = "from"
}

connection "http" "billing" {
  url     = "https://${var.host}/api"
  headers = { Accept = "text/xml", X-Api-Key = "typed" }
  bearer { token = "${var.token}-suffix" }
}

mapping "address" {
  params = ["premise"]
  value = {
    line    = upper(trimspace(premise.line))
    country = dvm.country[premise.country].to
  }
}

extension_point "before_send" {}

extension "enrich" {
  point = extension_point.before_send
  http {
    connection = connection.billing
    path       = "/enrich"
  }
}

error_policy "sync" {
  retry { attempts = 4 }
  business {
    map { body = { failure = { id = try(source.order.id, "none"), code = error.code } } }
    publish { queue = queue.replies }
  }
}

flow "orders" {
  error_policy = error_policy.sync
  consume {
    queue  = queue.requests
    format = "xml"
    id     = body.order.id
  }
  filter { keep = body.order.status != "DRAFT" && !(body.order.total > local.limit) }
  map {
    body = {
      out = {
        "@id"    = required(body.order["@id"])
        "@kind"  = body.order.qty * 2 + 1 >= 10 ? "bulk" : "unit"
        division = "${var.division}/${body.order.id}"
        address  = mapping::address(body.order.premise)
        first    = body.order.read[0].qty
        total    = sum(body.order.read[*].qty)
        read     = [for r in body.order.read : { uom = r.uom, qty = r.qty } if r.qty > 0]
        back     = match(dvm.country, { to = body.order.land }).from
      }
    }
  }
  set_state {
    state = state.seen
    key   = source.order.id
    value = { for n, r in source.order.read : r.uom => n }
  }
  extend { point = extension_point.before_send }
  publish { queue = local.routes[source.order.region] }
}

flow "nightly" {
  schedule {
    cron = "0 2 * * *"
    zone = "Europe/Oslo"
  }
  publish {
    queue = queue.replies
    body  = "tick"
  }
}
