# The Oracle DM: each business event goes to its queues. Pause this flow to disconnect it.

dvm "routes" {
  name        = "ifw_sync_queuenames"
  description = "The queues of each business event, or of ALL. One with no row goes to IFW_SYNC_QUEUE."
  columns     = ["event", "queue"]
}

extension_point "payload" {
  description = "Receives a business event's flist before it is routed, and returns it or drops it."
}

locals {
  queues = { for schema in keys(var.schemas) : schema => merge(var.queues, { IFW_SYNC_QUEUE = queue.notification[schema] }) }
}

flow "publish" {
  for_each     = var.schemas
  name         = "publish${each.value}"
  description  = "Routes business events to their queues."
  error_policy = error_policy.sync

  consume {
    queue    = queue.business_events[each.key]
    format   = "flist"
    id       = message.headers.account
    event    = message.headers.event
    order_by = message.headers.account
  }
  extend { point = extension_point.payload }
  map {
    enabled = var.format == "xml"
    format  = "xml"
    body    = { (message.headers.event) = body }
  }
  map "routes" { body = [for row in dvm.routes : row.queue if contains(["ALL", message.headers.event], row.event)] }
  publish {
    queue = [for name in coalesce(step.routes, ["IFW_SYNC_QUEUE"]) : local.queues[each.key][name]]
    type  = message.headers.event
  }
}
