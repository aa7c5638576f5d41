queue "in" {}
queue "out" {}

dvm "unit" {
  columns = ["from", "to"]
  key     = "from"
}

flow "relay" {
  consume {
    queue    = queue.in
    format   = "json"
    id       = body.id
    order_by = body.id
    audit    = true
  }
  map { body = { id = body.id, unit = dvm.unit[body.unit].to } }
  publish { queue = queue.out }
}

flow "check" {
  for_each {
    in         = [for row in dvm.unit : row.from]
    max_errors = 1000000
    fail { message = "${item} is refused" }
  }
}
