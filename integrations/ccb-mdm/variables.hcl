# The configuration properties. A point's mappings and schemas are replaced through
# the variable at the top of its file, and notifications are in notify.hcl.

variable "throw_exception" {
  description = "DVM.<name>.ThrowException: whether a code with no row is a business error. If not, the code passes on and the miss is counted."
  type = object({
    country      = optional(bool, false)
    cis_division = optional(bool, false)
    sa_type      = optional(bool, false)
    sa_status    = optional(bool, false)
    sic          = optional(bool, false)
    rate_info    = optional(bool, false)
    bdi          = optional(bool, false)
    tou          = optional(bool, false)
    uom          = optional(bool, false)
    usage_type   = optional(bool, false)
  })
  default = {}
}

variable "message_category" {
  description = "CCB.Generic.MessageCategory: the category of the errors that the integration reports."
  type        = number
  default     = 11114
}

variable "business_error_number" {
  description = "CCB.GenericBusinessException.MessageNumber: the number of an error that has no other."
  type        = number
  default     = 11001
}

variable "dvm_error_number" {
  description = "CCB.GenericDVMException.MessageNumber: the number of a DVM miss."
  type        = number
  default     = 11401
}

variable "ccb_system_id" {
  description = "Default.SystemID of the flows that read from CC&B: the sender of a message that names none."
  type        = string
  default     = "OU_CCB_01"
}

variable "mdm_system_id" {
  description = "Default.SystemID of the flows that read from MDM: the sender of a message that names none."
  type        = string
  default     = "OU_MDM_01"
}

variable "audit_level" {
  description = "SOA-INFRA.AuditLevel: ON keeps a history of trips, BODIES keeps their messages too, and OFF keeps only errors."
  type        = string
  default     = "ON"
  validation {
    condition     = contains(["OFF", "ON", "BODIES"], var.audit_level)
    error_message = "The audit level is OFF, ON or BODIES."
  }
}

variable "retry" {
  description = "How often a step with a technical error is tried, and the first wait, which doubles."
  type        = object({ attempts = optional(number, 5), backoff = optional(string, "1s") })
  default     = {}
}

variable "validate_messages" {
  description = "Whether each message is checked against its schema before it is mapped. One that fails is a business error. Without it, a misnamed optional field is left out unnoticed."
  type        = bool
  default     = true
}

variable "custom" {
  description = "The custom transformations. Each takes the source element named here, and gives the content of the target's customElements."
  type = object({
    sp_request         = optional(mapping) # initialSnapshot, finalSnapshot
    sp_response        = optional(mapping) # syncResponse
    sa_request         = optional(mapping) # initialSnapshot, finalSnapshot
    sa_response        = optional(mapping) # syncResponse
    bd_request         = optional(mapping) # sendDetails
    bd_response        = optional(mapping) # D2-UsageTranOutboundMesg
    bd_quantity        = optional(mapping) # serviceQuantity
    bd_read            = optional(mapping) # scalarRead
    repl_read_request  = optional(mapping) # replacementReadNotification
    repl_read_response = optional(mapping) # replacementReadResponse
  })
  default = {}
}
