variable "name" {
  description = "The point's part of the names of its queues and flows."
  type        = string
}

variable "initiator" {
  description = "The application that sends requests."
  type        = string
  default     = "OUCCB"
}

variable "target" {
  description = "The application that answers them."
  type        = string
  default     = "OUMDM"
}

variable "parts" {
  description = "The mappings, and the schema of each queue's messages."
  type = object({
    request       = mapping           # the initiator's request → the target's
    response      = mapping           # the target's response → the initiator's
    failure       = mapping           # an id or null, and an error → the initiator's response
    request_id    = mapping           # a request → the initiator's id for it
    response_id   = mapping           # a response → the same id
    order_key     = optional(mapping) # a request → the entity whose requests keep their order
    keep_response = optional(mapping) # a response → whether the initiator wants it

    initiator_request  = schema
    target_request     = schema
    target_response    = schema
    initiator_response = schema
  })
}

variable "settings" {
  description = "What all points share."
  type = object({
    audit_level       = string
    retry             = object({ attempts = number, backoff = string })
    validate_messages = bool
  })
}
