queue "in" {}
queue "out" {}

flow "orders" {
  consume {
    queue  = queue.in
    format = "json"
  }
  map { body = { order = body.order, lines = [body] } }
  publish { queue = queue.out }
}
