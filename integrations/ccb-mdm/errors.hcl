# Errors, in each application's terms. Both hold 254 characters of text.

mapping "ccb_exception" {
  description = "An error of MDM's, for CC&B."
  params      = ["e"]
  value = {
    sequence          = coalesce(e.sequence, 1)
    messageCategory   = var.message_category
    messageNumber     = coalesce(dvm.error_code[e.errorCode].OUCCB_ErrorCode, var.business_error_number)
    comments          = mapping::error_text(e.errorCode, e.messageText)
    messageParameters = [for p in e.messageParameters : mapping::parameter(p.parameterSequence, p.messageParameterValue)]
  }
}

mapping "mdm_exception" {
  description = "An error of CC&B's, for MDM."
  params      = ["e"]
  value = {
    sequence          = coalesce(e.sequence, 1)
    messageCategory   = e.messageCategory
    errorCode         = coalesce(match(dvm.error_code, { OUCCB_ErrorCode = e.messageNumber }).OUMDM_ErrorCode, var.business_error_number)
    messageText       = mapping::error_text(e.messageNumber, e.comments)
    messageParameters = [for p in e.messageParameters : mapping::parameter(p.parameterSequence, p.messageParameterValue)]
  }
}

mapping "ccb_failure" {
  description = "An error of the integration's, for CC&B."
  params      = ["error"]
  value = {
    sequence          = 1
    messageCategory   = var.message_category
    messageNumber     = mapping::failure_number(error)
    comments          = mapping::error_text(error.code, error.message)
    messageParameters = mapping::failure_parameters(error)
  }
}

mapping "mdm_failure" {
  description = "An error of the integration's, for MDM."
  params      = ["error"]
  value = {
    sequence          = 1
    messageCategory   = var.message_category
    errorCode         = mapping::failure_number(error)
    messageText       = mapping::error_text(error.code, error.message)
    messageParameters = mapping::failure_parameters(error)
  }
}

mapping "failure_number" {
  params = ["error"]
  value  = error.code == "dvm_miss" ? var.dvm_error_number : var.business_error_number
}

mapping "failure_parameters" {
  params = ["error"]
  value  = error.code == "dvm_miss" ? [mapping::parameter(1, error.dvm), mapping::parameter(2, error.value)] : []
}

mapping "error_text" {
  description = "Starts with the sender's own code, which the generic number would hide."
  params      = ["code", "text"]
  value       = substr(join(": ", compact([code, text])), 0, 254)
}

mapping "parameter" {
  params = ["sequence", "text"]
  value  = { parameterSequence = sequence, messageParameterValue = substr(try(text, ""), 0, 254) }
}
