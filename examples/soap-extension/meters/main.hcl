# A small bundle, standing in for a shipped one: the site changes it without editing it.

queue "installs" {}
queue "work_orders" {}

extension_point "before_send" {
  description = "Receives the work order and returns it."
}

flow "install" {
  consume {
    queue  = queue.installs
    format = "xml"
    id     = body.install.meter
  }
  map {
    body = {
      workOrder = {
        meter    = required(body.install.meter)
        postcode = required(body.install.postcode)
      }
    }
  }
  extend { point = extension_point.before_send }
  publish { queue = queue.work_orders }
}
