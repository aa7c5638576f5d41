variable "schemas" {
  description = "The BRM schemas, each with what is added to the names of its queues and flows."
  type        = map(string)
  default     = { primary = "" }
}

variable "format" {
  description = "How business events are written: flist or xml."
  type        = string
  default     = "flist"
  validation {
    condition     = contains(["flist", "xml"], var.format)
    error_message = "The format is flist or xml."
  }
}

variable "transaction_timeout" {
  description = "How long a business event waits for its end event."
  type        = string
  default     = "5m"
}

variable "queues" {
  description = "Further queues for business events, by the names that ifw_sync_queuenames gives them."
  type        = map(queue)
  default     = {}
}

variable "updater" {
  description = "Whether the Customer Updater runs here. Switch it off where ECE's own reads IFW_SYNC_QUEUE."
  type        = bool
  default     = true
}

variable "ece" {
  description = "The HTTP endpoint to which the updater posts each business event."
  type        = connection
  default     = null
}

variable "retry" {
  description = "How often a step with a technical error is tried, and the first wait, which doubles."
  type        = object({ attempts = optional(number, 5), backoff = optional(string, "1s") })
  default     = {}
}

variable "reprocess" {
  description = "When suspended events are tried again, as a cron schedule in UTC. By default, only by command."
  type        = string
  default     = null
}
