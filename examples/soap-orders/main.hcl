# A SOAP caller orders a visit. The order goes to a queue as JSON, and the caller gets its number.

variable "portal_password" {
  type      = string
  sensitive = true
}

queue "visits" {}

schema "order" { file = "order.xsd" }

flow "order_visit" {
  receive {
    path   = "/ws/visits"
    soap   = "1.1"
    schema = schema.order
    id     = body.orderVisit.reference
    ws_security {
      username = "portal"
      password = var.portal_password
    }
  }
  validate { schema = schema.order }

  # The number follows from the caller's reference, so an order that is sent again has the same one.
  map "visit" {
    body = {
      number  = uuidv5("url", "urn:example:visits:${body.orderVisit.reference}")
      account = body.orderVisit.account
      urgent  = coalesce(tobool(body.orderVisit.urgent), false)
      meters  = [for m in body.orderVisit.meter : { id = m["@id"], task = m }]
    }
  }
  publish {
    queue  = queue.visits
    format = "json"
    body   = step.visit
  }
  map { body = { orderVisitResponse = { "@xmlns" = "urn:example:visits", number = step.visit.number } } }
}
