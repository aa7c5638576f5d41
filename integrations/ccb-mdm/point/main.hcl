# One integration point: four queues, each with its error queue, and two flows.
#
#   initiator_request  → flow.request  → target_request
#   initiator_response ← flow.response ← target_response

queue "initiator_request" { name = "${var.initiator}${var.name}Request" }
queue "initiator_response" { name = "${var.initiator}${var.name}Response" }
queue "target_request" { name = "${var.target}${var.name}Request" }
queue "target_response" { name = "${var.target}${var.name}Response" }

flow "request" {
  name         = "${var.initiator}${var.target}${var.name}ReqEBF"
  error_policy = error_policy.answer
  history      = var.settings.audit_level != "OFF"

  consume {
    queue    = queue.initiator_request
    format   = "xml"
    schema   = var.parts.initiator_request
    id       = var::parts::request_id(body)
    order_by = var::parts::order_key(body)
    audit    = var.settings.audit_level == "BODIES"
  }
  extend { point = extension_point.request_pre }
  validate {
    enabled = var.settings.validate_messages
    schema  = var.parts.initiator_request
  }
  map {
    body   = var::parts::request(body)
    schema = var.parts.target_request
  }
  extend { point = extension_point.request_post }
  publish { queue = queue.target_request }
}

flow "response" {
  name         = "${var.target}${var.initiator}${var.name}RespEBF"
  error_policy = error_policy.answer
  history      = var.settings.audit_level != "OFF"

  consume {
    queue  = queue.target_response
    format = "xml"
    schema = var.parts.target_response
    id     = var::parts::response_id(body)
    audit  = var.settings.audit_level == "BODIES"
  }
  extend { point = extension_point.response_pre }
  filter {
    enabled = var.parts.keep_response != null
    keep    = var::parts::keep_response(body)
  }
  validate {
    enabled = var.settings.validate_messages
    schema  = var.parts.target_response
  }
  map {
    body   = var::parts::response(body)
    schema = var.parts.initiator_response
  }
  extend { point = extension_point.response_post }
  publish { queue = queue.initiator_response }
}

# A business error in either direction is answered, so that the initiator stops waiting,
# and its message is kept in the store. A technical error is retried, and then parked.
error_policy "answer" {
  retry {
    attempts = var.settings.retry.attempts
    backoff  = var.settings.retry.backoff
  }
  business {
    map {
      body   = var::parts::failure(message.business_id, error)
      schema = var.parts.initiator_response
    }
    publish { queue = queue.initiator_response }
  }
}

extension_point "request_pre" {
  description = "Receives the initiator's request, and returns it for mapping."
  schema      = var.parts.initiator_request
}

extension_point "request_post" {
  description = "Receives the mapped request, and returns it for the target."
  schema      = var.parts.target_request
}

extension_point "response_pre" {
  description = "Receives the target's response, and returns it for mapping."
  schema      = var.parts.target_response
}

extension_point "response_post" {
  description = "Receives the mapped response, and returns it for the initiator."
  schema      = var.parts.initiator_response
}
