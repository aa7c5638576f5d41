# Work that weir was not tuned to. Each run switches one flow on.

variable "corner" {
  type    = string
  default = "json"
}

variable "service" {
  type    = string
  default = "http://127.0.0.1:1"
}

queue "in" {}
queue "out" {}
queue "copy" { for_each = ["a", "b"] }

flow "json" {
  enabled = var.corner == "json"
  consume {
    queue  = queue.in
    format = "json"
    id     = body.id
  }
  map {
    body = {
      order = body.id
      lines = [for line in body.lines : { sku = upper(line.sku), amount = line.price * line.quantity }]
    }
  }
  publish { queue = queue.out }
}

flow "set" {
  enabled = var.corner == "set"
  consume {
    queue  = queue.in
    format = "xml"
  }
  map { body = set(body.document.status, "seen") }
  publish { queue = queue.out }
}

flow "fan_out" {
  enabled = var.corner == "fan_out"
  consume {
    queue  = queue.in
    format = "xml"
    id     = body.SyncSP.hdr.msgId
  }
  publish { queue = queue.out }
  publish { queue = queue.copy["a"] }
  publish { queue = queue.copy["b"] }
}

connection "http" "service" {
  url    = var.service
  format = "json"
}

flow "http" {
  enabled = var.corner == "http"
  consume {
    queue    = queue.in
    format   = "json"
    order_by = body.id
  }
  http { connection = connection.service }
  publish { queue = queue.out }
}
