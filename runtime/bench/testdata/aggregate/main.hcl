queue "in" {}
queue "out" {}

flow "orders" {
  consume {
    queue  = queue.in
    format = "json"
  }
  aggregate {
    key     = body.order
    opens   = body.line == 1
    closes  = body.last
    timeout = "1h"
    body    = { order = first.order, lines = items }
    queue   = queue.out
  }
}
