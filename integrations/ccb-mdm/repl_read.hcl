# Replacement reads: MDM reports that billed reads have changed. CC&B answers only failures.

variable "repl_read" {
  description = "Replaces any of the mappings and schemas of replacement reads."
  type = object({
    request            = optional(mapping, mapping.repl_read_request)
    response           = optional(mapping, mapping.repl_read_response)
    failure            = optional(mapping, mapping.repl_read_failure)
    request_id         = optional(mapping, mapping.repl_read_request_id)
    response_id        = optional(mapping, mapping.repl_read_response_id)
    keep_response      = optional(mapping, mapping.repl_read_refused)
    initiator_request  = optional(schema, schema.mdm_repl_read_request)
    target_request     = optional(schema, schema.ccb_repl_read_request)
    target_response    = optional(schema, schema.ccb_repl_read_response)
    initiator_response = optional(schema, schema.mdm_repl_read_response)
  })
  default = {}
}

schema "mdm_repl_read_request" { file = "schemas/mdm-repl-read-request.xsd" }
schema "ccb_repl_read_request" { file = "schemas/ccb-repl-read-request.xsd" }
schema "ccb_repl_read_response" { file = "schemas/ccb-repl-read-response.xsd" }
schema "mdm_repl_read_response" { file = "schemas/mdm-repl-read-response.xsd" }

mapping "repl_read_request_id" {
  params = ["doc"]
  value  = doc.replacementReadNotification.notificationId
}

mapping "repl_read_response_id" {
  params = ["doc"]
  value  = doc.replacementReadResponse.externalReferenceId
}

mapping "repl_read_request" {
  params = ["doc"]
  value  = { replacementRead = mapping::replacement_read(doc.replacementReadNotification) }
}

mapping "replacement_read" {
  params = ["notice"]
  value = {
    "@xmlns"            = local.ccb_namespace
    externalReferenceId = required(notice.notificationId)
    externalSystem      = coalesce(notice.sourceSystem, var.mdm_system_id)
    accountId           = required(notice.accountExternalId)
    saId                = notice.usExternalId
    spId                = required(notice.spExternalId)
    badgeNumber         = required(notice.meterId)
    startDateTime       = required(notice.startDateTime)
    endDateTime         = required(notice.stopDateTime)
    reason              = notice.reason
    customElements      = var::custom::repl_read_request(notice)
  }
}

mapping "repl_read_refused" {
  description = "MDM takes any response for a failure, so one with no error must not reach it."
  params      = ["doc"]
  value       = length(doc.replacementReadResponse.exceptionInfo) > 0
}

mapping "repl_read_response" {
  params = ["doc"]
  value = {
    replacementReadFailure = {
      "@xmlns"          = local.mdm_namespace
      notificationId    = required(doc.replacementReadResponse.externalReferenceId)
      accountExternalId = doc.replacementReadResponse.accountId
      spExternalId      = doc.replacementReadResponse.spId
      exceptionInfo     = [for e in doc.replacementReadResponse.exceptionInfo : mapping::mdm_exception(e)]
      customElements    = var::custom::repl_read_response(doc.replacementReadResponse)
    }
  }
}

mapping "repl_read_failure" {
  params = ["id", "error"]
  value = {
    replacementReadFailure = {
      "@xmlns"       = local.mdm_namespace
      notificationId = id
      exceptionInfo  = mapping::mdm_failure(error)
    }
  }
}
