# The Customer Updater, and BRM's side of its acknowledgements.

extension_point "update" {
  description = "Receives a business event, and applies it to ECE. An error suspends the event."
  http {
    enabled    = var.ece != null
    connection = var.ece
    path       = "/${message.headers.event}"
    headers    = { "Idempotency-Key" = message.id, "BRM-Schema" = message.headers.schema }
  }
  fail {
    enabled = var.ece == null
    code    = "no_ece"
    message = "nothing takes business events to ECE: set the bundle's variable ece, or extend its point update"
  }
}

extension_point "acknowledged" {
  description = "Receives the flist of an acknowledgement, on BRM's side."
}

flow "update" {
  for_each     = var.schemas
  enabled      = var.updater
  name         = "update${each.value}"
  description  = "Takes business events to ECE, in order for each account."
  error_policy = error_policy.sync

  consume {
    queue    = queue.notification[each.key]
    format   = var.format
    id       = message.headers.account
    event    = message.headers.event
    order_by = required(message.headers.account)
  }
  dedupe { key = message.id }
  extend { point = extension_point.update }
  publish {
    queue          = queue.acknowledgement[each.key]
    format         = "flist"
    correlation_id = message.id
    body           = { PIN_FLD_NAME = message.headers.event, PIN_FLD_CORRELATION_ID = message.id }
  }
}

flow "reprocess" {
  for_each    = var.schemas
  name        = "reprocess${each.value}"
  description = "Moves suspended events back to the notification queue."

  schedule {
    enabled = var.reprocess != null
    cron    = var.reprocess
  }
  retry_queue { queue = queue.notification[each.key] }
}

flow "acknowledge" {
  for_each     = var.schemas
  name         = "acknowledge${each.value}"
  description  = "Takes ECE's acknowledgements off their queue."
  error_policy = error_policy.sync

  consume {
    queue  = queue.acknowledgement[each.key]
    format = "flist"
    id     = message.headers.account
    event  = message.headers.event
  }
  extend { point = extension_point.acknowledged }
}
