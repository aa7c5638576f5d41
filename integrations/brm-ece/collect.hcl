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
  description = "An event's class: the second word of its POID."
  params      = ["event"]
  value       = split(" ", squeeze(required(event.PIN_FLD_POID)))[1]
}

mapping "is_a" {
  params = ["class", "parent"]
  value  = startswith("${class}/", "${parent}/")
}

mapping "opcodes" {
  params = ["class"]
  value  = [for row in dvm.notify : row.opcode if mapping::is_a(class, row.class)]
}

mapping "started_by" {
  description = "The business event that a class starts, or null. The nearest class wins."
  params      = ["class"]
  value       = element(sortby([for row in dvm.payloads : row if mapping::is_a(class, row.start)], "start"), -1)
}

mapping "definition" {
  description = "The business event that an event has started."
  params      = ["event"]
  value       = required(mapping::started_by(mapping::class(event)))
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
  map "opcodes" { body = mapping::opcodes(mapping::class(body)) }
  filter { keep = !empty(step.opcodes) }
  switch {
    case {
      when = contains(step.opcodes, "PCM_OP_IFW_SYNC_PUBLISH_EVENT")
      extend { point = extension_point.policy }
    }
    default {}
  }
  fail {
    when    = empty(body.PIN_FLD_ACCOUNT_OBJ) && mapping::started_by(mapping::class(body)) != null
    code    = "no_account"
    message = "the event can start a business event, and has no PIN_FLD_ACCOUNT_OBJ to tell ECE whose it is"
  }
  aggregate {
    key     = [message.headers.account, message.headers.transaction]
    opens   = mapping::started_by(mapping::class(body)) != null
    closes  = empty(mapping::definition(first).end) || mapping::is_a(mapping::class(body), mapping::definition(first).end)
    timeout = var.transaction_timeout
    queue   = queue.business_events[each.key]
    headers = { event = mapping::definition(first).event, schema = each.key }
    body = {
      PIN_FLD_NAME        = mapping::definition(first).event
      PIN_FLD_ACCOUNT_OBJ = first.PIN_FLD_ACCOUNT_OBJ
      PIN_FLD_EVENTS      = items
    }
  }
}
