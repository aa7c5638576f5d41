# Event notification and the payload generator: events in, business events out.

dvm "notify" {
  name        = "pin_notify_ifw_sync"
  description = "The notification list. A class stands for its subclasses too."
  columns     = ["class", "opcode"]
}

dvm "payloads" {
  name        = "payloadconfig_ifw_sync"
  description = "The business events. One with no end is made from its start event alone."
  columns     = ["event", "start", "end"]
  key         = "start"
}

extension_point "policy" {
  description = "PCM_OP_IFW_SYNC_POL_PUBLISH_EVENT: receives an event's flist, and returns it or drops it."
}

mapping "class" {
  params = ["event"]
  value  = split(" ", squeeze(required(event.PIN_FLD_POID)))[1]
}

mapping "is_a" {
  params = ["class", "parent"]
  value  = startswith("${class}/", "${parent}/")
}

mapping "rows_for" {
  description = "Of some rows, those whose column names this class or one above it."
  params      = ["class", "rows", "column"]
  value       = [for row in rows : row if mapping::is_a(class, row[column])]
}

mapping "started_by" {
  description = "The business event that an event starts, or null. The nearest class wins."
  params      = ["event"]
  value       = reverse(sortby(mapping::rows_for(mapping::class(event), dvm.payloads, "start"), "start"))[0]
}

flow "collect" {
  for_each     = var.schemas
  name         = "collect${each.value}"
  description  = "Collects the listed events of each transaction into business events."
  error_policy = error_policy.sync

  consume {
    queue    = queue.events[each.key]
    format   = "flist"
    id       = message.headers.account
    event    = mapping::class(body)
    order_by = message.headers.account
  }
  map "opcodes" { body = mapping::rows_for(mapping::class(body), dvm.notify, "class")[*].opcode }
  filter { keep = !empty(step.opcodes) }
  switch {
    case {
      when = contains(step.opcodes, "PCM_OP_IFW_SYNC_PUBLISH_EVENT")
      extend { point = extension_point.policy }
    }
    default {}
  }
  aggregate {
    key     = [message.headers.account, message.headers.transaction]
    opens   = mapping::started_by(body) != null
    closes  = mapping::is_a(mapping::class(body), coalesce(mapping::started_by(first).end, mapping::class(first)))
    timeout = var.transaction_timeout
    queue   = queue.business_events[each.key]
    headers = { event = mapping::started_by(first).event, schema = each.key }
    body = {
      PIN_FLD_NAME        = mapping::started_by(first).event
      PIN_FLD_ACCOUNT_OBJ = first.PIN_FLD_ACCOUNT_OBJ
      PIN_FLD_EVENTS      = items
    }
  }
}
